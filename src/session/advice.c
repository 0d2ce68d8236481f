/* Answers "why is my view empty?": which events a trace lacks, and the command that records them. */
#include "link.h"

#include "gpugantt/drivers/table.h"

#define TO_RECORD "to record them"

static bool lists(const char *list, StrView wanted)
{
    for (StrView name; next_alternative(&list, &name);)
        if (name.length == wanted.length && memcmp(name.start, wanted.start, name.length) == 0)
            return true;
    return false;
}

static bool lists_any(const char *list, const char *wanted)
{
    for (StrView name; next_alternative(&wanted, &name);)
        if (lists(list, name))
            return true;
    return false;
}

/* Perfetto puts the system before some events' names. No kernel has an event by that name. */
static bool is_prefixed_alias(const EventSpec *spec, StrView name)
{
    StrView system;
    for (const char *systems = spec->systems; next_alternative(&systems, &system);)
        if (name.length > system.length && memcmp(name.start, system.start, system.length) == 0 &&
            name.start[system.length] == '_' &&
            lists(spec->names, str_between(name.start + system.length + 1, name.start + name.length)))
            return true;
    return false;
}

static void add_wanted(WantedEvents *wanted, const EventSpec *spec, bool makes_jobs)
{
    StrView system;
    StrView name;
    for (const char *systems = spec->systems; next_alternative(&systems, &system);)
        for (const char *names = spec->names; next_alternative(&names, &name);)
            if (!is_prefixed_alias(spec, name))
                VEC_PUSH(*wanted, (WantedEvent){system, name, makes_jobs, spec->role == ROLE_ON_DEMAND});
}

WantedEvents wanted_events(void)
{
    WantedEvents wanted = {0};
    for (size_t i = 0; i < driver_count; i++)
        for (size_t event = 0; event < drivers[i]->event_count; event++)
            add_wanted(&wanted, &drivers[i]->events[event],
                       drivers[i]->needs[0].events && role_makes_jobs(drivers[i]->events[event].role));
    return wanted;
}

static bool is_own(const Driver *driver, const EventSpec *spec)
{
    for (size_t i = 0; i < driver->event_count; i++)
        if (spec == &driver->events[i])
            return true;
    return false;
}

static uint64_t count_of(const Catalog *catalog, const uint64_t *counts, const char *names)
{
    uint64_t total = 0;
    for (size_t i = 0; i < catalog->events.count; i++)
        total += lists_any(names, catalog->events.items[i]->names) ? counts[i] : 0;
    return total;
}

/* Whether or not they could be used: recording them again would give the same. */
static const char *held_event(const Trace *trace, const char *names)
{
    VEC_EACH(const EventCount, event, trace->event_counts)
        if (lists(names, str_of(event->name)))
            return event->name;
    return NULL;
}

static bool saw_job_events(const Catalog *catalog, const uint64_t *counts, const Driver *driver)
{
    for (size_t i = 0; i < catalog->events.count; i++)
        if (counts[i] && role_makes_jobs(catalog->events.items[i]->role) &&
            is_own(driver, catalog->events.items[i]))
            return true;
    return false;
}

/* As Perfetto's config names them. An event without its system is found in any. */
static void add_ftrace_events(Text *out, const Catalog *catalog, const Need *need)
{
    StrView name;
    for (const char *list = need->events; next_alternative(&list, &name);)
        VEC_EACH(const EventSpec *const, entry, catalog->events) {
            const EventSpec *spec = *entry;
            if (!spec->systems || !lists(spec->names, name) || is_prefixed_alias(spec, name))
                continue;
            bool one_system = !strchr(spec->systems, '|');
            text_format(out, " %s%s%.*s", one_system ? spec->systems : "", one_system ? "/" : "",
                        (int)name.length, name.start);
            break;
        }
}

/* On Android it is the recorder at hand, whatever made this trace. */
static bool prefers_perfetto(const Trace *trace)
{
    for (uint32_t thread = 0; thread < trace->threads.count; thread++) {
        const char *comm = thread_comm(trace, thread);
        if (comm && strcmp(comm, "surfaceflinger") == 0)
            return true;
    }
    return trace->files.count && starts_with(trace->files.items[0].format, "Perfetto");
}

