/*
 * --profile. Each CPU gets one more reader, whose pages are made here, of events of our own. Their stacks are
 * named as they come, while the processes and their files are still there.
 */
#include "perf_rings.h"
#include "stack_table.h"
#include "state.h"

#include "input/formats/perf/mappings.h"
#include "input/ftrace/page_writer.h"

#include "gpugantt/base/clock.h"
#include "gpugantt/session/load.h"

#include <inttypes.h>
#include <stdio.h>

/* The kernel numbers its own events from 1, and has a few thousand. */
enum { SAMPLE_EVENT_ID = 0xfff0, SLEEP_EVENT_ID };
/* Of address spaces. Past that they are read from /proc anew, so that `live` can run for days. */
enum { MOST_SPACES = 1 << 14 };

/* A sleep's stack costs about as much as a sample. A CPU has one for each such step, and may save some up. */
#define TIME_PER_SLEEP MILLISECOND
#define MOST_SAVED SECOND

typedef struct {
    uint16_t type;
    uint8_t flags, preempt_count;
    int32_t pid;
    uint64_t stack;
} OwnEvent;

typedef struct {
    Text records;   /* of this round */
    Nanos paid_for; /* its sleeps so far would be within the budget by then */
    bool is_paused; /* it takes no sleeps */
} SampledCpu;

struct Sampler {
    PerfRings rings;
    SampledCpu *cpus;
    size_t first_reader;
    Mappings mappings;
    Map met; /* the processes whose mappings are followed */
    ChainNamer namer;
    Kallsyms *kallsyms;
    StackTable stacks;
    uint64_t lost;
    bool has_paused;
};

static KernelSymbols running_symbols(void *sampler)
{
    return (KernelSymbols){((Sampler *)sampler)->kallsyms, 0};
}

static void declare(Tracing *tracing, const char *name, unsigned id)
{
    const char *format =
        intern_format(tracing->pool,
                      "name: %s\nID: %u\nformat:\n"
                      "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
                      "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
                      "\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
                      "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
                      "\tfield:const char * stack;\toffset:8;\tsize:8;\tsigned:0;\n\n"
                      "print fmt: \"stack=%%s\", REC->stack\n",
                      name, id);
    VEC_PUSH(tracing->facts.choice.events, (TracedEvent){"gpugantt", name, format});
}

static uint64_t switch_id(const EventChoice *choice)
{
    VEC_EACH(const TracedEvent, event, choice->events) {
        const char *id = strcmp(event->name, "sched_switch") == 0 ? strstr(event->format, "\nID: ") : NULL;
        if (id)
            return strtoull(id + strlen("\nID: "), NULL, 10);
    }
    return 0;
}

static bool open_sampling(Tracing *tracing, PerfRings *rings, uint32_t hertz, Error *error)
{
    const TracingFacts *facts = &tracing->facts;
    if (strcmp(facts->clock, RECORD_CLOCK) != 0)
        return FAIL(error, "this kernel lacks the trace clock '" RECORD_CLOCK "'");
    if (!facts->has_kernel_ids)
        return FAIL(error,
                    "thread ids in this PID namespace would not match the events'; run this on the host");
    return perf_rings_open(rings, facts->cpus, hertz, switch_id(&facts->choice), error);
}

void sampler_set_up(Tracing *tracing, uint32_t hertz)
{
    PerfRings rings = {0};
    Error error;
    if (!open_sampling(tracing, &rings, hertz, &error)) {
        perf_rings_close(&rings);
        tracing_warn(tracing,
                     intern_format(tracing->pool, "recording without CPU samples: %s", error.message));
        return;
    }
    TracingFacts *facts = &tracing->facts;
    Sampler *sampler = tracing->sampler = allocate(1, sizeof *sampler);
    *sampler = (Sampler){.rings = rings,
                         .cpus = allocate(facts->cpus, sizeof(SampledCpu)),
                         .first_reader = facts->readers.count,
                         .mappings.strings = tracing->pool,
                         .namer = {.strings = tracing->pool,
                                   .spaces = &sampler->mappings.spaces,
                                   .programs = programs_new(tracing->pool, NULL),
                                   .kernel_symbols = running_symbols,
                                   .context = sampler,
                                   .cache = allocate(1, sizeof(FrameCache)),
                                   .big_endian = BIG_ENDIAN_HOST},
                         .kallsyms = kallsyms_of_file(RUNNING_KALLSYMS)};
    /* This reads them, which is slow, before anything is recorded. */
    if (kallsyms_is_empty(sampler->kallsyms))
        tracing_warn(
            tracing,
            "kernel.kptr_restrict hides the kernel's symbols, so the profile will not name its functions");
    declare(tracing, OWN_SAMPLE_EVENT, SAMPLE_EVENT_ID);
    declare(tracing, OWN_SLEEP_EVENT, SLEEP_EVENT_ID);
    for (uint32_t cpu = 0; cpu < facts->cpus; cpu++) {
        VEC_PUSH(facts->readers, (TracingReader){.cpu = cpu, .fd = -1, .of_samples = true});
        VEC_PUSH(tracing->states, (ReaderState){0});
    }
}

