/* Hand-offs that the kernel logs by an id: work items and binder calls. */
#include "gpugantt/link/schedule_builder.h"

enum { OF_WORK, OF_CALL };

void schedule_work_queued(ScheduleBuilder *builder, const LoggedAt *at, uint64_t id)
{
    uint32_t queuer = at->in_interrupt ? NONE : schedule_logger(builder, at);
    map_put(&builder->unfinished, id, OF_WORK, (uint32_t)builder->schedule.work_items.count);
    VEC_PUSH(builder->schedule.work_items, (WorkItem){.queued = at->time, .queuer = queuer});
}

void schedule_work_begun(ScheduleBuilder *builder, const LoggedAt *at, uint64_t id, WorkItem item)
{
    uint32_t place = id ? map_take(&builder->unfinished, id, OF_WORK) : NONE;
    uint32_t worker = schedule_logger(builder, at);
    if (place != NONE) {
        builder->schedule.work_items.items[place].function = item.function;
        builder->schedule.work_items.items[place].serves_gpu = item.serves_gpu;
    }
    if (worker != NONE)
        schedule_add_interval(builder, THREAD_WORK_ITEM, worker, at->time,
                              place == NONE ? UNKNOWN : (int64_t)place);
}

/* While it waits for its reply, a client may be called back, and may call again. */
void schedule_call_made(ScheduleBuilder *builder, const LoggedAt *at, uint64_t id, int32_t process,
                        uint32_t code)
{
    uint32_t client = schedule_logger(builder, at);
    if (client == NONE)
        return;
    uint32_t place = (uint32_t)builder->schedule.calls.count;
    OpenThread *open = &builder->threads.items[client];
    VEC_PUSH(builder->schedule.calls,
             (Call){UNKNOWN, UNKNOWN, NONE, process, code, open->call ? open->call - 1 : NONE});
    open->call = place + 1;
    map_put(&builder->unfinished, id, OF_CALL, place);
    schedule_add_interval(builder, THREAD_CALL, client, at->time, place);
}

void schedule_call_received(ScheduleBuilder *builder, const LoggedAt *at, uint64_t id)
{
    uint32_t place = map_take(&builder->unfinished, id, OF_CALL);
    if (place == NONE)
        return;
    builder->schedule.calls.items[place].server = schedule_logger(builder, at);
    builder->schedule.calls.items[place].received = at->time;
}

void schedule_call_answered(ScheduleBuilder *builder, const LoggedAt *at, int32_t client)
{
    uint32_t server = schedule_logger(builder, at);
    uint32_t thread = schedule_known_thread(builder, client, at->time);
    OpenThread *open = thread == NONE ? NULL : &builder->threads.items[thread];
    Call *call = open && open->call ? &builder->schedule.calls.items[open->call - 1] : NULL;
    if (!call || server == NONE || call->server != server)
        return;
    call->replied = at->time;
    open->call = call->outer == NONE ? 0 : call->outer + 1;
    if (open->call)
        schedule_add_interval(builder, THREAD_CALL, thread, at->time, call->outer);
}