/* `events` are those that the trace lacks, or NULL where no driver is likely. */
static void note_how_to_record(Trace *trace, const char *events, const char *purpose)
{
    if (trace->asked_for_all)
        trace_note(trace, NOTE_MISSING, "%s",
                   events ? "gpugantt tried to record those events: the kernel lacks them, or none occurred"
                          : "gpugantt recorded every supported GPU event: the GPU was idle, or its driver is "
                            "not in 'man 7 gpugantt-events'");
    else if (!prefers_perfetto(trace))
        trace_note(trace, NOTE_MISSING,
                   "%s, run 'gpugantt record'; with --dry-run it prints a trace-cmd line", purpose);
    else if (events)
        trace_note(trace, NOTE_MISSING,
                   "%s, use Perfetto with the data source gpu.renderstages, or the ftrace_events%s", purpose,
                   events);
    else
        trace_note(trace, NOTE_MISSING,
                   "%s, use Perfetto with the data source gpu.renderstages, or the ftrace_events in 'man 7 "
                   "gpugantt-events'",
                   purpose);
}

static bool note_unmet_needs(Trace *trace, const Catalog *catalog, const uint64_t *counts,
                             const Driver *driver)
{
    Text events = {0};
    bool unmet = false;
    for (const Need *need = driver->needs; need < driver->needs + MAX_NEEDS && need->events; need++) {
        if (count_of(catalog, counts, need->events) || held_event(trace, need->events))
            continue;
        Text names = {0};
        StrView name;
        for (const char *list = need->events; next_alternative(&list, &name);) {
            text_separate(&names, " or ");
            text_append(&names, name.start, name.length);
        }
        trace_note(trace, NOTE_MISSING, "%s: no %s events, which show %s", driver->name, text_string(&names),
                   need->gives);
        VEC_FREE(names);
        add_ftrace_events(&events, catalog, need);
        unmet = true;
    }
    if (unmet)
        note_how_to_record(trace, text_string(&events), TO_RECORD);
    VEC_FREE(events);
    return unmet;
}

/* A clue ends where a word of the name does. */
static bool fits_clue(const char *name, const char *clues)
{
    size_t length = strlen(name);
    for (StrView clue; next_alternative(&clues, &clue);)
        if (strncmp(name, clue.start, clue.length) == 0 ||
            (length + 1 == clue.length && clue.start[length] == '_' && memcmp(name, clue.start, length) == 0))
            return true;
    return false;
}

/* The name of an event, or of a driver that signalled fences, that fits; else NULL. */
static const char *find_clue(const Linker *linker, const char *clues)
{
    VEC_EACH(const EventCount, event, linker->trace->event_counts)
        if (fits_clue(event->name, clues))
            return event->name;
    VEC_EACH(const FenceMaker, maker, linker->fence_makers)
        if (fits_clue(maker->name, clues))
            return maker->name;
    return NULL;
}

static bool note_unread_drivers(const Linker *linker, bool has_jobs)
{
    bool any = false;
    for (const UnreadDriver *driver = unread_drivers; driver < unread_drivers + unread_driver_count;
         driver++) {
        const char *clue = has_jobs && !driver->logs_jobs ? NULL : find_clue(linker, driver->clues);
        if (clue)
            trace_note(linker->trace, has_jobs ? NOTE_INFO : NOTE_MISSING, "%s%s come from %s: %s", clue,
                       held_event(linker->trace, clue) ? " events" : "'s fences", driver->name,
                       driver->reason);
        any |= clue != NULL;
    }
    return any;
}

/* Its clues also fit a variant of it that has no job events. */
static bool is_ruled_out(const Linker *linker, const Driver *driver)
{
    for (size_t i = 0; i < unread_driver_count; i++) {
        const char *clue = find_clue(linker, unread_drivers[i].clues);
        if (clue && fits_clue(clue, driver->clues))
            return true;
    }
    return false;
}

static const Driver *likely_driver(const Linker *linker)
{
    for (size_t i = 0; i < driver_count; i++)
        if (find_clue(linker, drivers[i]->clues) && !is_ruled_out(linker, drivers[i]))
            return drivers[i];
    return NULL;
}

