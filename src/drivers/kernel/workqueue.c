/* Work items. A worker does nothing else, so an item's end need not be logged. */
#include "logged.h"

enum { WORK, FUNCTION };

/* As in "work struct 0xffff89bfe9a90fd8: function commit_work". */
static bool split_start(StrView text, StrView values[MAX_FIELDS])
{
    const char *function = str_find(text, ": function ");
    if (!function || !str_starts_with(text, "work struct ") || function < text.start + strlen("work struct "))
        return false;
    values[WORK] = str_between(text.start + strlen("work struct "), function);
    values[FUNCTION] = str_between(function + strlen(": function "), text.start + text.length);
    return true;
}

static void on_queued(Linker *linker, void *state, const Record *record)
{
    (void)state;
    LoggedAt at = logged_at(record);
    if (record_u64(record, WORK) && !record->maybe_cut)
        schedule_work_queued(&linker->states, &at, record_u64(record, WORK));
}

static void on_start(Linker *linker, void *state, const Record *record)
{
    (void)state;
    LoggedAt at = logged_at(record);
    StrView function = function_named(record->maybe_cut ? NULL : record_name(record, FUNCTION));
    schedule_work_begun(
        &linker->states, &at, record_u64(record, WORK),
        (WorkItem){
            .function =
                function.length ? intern(linker->trace->strings, function.start, function.length) : NULL,
            .serves_gpu = function_is_among(
                function,
                "commit_work|intel_atomic_commit_work|nv50_disp_atomic_commit_work|drm_sched_run_job_work")});
}

static const EventSpec events[] = {
    {"workqueue_queue_work",
     "workqueue",
     ROLE_ON_DEMAND,
     on_queued,
     {[WORK] = {.name = "work", .type = FIELD_POINTER, .spellings = "struct=%p", .optional = true}}},
    {"workqueue_execute_start",
     "workqueue",
     ROLE_ON_DEMAND,
     on_start,
     {[WORK] = {.name = "work", .type = FIELD_POINTER, .optional = true, .split = split_start},
      [FUNCTION] = {.name = "function", .type = FIELD_NAME, .optional = true}}},
};

const Driver workqueue_driver = {.name = "workqueue", DRIVER_EVENTS(events)};
