/* How one process holds another back: stop signals, cgroups and their freezer. */
#include "logged.h"

enum { SIGNAL, SIGNALLED };
enum { ROOT, PATH, MOVED };

/* The numbers are those of every architecture but Alpha, MIPS, PA-RISC and SPARC. */
static void on_signal(Linker *linker, void *state, const Record *record)
{
    enum { CONTINUE = 18, LAST_STOP = 22 };
    (void)state;
    uint64_t signal = record_u64(record, SIGNAL);
    LoggedAt at = logged_at(record);
    if (signal >= CONTINUE && signal <= LAST_STOP && !record->maybe_cut)
        schedule_stop_signal(&linker->states, &at, record_i32(record, SIGNALLED), signal != CONTINUE);
}

/* Root 0 is cgroup2. */
static const char *path_in(const Record *record)
{
    const char *path = record_name(record, PATH);
    return path && *path == '/' && record_u64(record, ROOT) == 0 && !record->maybe_cut ? path : NULL;
}

static void on_attach(Linker *linker, void *state, const Record *record)
{
    (void)state;
    if (path_in(record) && record_i32(record, MOVED) > 0)
        thread_set_cgroup(linker->trace, link_thread_of(linker, record_i32(record, MOVED)), record->time,
                          path_in(record));
}

static void on_freeze(Linker *linker, void *state, const Record *record)
{
    (void)state;
    LoggedAt at = logged_at(record);
    if (path_in(record))
        schedule_freeze(&linker->states, &at, path_in(record), true);
}

static void on_thaw(Linker *linker, void *state, const Record *record)
{
    (void)state;
    LoggedAt at = logged_at(record);
    if (path_in(record))
        schedule_freeze(&linker->states, &at, path_in(record), false);
}

#define CGROUP [ROOT] = {.name = "root"}, [PATH] = {.name = "path", .type = FIELD_NAME}

static const EventSpec events[] = {
    {"signal_generate",
     "signal",
     ROLE_ON_DEMAND,
     on_signal,
     {[SIGNAL] = {.name = "sig"}, [SIGNALLED] = {.name = "pid"}}},
    {"cgroup_attach_task",
     "cgroup",
     ROLE_BACKGROUND,
     on_attach,
     {[ROOT] = {.name = "dst_root", .optional = true},
      [PATH] = {.name = "dst_path", .type = FIELD_NAME, .optional = true},
      [MOVED] = {.name = "pid", .optional = true}}},
    {"cgroup_freeze", "cgroup", ROLE_ON_DEMAND, on_freeze, {CGROUP}},
    {"cgroup_unfreeze", "cgroup", ROLE_ON_DEMAND, on_thaw, {CGROUP}},
};

const Driver control_driver = {.name = "control", DRIVER_EVENTS(events)};