static bool is_declared(const Catalog *catalog, const char *name)
{
    VEC_EACH(const EventSpec *const, spec, catalog->events)
        if (lists((*spec)->names, str_of(name)))
            return true;
    return false;
}

static bool note_unknown_gpu_events(Trace *trace, const Catalog *catalog)
{
    enum { MOST_NAMED = 3 };
    Text names = {0};
    size_t count = 0;
    VEC_EACH(const EventCount, event, trace->event_counts)
        if ((strcasestr(event->name, "gpu") || fits_clue(event->name, "npu_|rknpu_")) &&
            !is_declared(catalog, event->name) && count++ < MOST_NAMED) {
            text_separate(&names, ", ");
            text_add(&names, event->name);
        }
    if (count > MOST_NAMED)
        text_format(&names, " and %zu more", count - MOST_NAMED);
    if (count)
        trace_note(trace, NOTE_MISSING, "these events may be a GPU's, but are not supported: %s",
                   text_string(&names));
    VEC_FREE(names);
    return count > 0;
}

static const char *held_job_event(const Trace *trace)
{
    for (size_t i = 0; i < driver_count; i++)
        for (size_t event = 0; drivers[i]->needs[0].events && event < drivers[i]->event_count; event++) {
            const EventSpec *spec = &drivers[i]->events[event];
            const char *name = role_makes_jobs(spec->role) ? held_event(trace, spec->names) : NULL;
            if (name)
                return name;
        }
    return NULL;
}

/* False unless the trace is a profiler's, with none of the kernel's events. */
static bool advise_profiler(Trace *trace)
{
    const char *format = trace->files.count ? trace->files.items[0].format : "";
    if (starts_with(format, "Trace Event") && trace->losses.count &&
        VEC_LAST(trace->losses).kind == LOSS_DAMAGE)
        trace_note(trace, NOTE_MISSING, "they may have been in the part of the file that is missing");
    else if (starts_with(format, "Nsight"))
        trace_note(trace, NOTE_MISSING, TO_RECORD ", run nsys profile with --trace cuda,nvtx");
    else if (held_event(trace, "cpu_op|Operator|python_function") &&
             !held_event(trace, "cuda_runtime|Runtime"))
        trace_note(trace, NOTE_MISSING, TO_RECORD ", add ProfilerActivity.CUDA to the profiler's activities");
    else
        return starts_with(format, "Trace Event") && !trace_has_switches(trace);
    return true;
}

static void explain_no_jobs(const Linker *linker, const Catalog *catalog, const uint64_t *counts)
{
    Trace *trace = linker->trace;
    const char *held = held_job_event(trace);
    if (held)
        trace_note(trace, NOTE_MISSING, "no GPU jobs: none could be reconstructed from the trace's %s events",
                   held);
    else if (!trace->events && trace->unread_packets)
        trace_note(trace, NOTE_MISSING,
                   "no GPU jobs: the trace has only packets that gpugantt does not read: %s",
                   trace->unread_packets);
    else
        trace_note(trace, NOTE_MISSING, "no GPU jobs: the trace has %s",
                   trace->events ? "no job events of a supported driver" : "no events at all");
    if (advise_profiler(trace))
        return;
    bool is_explained = note_unread_drivers(linker, false) || held;
    const Driver *likely = likely_driver(linker);
    if (!(likely && note_unmet_needs(trace, catalog, counts, likely)) && !is_explained)
        note_how_to_record(trace, NULL,
                           note_unknown_gpu_events(trace, catalog)
                               ? "if the GPU's driver is in 'man 7 gpugantt-events'"
                               : TO_RECORD);
}

void advise(const Linker *linker, const Catalog *catalog, const uint64_t *counts)
{
    Trace *trace = linker->trace;
    bool advised = false;
    for (size_t i = 0; i < driver_count; i++)
        advised |= saw_job_events(catalog, counts, drivers[i]) &&
                   note_unmet_needs(trace, catalog, counts, drivers[i]);
    if (advised || trace->jobs.count || trace->profiles.count)
        note_unread_drivers(linker, true);
    else
        explain_no_jobs(linker, catalog, counts);
}
