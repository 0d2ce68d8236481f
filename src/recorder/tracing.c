/* Sets the instance up, starts it and stops it. */
#include "kernel_names.h"
#include "processes.h"
#include "state.h"

#include "input/ftrace/formats.h"

#include "gpugantt/session/load.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { LEAST_DEFAULT_KB = 256, MEMORY_SHARE = 16 };

void tracing_warn(Tracing *tracing, const char *warning)
{
    VEC_PUSH(tracing->warnings, warning);
}

const char *tracing_next_warning(Tracing *tracing)
{
    return tracing->warnings_told < tracing->warnings.count
               ? tracing->warnings.items[tracing->warnings_told++]
               : NULL;
}

const TracingFacts *tracing_facts(const Tracing *tracing)
{
    return &tracing->facts;
}

/* "" when it is missing. */
static const char *kept_text(Tracing *tracing, Instance *instance, const char *file)
{
    Text text = {0};
    instance_add_text(instance, file, &text);
    const char *kept = intern(tracing->pool, text_string(&text), text.count);
    VEC_FREE(text);
    return kept;
}

static bool set(Tracing *tracing, const char *file, const char *value, Error *error)
{
    return instance_set(tracing->claim.own, file, value) ||
           instance_fail(tracing->claim.own, file, "write", error);
}

static bool choose(Tracing *tracing, const char *tracefs, const TracingOptions *options, Error *error)
{
    EventChoice *choice = &tracing->facts.choice;
    if (!choose_events(choice, tracefs, options, tracing->pool, error))
        return false;
    if (!choice->has_jobs && !choice->has_display && !options->added.count)
        return FAIL(error,
                    "%s has no GPU or display events that gpugantt reads ('man 7 gpugantt-events'); load the "
                    "GPU's driver, or name events with -e",
                    tracefs);
    if (!choice->has_jobs)
        tracing_warn(tracing, "this kernel has no supported GPU job events ('man 7 gpugantt-events'), so the "
                              "trace will have no jobs");
    return true;
}

static bool enable_events(Tracing *tracing, Error *error)
{
    EventChoice *choice = &tracing->facts.choice;
    StringPool *pool = tracing->pool;
    VEC_EACH(const TracedEvent, event, choice->events)
        if (!set(tracing, intern_format(pool, "events/%s/%s/enable", event->system, event->name), "1", error))
            return false;
    /* A kernel without stack traces has no such trigger, and then the recording says less. */
    if (choice->has_stacks)
        instance_set(tracing->claim.own, "events/sched/sched_switch/trigger", STACK_TRIGGER);
    Instance *top = tracing->claim.top;
    char **names = tracefs_system_events(tracefs_instance_get_trace_dir(top), "ftrace");
    for (char **name = names; name && *name; name++)
        VEC_PUSH(choice->events, (TracedEvent){.system = "ftrace", .name = intern_format(pool, "%s", *name)});
    tracefs_list_free(names);
    VEC_EACH(TracedEvent, event, choice->events) {
        const char *file = intern_format(pool, "events/%s/%s/format", event->system, event->name);
        event->format = kept_text(tracing, top, file);
        if (!*event->format)
            return instance_fail(top, file, "read", error);
    }
    return true;
}

static uint32_t default_buffer_kb(uint32_t cpus)
{
    int64_t memory_kb = (int64_t)sysconf(_SC_PHYS_PAGES) * (sysconf(_SC_PAGESIZE) / 1024);
    int64_t most = atol(RECORD_BUFFER_KB);
    return (uint32_t)CLAMP(memory_kb / MEMORY_SHARE / cpus, LEAST_DEFAULT_KB, most);
}

/*
 * This must follow the events. Before Linux 6.7, sizing any buffer before an event was ever enabled leaves
 * the top-level one at its tiny boot size for good.
 */
static bool size_buffer(Tracing *tracing, uint32_t asked_kb, Error *error)
{
    TracingFacts *facts = &tracing->facts;
    facts->buffer_kb = asked_kb ? asked_kb : default_buffer_kb(facts->cpus);
    while (!instance_set_number(tracing->claim.own, "buffer_size_kb", facts->buffer_kb)) {
        if (errno != ENOMEM)
            return instance_fail(tracing->claim.own, "buffer_size_kb", "write", error);
        if (asked_kb || facts->buffer_kb <= LEAST_DEFAULT_KB)
            return FAIL(error,
                        "the kernel has no memory for %" PRIu32 " KB on each CPU; give a smaller --buffer",
                        facts->buffer_kb);
        facts->buffer_kb /= 2;
    }
    return true;
}

static bool learn_facts(Tracing *tracing, Error *error)
{
    TracingFacts *facts = &tracing->facts;
    Instance *own = tracing->claim.own;
    struct utsname system = {0};
    uname(&system);
    facts->uname = intern_format(tracing->pool, "Linux (none) %s %s", system.release, system.machine);
    facts->clock = intern_format(tracing->pool, "%s", instance_clock(own).text);
    Text strings = {0};
    instance_add_text(tracing->claim.top, "printk_formats", &strings);
    add_disk_names(&strings);
    facts->printk_formats = intern(tracing->pool, text_string(&strings), strings.count);
    VEC_FREE(strings);
    facts->header_page = kept_text(tracing, own, "events/header_page");
    if (!*facts->header_page)
        facts->header_page = kept_text(tracing, tracing->claim.top, "events/header_page");
    facts->cpus = instance_cpus(own);
    Formats formats;
    formats_init(&formats, tracing->pool, BIG_ENDIAN_HOST);
    bool valid = formats_read_page_layout(&formats, str_of(facts->header_page));
    tracing->layout = formats.layout;
    facts->page_size = formats.page_size;
    facts->long_bytes = formats.layout.commit_size;
    facts->data_offset = formats.layout.data_offset;
    formats_free(&formats);
    return (valid && facts->cpus) || FAIL(error, "%s: events/header_page or per_cpu is missing or malformed",
                                          tracefs_instance_get_trace_dir(own));
}