void sampler_turn(Sampler *sampler, bool is_on)
{
    VEC_EACH(const PerfRing, ring, sampler->rings.of_cpu) {
        perf_event_turn(ring->timer, is_on);
        perf_event_turn(ring->sleeps, is_on);
    }
}

/* Its lines have: start-end rwxp offset device inode path. The kernel logs only what is mapped from now on.
 */
static void meet_process(Sampler *sampler, int32_t process)
{
    if (process <= 0 || map_get(&sampler->met, (uint32_t)process, 0) != NONE)
        return;
    map_put(&sampler->met, (uint32_t)process, 0, 0);
    Label name;
    snprintf(name.text, sizeof name.text, "/proc/%" PRId32 "/maps", process);
    FILE *file = fopen(name.text, "re");
    char *line = NULL;
    for (size_t room = 0; file && getline(&line, &room, file) > 0;) {
        char *at;
        Mapping mapping = {.start = strtoull(line, &at, 16), .file.process = process};
        mapping.size = strtoull(at + (*at == '-'), &at, 16) - mapping.start;
        if (strlen(at) < strlen(" rwxp ") || at[3] != 'x')
            continue;
        mapping.offset = strtoull(at + strlen(" rwxp "), &at, 16);
        at += strspn(at, " ");
        mapping.file.inode = strtoull(at + strcspn(at, " "), &at, 10);
        at += strspn(at, " ");
        size_t length = strcspn(at, "\n");
        mapping.file.path = length ? intern(sampler->mappings.strings, at, length)
                                   : intern_format(sampler->mappings.strings, "//anon");
        spaces_map(&sampler->mappings.spaces, -TIME_LIMIT, process, mapping);
    }
    free(line);
    if (file)
        fclose(file);
}

static bool next_record(const Text *records, size_t *at, PerfRecord *record)
{
    if (*at + WORD > records->count)
        return false;
    *record = record_starting((const uint8_t *)records->items + *at, BIG_ENDIAN_HOST);
    *at += record->size;
    return record->size >= WORD && *at <= records->count;
}

/* A process may map its code on one CPU and run it on another, so all are gone through first. */
static void follow_mappings(Sampler *sampler)
{
    Mappings *mappings = &sampler->mappings;
    for (uint32_t cpu = 0; cpu < sampler->rings.of_cpu.count; cpu++) {
        Text *records = &sampler->cpus[cpu].records;
        records->count = 0;
        perf_ring_take(&sampler->rings, cpu, records);
        PerfRecord record;
        for (size_t at = 0; next_record(records, &at, &record);)
            if (record.type == PERF_RECORD_LOST)
                sampler->lost += record_number(record, (uint64_t)2 * WORD, WORD, BIG_ENDIAN_HOST);
            else if (record.type != PERF_RECORD_SAMPLE)
                mappings_take(mappings, record, trailer_of(&sampler->rings.attributes, record, 0).time,
                              BIG_ENDIAN_HOST);
    }
    VEC_EACH(SpaceChange, change, mappings->changes) {
        change->mapping.file.process = change->process;
        meet_process(sampler, change->parent);
        if (change->mapping.file.path)
            meet_process(sampler, change->process);
        else
            map_put(&sampler->met, (uint32_t)change->process, 0, 0);
    }
    mappings_settle(mappings);
}

