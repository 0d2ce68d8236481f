/* Android's calls between processes. A reply is a transaction of its own, which names the thread that called.
 */
#include "logged.h"

enum { ID, TO_PROCESS, TO_THREAD, IS_REPLY, FLAGS, CODE };
enum { ONE_WAY = 1 };

static void on_transaction(Linker *linker, void *state, const Record *record)
{
    (void)state;
    LoggedAt at = logged_at(record);
    if (record->maybe_cut)
        return;
    if (record_u64(record, IS_REPLY))
        schedule_call_answered(&linker->states, &at, record_i32(record, TO_THREAD));
    else if (!(record_u64(record, FLAGS) & ONE_WAY))
        schedule_call_made(&linker->states, &at, record_u32(record, ID), record_i32(record, TO_PROCESS),
                           record_u32(record, CODE));
}

static void on_received(Linker *linker, void *state, const Record *record)
{
    (void)state;
    LoggedAt at = logged_at(record);
    if (!record->maybe_cut)
        schedule_call_received(&linker->states, &at, record_u32(record, ID));
}

#define TRANSACTION [ID] = {.name = "debug_id|transaction"}

static const EventSpec events[] = {
    {"binder_transaction",
     "binder",
     ROLE_ON_DEMAND,
     on_transaction,
     {TRANSACTION, [TO_PROCESS] = {.name = "to_proc|dest_proc"},
      [TO_THREAD] = {.name = "to_thread|dest_thread"}, [IS_REPLY] = {.name = "reply"},
      [FLAGS] = {.name = "flags"}, [CODE] = {.name = "code"}}},
    {"binder_transaction_received", "binder", ROLE_ON_DEMAND, on_received, {TRANSACTION}},
};

const Driver binder_driver = {.name = "binder", DRIVER_EVENTS(events)};
