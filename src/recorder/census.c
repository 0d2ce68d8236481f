#include "census.h"

#include "processes.h"

#include "input/ftrace/formats.h"

/* Lost events may hide births, so /proc is read again. Under a lasting overload, this often is enough. */
#define RESCAN_PERIOD (2 * SECOND)

typedef enum { CHANGE_NONE, CHANGE_BEGINS, CHANGE_EXITS, CHANGE_RENAMES } Change;

/* What an event of one format means. */
typedef struct {
    Change change;
    uint32_t tid_offset;
} Meaning;

typedef struct {
    TaskRow row;
    Interval read;    /* /proc was read within this */
    Nanos confirmed;  /* when the last reading that agreed began */
    uint32_t earlier; /* the id's row before */
} Sighting;

typedef struct {
    int32_t tid;
    Nanos since;
    bool is_new; /* it began at `since`; otherwise it was only renamed or moved then */
} LookUp;

struct Census {
    Instance *own;
    StringPool *pool;
    VEC(Meaning) meanings; /* by the format's id */
    VEC(Sighting) sightings;
    Map latest; /* tid -> its last sighting */
    VEC(LookUp) due;
    Map due_of_tid;
    bool has_pages, has_loss, was_rescanned;
    Nanos last_scan;
};

static void learn_meanings(Census *census, const EventChoice *choice)
{
    static const struct {
        const char *event, *field;
        Change change;
    } known_events[] = {
        {"task_newtask", "pid", CHANGE_BEGINS},       {"sched_process_fork", "child_pid", CHANGE_BEGINS},
        {"sched_process_exec", "pid", CHANGE_BEGINS}, {"sched_process_exit", "pid", CHANGE_EXITS},
        {"task_rename", "pid", CHANGE_RENAMES},       {"cgroup_attach_task", "pid", CHANGE_RENAMES}};
    Formats formats;
    formats_init(&formats, census->pool, BIG_ENDIAN_HOST);
    VEC_EACH(const TracedEvent, event, choice->events)
        formats_add(&formats, event->system, str_of(event->format));
    VEC_EACH(Format, format, formats.events)
        for (size_t i = 0; i < COUNT_OF(known_events); i++) {
            if (strcmp(format->name, known_events[i].event) != 0)
                continue;
            format_parse(&formats, format);
            const Field *tid = format_field(format, str_of(known_events[i].field));
            tid = tid ? tid : format_field(format, str_of("common_pid"));
            VEC_COVER(census->meanings, format->id);
            if (tid && tid->size == sizeof(int32_t))
                census->meanings.items[format->id] = (Meaning){known_events[i].change, tid->offset};
        }
    formats_free(&formats);
}

static Sighting *latest_of(const Census *census, int32_t tid)
{
    uint32_t index = map_get(&census->latest, (uint32_t)tid, 0);
    return index == NONE ? NULL : &census->sightings.items[index];
}

static bool is_open(const Sighting *sighting)
{
    return sighting && sighting->row.when.end == ALL_TIME.end;
}

static void add_sighting(Census *census, Sighting sighting)
{
    uint32_t *latest = map_slot(&census->latest, (uint32_t)sighting.row.tid, 0);
    sighting.earlier = *latest;
    *latest = (uint32_t)census->sightings.count;
    VEC_PUSH(census->sightings, sighting);
}

/* `since` is when it began to hold, if it is news. The end of `read` is set by end_reading(). */
static void sight(Census *census, int32_t tid, int32_t tgid, Nanos since, Nanos now)
{
    TaskRow row = {.tid = tid,
                   .tgid = tgid,
                   .when = {since, ALL_TIME.end},
                   .program = tid == tgid ? program_name(tgid, census->pool) : NULL,
                   .cgroup = tid == tgid ? process_cgroup(tgid, census->pool) : NULL};
    Sighting *before = latest_of(census, tid);
    /* A process that is exiting has lost its name. */
    if (is_open(before) && before->row.tgid == tgid &&
        ((before->row.program == row.program && before->row.cgroup == row.cgroup) || !row.program)) {
        before->confirmed = now;
        return;
    }
    if (is_open(before))
        before->row.when.end = MAX(since, before->row.when.begin);
    row.when.begin = before ? MAX(since, before->row.when.end) : since;
    add_sighting(census, (Sighting){.row = row, .read = {now, now}, .confirmed = now});
}

static void end_reading(Census *census, size_t first_sighting)
{
    Nanos now = time_shifted(instance_now(census->own), MICROSECOND);
    for (size_t i = first_sighting; i < census->sightings.count; i++)
        census->sightings.items[i].read.end = now;
}

