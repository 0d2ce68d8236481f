#include "top.h"

#include "processes.h"

#include "input/formats/text/line.h"

#include "gpugantt/session/load.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { LINE_PADDING = 64 }; /* the parser reads ahead */

/* Until tracing is first used the buffer is tiny, and its size reads "7 (expanded: 1408)". 0 if CPUs differ.
 */
static uint32_t size_in_use(Instance *top)
{
    Label size = instance_setting(top, "buffer_size_kb");
    const char *expanded = strchr(size.text, ':');
    return (uint32_t)strtoul(expanded ? expanded + 1 : size.text, NULL, 10);
}

bool top_has_session(Instance *top)
{
    return !instance_setting_is(top, "events/enable", "0") ||
           !instance_setting_is(top, "current_tracer", "nop");
}

static FILE *open_text(Instance *top, const char *name)
{
    char *path = tracefs_instance_get_file(top, name);
    FILE *file = path ? fopen(path, "re") : NULL;
    tracefs_put_tracing_file(path);
    return file;
}

typedef enum { SNAPSHOT_NONE, SNAPSHOT_EMPTY, SNAPSHOT_FILLED } SnapshotState;

/* With no events to show, the file explains its own state. */
static SnapshotState snapshot_state(Instance *top)
{
    FILE *file = open_text(top, "snapshot");
    if (!file)
        return SNAPSHOT_NONE;
    char start[256];
    start[fread(start, 1, sizeof start - 1, file)] = '\0';
    fclose(file);
    if (strstr(start, "# * Snapshot is freed"))
        return SNAPSHOT_NONE;
    return strstr(start, "# * Snapshot is allocated") ? SNAPSHOT_EMPTY : SNAPSHOT_FILLED;
}

/* Reading these files consumes nothing. The count ends the chase of a writer that is faster than we are. */
static bool holds_only_markers(Instance *top, const char *name, uint64_t count)
{
    FILE *file = open_text(top, name);
    if (!file)
        return false;
    char *line = NULL;
    size_t capacity = 0;
    Text padded = {0};
    bool only = true;
    while (only && count && getline(&line, &capacity, file) > 0) {
        if (*line == '#' || starts_with(line, "CPU:")) /* headings, and notes of loss */
            continue;
        size_t length = strcspn(line, "\n");
        text_set(&padded, line);
        VEC_COVER(padded, length + LINE_PADDING);
        /* What is no event is the rest of a marker of several lines. */
        EventLine event;
        only = !parse_event_line((StrView){padded.items, length}, &(Columns){0}, &event) ||
               str_is(event.name, "tracing_mark_write");
        count--;
    }
    VEC_FREE(padded);
    free(line);
    fclose(file);
    return only;
}

static bool is_empty(Instance *top)
{
    for (uint32_t cpu = 0, cpus = instance_cpus(top); cpu < cpus; cpu++)
        if (instance_counter(top, cpu, "entries"))
            return false;
    return true;
}

/* Markers pile up in a buffer that is merely on, as it is from boot. Anything else was put there on purpose.
 */
static bool holds_a_trace(Instance *top, bool is_on)
{
    for (uint32_t cpu = 0, cpus = instance_cpus(top); cpu < cpus; cpu++) {
        uint64_t count = instance_counter(top, cpu, "entries");
        if (count && !(is_on && holds_only_markers(top, cpu_file(cpu, "trace").text, count)))
            return true;
    }
    return false;
}

/* The mask is in hexadecimal, with commas. False when it leaves CPUs out and is too long to keep. */
static bool read_cpumask(Instance *top, TopSettings *settings)
{
    Text mask = {0};
    instance_add_text(top, "tracing_cpumask", &mask);
    size_t length = strspn(text_string(&mask), "0123456789abcdef,");
    uint32_t cpus = 0;
    for (size_t i = 0; i < length; i++)
        cpus += (uint32_t)__builtin_popcountl(strtoul((char[]){mask.items[i], '\0'}, NULL, 16));
    bool is_partial = length && cpus < instance_cpus(top);
    bool fits = length < sizeof settings->cpumask;
    if (is_partial && fits)
        memcpy(settings->cpumask, mask.items, length);
    VEC_FREE(mask);
    return !is_partial || fits;
}

static bool can_park(Instance *top, const TopSettings *settings, Error *reason)
{
    const char *tracefs = tracefs_instance_get_trace_dir(top);
    const char *obstacle = !tracefs_file_exists(top, "snapshot") ? "the kernel lacks CONFIG_TRACER_SNAPSHOT"
                           : !known(instance_now(top))           ? "its clock does not count nanoseconds"
                           : strcmp(settings->clock, "uptime") == 0 ? "its clock is too coarse"
                                                                    : NULL;
    return !obstacle || FAIL(reason,
                             "it holds earlier markers, which cannot be preserved because %s; to discard "
                             "them: echo 0 > %s/tracing_on; echo > %s/trace",
                             obstacle, tracefs, tracefs);
}