static bool set_up(Tracing *tracing, const char *tracefs, const TracingOptions *options, Error *error)
{
    /* An instance starts with the top level's options, which someone may have changed. */
    static const char *const settings[] = {"overwrite", "record-cmd", "nostacktrace", "nouserstacktrace",
                                           "nopause-on-trace"};
    if (!instance_set(tracing->claim.own, "tracing_on", "0"))
        return errno == EACCES ? fail_for_group(tracefs, error)
                               : instance_fail(tracing->claim.own, "tracing_on", "write", error);
    if (offers_record_clock(tracefs) && !set(tracing, "trace_clock", RECORD_CLOCK, error))
        return false;
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        instance_set(tracing->claim.own, "trace_options", settings[i]);
    if (!enable_events(tracing, error) || !learn_facts(tracing, error) ||
        !size_buffer(tracing, options->buffer_kb, error) || !open_readers(tracing, false, error))
        return false;
    markers_set_up(tracing);
    claim_ready(&tracing->claim);
    tracing->facts.has_kernel_ids = proc_has_kernel_ids();
    if (tracing->facts.has_kernel_ids)
        tracing->census = census_new(tracing->claim.own, &tracing->facts.choice, tracing->pool);
    else
        tracing_warn(tracing, "/proc belongs to a PID namespace, as in a container, so threads that are "
                              "already running will have no tgid; run this on the host");
    if (options->profiles)
        sampler_set_up(tracing, options->profile_hz ? options->profile_hz : DEFAULT_PROFILE_HZ);
    return true;
}

static void tracing_free(Tracing *tracing)
{
    VEC_FREE(tracing->facts.choice.events);
    VEC_FREE(tracing->facts.readers);
    VEC_EACH(ReaderState, state, tracing->states)
        VEC_FREE(state->rest);
    VEC_FREE(tracing->states);
    VEC_FREE(tracing->bridge.samples);
    VEC_FREE(tracing->warnings);
    VEC_FREE(tracing->facts.stacks);
    sampler_free(tracing->sampler);
    census_free(tracing->census);
    pool_free(tracing->pool);
    free(tracing);
}

Tracing *tracing_open(const TracingOptions *options, Error *error)
{
    Tracing *tracing = allocate(1, sizeof *tracing);
    tracing->pool = pool_new();
    tracing->stopped_at = UNKNOWN;
    const char *tracefs = find_tracefs(options, true, error);
    if (!tracefs || !choose(tracing, tracefs, options, error)) {
        tracing_free(tracing);
        return NULL;
    }
    if (claim_instance(&tracing->claim, tracefs, error) && set_up(tracing, tracefs, options, error))
        return tracing;
    Error ignored;
    tracing_close(tracing, &ignored);
    return NULL;
}

bool tracing_start(Tracing *tracing, Error *error)
{
    markers_start_loan(tracing);
    tracing->is_running = set(tracing, "tracing_on", "1", error);
    if (tracing->is_running)
        markers_start_copy(tracing);
    if (tracing->is_running && tracing->sampler)
        sampler_turn(tracing->sampler, true);
    return tracing->is_running;
}

void tracing_check(Tracing *tracing)
{
    if (!tracing->is_running)
        return;
    if (!tracing->was_turned_off && instance_setting_is(tracing->claim.own, "tracing_on", "0")) {
        stop_instance(tracing->claim.own);
        tracing_warn(tracing, "the kernel or another program turned tracing off before the recording ended");
        tracing->was_turned_off = true;
    }
    markers_check(tracing);
    if (tracing->sampler)
        sampler_read(tracing);
    if (tracing->census && !tracing->was_turned_off)
        census_look_up(tracing->census);
}

void tracing_stop(Tracing *tracing)
{
    tracing_check(tracing);
    if (tracing->sampler)
        sampler_turn(tracing->sampler, false);
    /* The clock is read to the microsecond, and may have been rounded down. */
    tracing->stopped_at = time_shifted(instance_now(tracing->claim.own), MICROSECOND);
    stop_instance(tracing->claim.own);
    tracing->is_running = false;
    markers_stop(tracing);
    if (tracing->sampler)
        sampler_read(tracing);
}

void tracing_task_names(const Tracing *tracing, Text *cmdlines)
{
    instance_add_text(tracing->claim.top, "saved_cmdlines", cmdlines);
}

void tracing_processes(Tracing *tracing, Nanos from, TaskTable *tasks)
{
    if (tracing->census)
        census_list(tracing->census, from, tasks);
}

bool tracing_close(Tracing *tracing, Error *error)
{
    close_readers(tracing, false);
    bool restored = claim_release(&tracing->claim, error);
    tracing_free(tracing);
    return restored;
}