static void scan(Census *census, bool is_at_start)
{
    Nanos now = census->last_scan = instance_now(census->own);
    size_t first = census->sightings.count;
    Pids processes = all_processes();
    VEC_EACH(const pid_t, process, processes) {
        Pids threads = process_threads(*process);
        VEC_EACH(const pid_t, thread, threads)
            sight(census, *thread, *process, is_at_start ? ALL_TIME.begin : now, now);
        VEC_FREE(threads);
    }
    VEC_FREE(processes);
    VEC_EACH(Sighting, sighting, census->sightings)
        if (is_open(sighting) && sighting->confirmed != now)
            sighting->row.when.end = time_shifted(instance_now(census->own), MICROSECOND);
    end_reading(census, first);
}

Census *census_new(Instance *own, const EventChoice *choice, StringPool *pool)
{
    Census *census = allocate(1, sizeof *census);
    *census = (Census){.own = own, .pool = pool};
    learn_meanings(census, choice);
    scan(census, true);
    return census;
}

void census_free(Census *census)
{
    if (!census)
        return;
    VEC_FREE(census->meanings);
    VEC_FREE(census->sightings);
    VEC_FREE(census->due);
    map_free(&census->latest);
    map_free(&census->due_of_tid);
    free(census);
}

/* A row keeps the side of the change on which /proc was read. One that was read meanwhile is void. */
static void divide_rows(Census *census, int32_t tid, Change change, Nanos time)
{
    for (uint32_t i = map_get(&census->latest, (uint32_t)tid, 0); i != NONE;
         i = census->sightings.items[i].earlier) {
        Sighting *sighting = &census->sightings.items[i];
        Interval *when = &sighting->row.when;
        if (time >= when->end)
            return;
        if (time <= when->begin)
            continue;
        if (change == CHANGE_EXITS || time > sighting->read.end)
            when->end = time;
        else if (time < sighting->read.begin)
            when->begin = time;
        else
            when->end = when->begin;
    }
}

static void want_look_up(Census *census, LookUp wanted)
{
    uint32_t *place = map_slot(&census->due_of_tid, (uint32_t)wanted.tid, 0);
    if (*place == NONE) {
        *place = (uint32_t)census->due.count;
        VEC_PUSH(census->due, wanted);
        return;
    }
    LookUp *due = &census->due.items[*place];
    if (wanted.is_new == due->is_new ? wanted.since > due->since : wanted.is_new)
        *due = wanted;
}

static void note_change(Census *census, int32_t tid, Change change, Nanos time)
{
    if (change != CHANGE_RENAMES)
        divide_rows(census, tid, change, time);
    /* A process may take a name of its own long after its birth, as a zygote's children do. */
    const Sighting *known_as = latest_of(census, tid);
    if (change == CHANGE_BEGINS ||
        (change == CHANGE_RENAMES && !(is_open(known_as) && known_as->row.tgid != tid)))
        want_look_up(census, (LookUp){tid, time, change == CHANGE_BEGINS});
}

void census_note_page(Census *census, PageWalk page)
{
    census->has_pages = true;
    census->has_loss |= page.missed != 0;
    size_t length;
    for (const uint8_t *event; (event = page_next(&page, &length)) != NULL;) {
        uint64_t id = length < sizeof(uint16_t) ? 0 : load_number(event, sizeof(uint16_t), page.big_endian);
        const Meaning *meaning = id < census->meanings.count ? &census->meanings.items[id] : NULL;
        if (meaning && meaning->change != CHANGE_NONE && meaning->tid_offset + sizeof(int32_t) <= length)
            note_change(census,
                        (int32_t)load_number(event + meaning->tid_offset, sizeof(int32_t), page.big_endian),
                        meaning->change, (Nanos)page.time);
    }
}

void census_look_up(Census *census)
{
    if (census->due.count) {
        Nanos now = instance_now(census->own);
        size_t first = census->sightings.count;
        VEC_EACH(const LookUp, due, census->due) {
            pid_t tgid = living_thread_process(due->tid);
            if (tgid)
                sight(census, due->tid, tgid, due->since, now);
        }
        end_reading(census, first);
        census->due.count = 0;
        map_free(&census->due_of_tid);
    }
    /* The first scan came before the start, and nothing logged what changed in between. */
    if (census->has_pages && !census->was_rescanned) {
        census->was_rescanned = true;
        scan(census, true);
    } else if (census->has_loss && instance_now(census->own) - census->last_scan > RESCAN_PERIOD) {
        census->has_loss = false;
        scan(census, false);
    }
}

void census_list(Census *census, Nanos from, TaskTable *table)
{
    size_t count = census->sightings.count;
    census->sightings.count = 0;
    map_free(&census->latest);
    for (size_t i = 0; i < count; i++) {
        Sighting sighting = census->sightings.items[i];
        if (sighting.row.when.end > MAX(from, sighting.row.when.begin)) {
            add_sighting(census, sighting);
            VEC_PUSH(*table, sighting.row);
        }
    }
}