/* Returns how many of them are sleeps. */
static int64_t write_samples(Tracing *tracing, uint32_t cpu)
{
    static const Formats no_formats; /* no sample has a raw field */
    Sampler *sampler = tracing->sampler;
    ReaderState *state = &tracing->states.items[sampler->first_reader + cpu];
    Text pages = {0};
    PageWriter writer = {.big_endian = BIG_ENDIAN_HOST,
                         .long_bytes = tracing->facts.long_bytes,
                         .page_size = tracing->facts.page_size,
                         .out = &pages,
                         .last_time = (uint64_t)state->last_time};
    int64_t sleeps = 0;
    PerfRecord record;
    for (size_t at = 0; next_record(&sampler->cpus[cpu].records, &at, &record);) {
        Sample sample;
        if (record.type != PERF_RECORD_SAMPLE ||
            sample_parse(&sampler->rings.attributes, &no_formats, record, BIG_ENDIAN_HOST, &sample) !=
                SAMPLE_KEPT ||
            sample.tid < 0)
            continue;
        meet_process(sampler, sample.tgid);
        spaces_index(&sampler->mappings.spaces);
        Chain chain;
        name_chain(&sampler->namer, &sample, &chain);
        bool is_sleep = sample.attribute->chain == CHAIN_OF_SWITCH;
        sleeps += is_sleep;
        state->last_time = MAX(state->last_time, sample.time);
        OwnEvent event = {.type = is_sleep ? SLEEP_EVENT_ID : SAMPLE_EVENT_ID,
                          .pid = sample.tid,
                          .stack = stack_table_key(&sampler->stacks, &chain, state->last_time)};
        page_add_event(&writer, (uint64_t)state->last_time, (StrView){(const char *)&event, sizeof event}, 0);
    }
    page_writer_finish(&writer, 0);
    add_pages(&state->rest, pages.items, pages.count);
    VEC_FREE(pages);
    return sleeps;
}

static void budget_sleeps(Tracing *tracing, uint32_t cpu, int64_t sleeps)
{
    Sampler *sampler = tracing->sampler;
    SampledCpu *sampled = &sampler->cpus[cpu];
    Nanos now = monotonic_now();
    sampled->paid_for = MAX(sampled->paid_for, now - MOST_SAVED) + sleeps * TIME_PER_SLEEP;
    bool is_over = sampled->paid_for > now;
    if (is_over != sampled->is_paused)
        perf_event_turn(sampler->rings.of_cpu.items[cpu].sleeps, !is_over);
    sampled->is_paused = is_over;
    if (is_over && !sampler->has_paused)
        tracing_warn(
            tracing,
            "a CPU has over 1,000 sleeps a second, so the profile has the stacks of only some of them");
    sampler->has_paused |= is_over;
}

void sampler_read(Tracing *tracing)
{
    Sampler *sampler = tracing->sampler;
    if (sampler->mappings.spaces.all.count > MOST_SPACES) {
        spaces_free(&sampler->mappings.spaces);
        map_free(&sampler->met);
        memset(sampler->namer.cache, 0, sizeof(FrameCache));
    }
    follow_mappings(sampler);
    for (uint32_t cpu = 0; cpu < sampler->rings.of_cpu.count; cpu++) {
        int64_t sleeps = write_samples(tracing, cpu);
        if (tracing->is_running)
            budget_sleeps(tracing, cpu, sleeps);
    }
    if (!tracing->is_running && sampler->lost)
        tracing_warn(tracing,
                     intern_format(tracing->pool, "the profile lost %s sample%s when a buffer was full",
                                   count_label(sampler->lost).text, plural(sampler->lost)));
}

void tracing_list_stacks(Tracing *tracing, Nanos from)
{
    tracing->facts.stacks.count = 0;
    if (tracing->sampler)
        stack_table_list(&tracing->sampler->stacks, from, &tracing->facts.stacks);
}

void sampler_free(Sampler *sampler)
{
    if (!sampler)
        return;
    for (size_t cpu = 0; cpu < sampler->rings.of_cpu.count; cpu++)
        VEC_FREE(sampler->cpus[cpu].records);
    perf_rings_close(&sampler->rings);
    mappings_free(&sampler->mappings);
    map_free(&sampler->met);
    programs_free(sampler->namer.programs);
    kallsyms_free(sampler->kallsyms);
    stack_table_free(&sampler->stacks);
    free(sampler->namer.cache);
    free(sampler->cpus);
    free(sampler);
}