bool top_is_free(Instance *top, TopSettings *settings, Error *reason)
{
    const char *tracefs = tracefs_instance_get_trace_dir(top);
    TopSettings found = {.was_on = instance_setting_is(top, "tracing_on", "1"),
                         .stops_when_full = instance_setting_is(top, "options/overwrite", "0"),
                         .buffer_kb = size_in_use(top)};
    snprintf(found.clock, sizeof found.clock, "%.15s", instance_clock(top).text);
    if (top_has_session(top) || !found.buffer_kb || !*found.clock)
        return FAIL(reason, "another tracing session is set up in it");
    pid_t reader = top_buffer_reader();
    if (reader)
        return FAIL(reason, "%s (pid %ld) is reading it", task_name(reader).text, (long)reader);
    if (holds_a_trace(top, found.was_on))
        return FAIL(reason, "it holds an earlier trace, which 'echo > %s/trace' would discard", tracefs);
    if (snapshot_state(top) != SNAPSHOT_NONE)
        return FAIL(reason, "it has a snapshot, which 'echo 0 > %s/snapshot' would discard", tracefs);
    if (!read_cpumask(top, &found))
        return FAIL(reason, "its tracing_cpumask excludes some CPUs");
    *settings = found;
    return true;
}

static bool set(Instance *top, const char *file, const char *value, Error *error)
{
    return instance_set(top, file, value) || instance_fail(top, file, "write", error);
}

/* Growing keeps what the buffer holds, and shrinking back takes the pages that growing added. */
static bool resize(Instance *top, uint32_t buffer_kb, Error *error)
{
    return size_in_use(top) == buffer_kb || instance_set_number(top, "buffer_size_kb", buffer_kb) ||
           instance_fail(top, "buffer_size_kb", "write", error);
}

/* Writing to events/enable has the kernel expand the buffer. Only one that is off is sure to stay empty. */
bool top_borrow(Instance *top, const TopSettings *settings, TopNeeds needs, bool *parks, Error *error)
{
    if (is_empty(top) && !set(top, "tracing_on", "0", error))
        return false;
    *parks = !is_empty(top);
    return (*parks ? can_park(top, settings, error) : set(top, "trace_clock", needs.clock, error)) &&
           set(top, "events/enable", "0", error) &&
           resize(top, MAX(needs.buffer_kb, settings->buffer_kb), error) &&
           (!*settings->cpumask || set(top, "tracing_cpumask", needs.all_cpus, error));
}

/* A buffer that stops when it is full does not mark where it lost events. */
bool top_start(Instance *top, bool parks, Error *error)
{
    return (!parks || set(top, "snapshot", "1", error)) && set(top, "options/overwrite", "1", error) &&
           set(top, "tracing_on", "1", error);
}

bool top_has_new_user(Instance *top, const TopSettings *settings)
{
    if (top_has_session(top) || holds_a_trace(top, true))
        return true;
    Label clock = instance_clock(top);
    SnapshotState snapshot = snapshot_state(top);
    if (strcmp(clock.text, settings->clock) != 0)
        return strcmp(clock.text, RECORD_CLOCK) != 0 || snapshot != SNAPSHOT_NONE;
    return snapshot == SNAPSHOT_FILLED && !holds_only_markers(top, "snapshot", UINT64_MAX);
}

/* Emptying it through `trace` would hide all that is older from that file, the parked markers included. */
static bool drain(Instance *top, Error *error)
{
    int pipe = tracefs_instance_file_open(top, "trace_pipe", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (pipe < 0)
        return instance_fail(top, "trace_pipe", "open", error);
    char lines[BUFSIZ];
    while (read(pipe, lines, sizeof lines) > 0)
        continue;
    close(pipe);
    return true;
}

/* What goes into the snapshot is empty, so a filled snapshot always means that this is yet to be done. */
static bool unpark(Instance *top, Error *error)
{
    return set(top, "tracing_on", "0", error) && (is_empty(top) || drain(top, error)) &&
           set(top, "snapshot", "1", error);
}

bool top_free_empty_snapshot(Instance *top)
{
    if (snapshot_state(top) == SNAPSHOT_EMPTY)
        instance_set(top, "snapshot", "0");
    return snapshot_state(top) != SNAPSHOT_FILLED;
}

/* Applications' markers are refused while the buffer is off, so the slow steps come once it is on again. */
bool top_give_back(Instance *top, const TopSettings *settings, Error *error)
{
    bool restored = true;
    if (strcmp(instance_clock(top).text, settings->clock) != 0)
        restored = set(top, "tracing_on", "0", error) && set(top, "trace_clock", settings->clock, error);
    else if (snapshot_state(top) == SNAPSHOT_FILLED)
        restored = unpark(top, error);
    /* A full buffer that would refuse new markers must not get room for them at the cost of old ones. */
    if (settings->stops_when_full)
        restored &= set(top, "options/overwrite", "0", error) && resize(top, settings->buffer_kb, error);
    restored &= !*settings->cpumask || set(top, "tracing_cpumask", settings->cpumask, error);
    restored &= set(top, "tracing_on", settings->was_on ? "1" : "0", error);
    top_free_empty_snapshot(top);
    return resize(top, settings->buffer_kb, error) && restored;
}
