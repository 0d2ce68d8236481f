/* Makes the jobs, in order of their launches, and a block of each stream. */
#include "cuda.h"

#include <inttypes.h>

uint32_t cuda_find_call(const Cuda *cuda, uint32_t scope, int64_t correlation)
{
    const KeyedVec *calls = &cuda->scopes.items[scope].calls;
    size_t place = VEC_COUNT_BELOW(*calls, correlation);
    return place < calls->count && calls->items[place].key == correlation ? calls->items[place].index : NONE;
}

static int compare_devices(const void *a, const void *b)
{
    const Device *left = a;
    const Device *right = b;
    return left->rank != right->rank ? COMPARE(left->rank, right->rank)
                                     : strverscmp(left->label, right->label);
}

static void order_devices(Trace *trace, Cuda *cuda)
{
    Compute *compute = &trace->compute;
    size_t count = compute->devices.count;
    uint32_t *numbers = allocate(count, sizeof *numbers);
    Map before = {0};
    for (uint32_t i = 0; i < count; i++)
        map_put(&before, key_of_address(compute->devices.items[i].label), 0, i);
    VEC_SORT(compute->devices, compare_devices);
    for (uint32_t i = 0; i < count; i++)
        numbers[map_get(&before, key_of_address(compute->devices.items[i].label), 0)] = i;
    VEC_EACH(GpuStream, stream, cuda->streams)
        stream->device = stream->device < count ? numbers[stream->device] : NONE;
    VEC_EACH(Sync, sync, cuda->syncs)
        sync->device = sync->device < count ? numbers[sync->device] : NONE;
    map_free(&before);
    free(numbers);
}

static void make_blocks(Linker *linker, Cuda *cuda)
{
    Trace *trace = linker->trace;
    KeyedVec order = {0};
    for (uint32_t i = 0; i < cuda->streams.count; i++)
        if (cuda->streams.items[i].device != NONE)
            VEC_PUSH(order, (Keyed){(int64_t)key_of_pair(cuda->streams.items[i].device,
                                                         cuda->streams.items[i].number),
                                    i});
    sort_keyed(order.items, order.count);
    VEC_EACH(const Keyed, entry, order) {
        GpuStream *stream = &cuda->streams.items[entry->index];
        stream->block = link_block(linker, (uint64_t)entry->key, "%s/stream%" PRIu32,
                                   trace->compute.devices.items[stream->device].label, stream->number);
        trace->blocks.items[stream->block].device = stream->device;
        stream->context =
            link_anonymous_context(linker, key_of_pair(cuda->scopes.items[stream->scope].id, stream->device));
    }
    VEC_FREE(order);
}

typedef struct {
    uint32_t type;
    WorkKind kind;
} WorkClass;

typedef struct {
    Map places; /* by name and kind */
    VEC(WorkClass) list;
} Classes;

static WorkClass class_of(Trace *trace, Classes *classes, const Work *work)
{
    uint32_t *place = map_slot(&classes->places, key_of_address(work->name), work->kind);
    if (*place != NONE)
        return classes->list.items[*place];
    *place = (uint32_t)classes->list.count;
    bool is_kernel = work->kind == WORK_COMPUTE;
    const char *memories = strstr(work->name, " (");
    StrView name = is_kernel  ? kernel_short_name(work->name)
                   : memories ? str_between(work->name, memories)
                              : str_of(work->name);
    WorkClass class = {
        name.length ? trace_type(trace, intern(trace->strings, name.start, name.length)) : NONE,
        is_kernel && kernel_communicates(work->name) ? WORK_COMMUNICATION : (WorkKind)work->kind};
    VEC_PUSH(classes->list, class);
    return class;
}

static uint32_t make_job(Linker *linker, Cuda *cuda, const Work *work, WorkClass class)
{
    Trace *trace = linker->trace;
    const GpuStream *stream = &cuda->streams.items[work->stream];
    uint32_t index = link_new_job(linker, work->lacks_begin ? JOB_CLIPPED | JOB_PARTIAL : 0);
    Job *job = link_job(linker, index);
    JobDetail detail = {.name = work->name, .bytes = work->bytes, .launch_end = UNKNOWN, .kind = class.kind};
    if (cuda->scopes.items[stream->scope].is_rocm)
        job->source = trace_source(trace, "rocm");
    job->block = stream->block;
    job->context = stream->context;
    job->type = class.type;
    if (known(work->correlation))
        link_set_id(linker, index, (uint64_t)work->correlation);
    if (work->call != NONE) {
        const ApiCall *call = &cuda->calls.items[work->call];
        Device *device = &trace->compute.devices.items[stream->device];
        job->enqueue = call->when.begin;
        job->thread = call->thread;
        device->thread = device->thread == NONE ? call->thread : device->thread;
        detail.launch_end = call->lacks_end ? UNKNOWN : call->when.end;
        detail.operator_name = call->is_in_range_only && cuda->has_operators ? NULL : call->operator_name;
        if (!known(detail.bytes) && work->kind != WORK_COMPUTE)
            detail.bytes = call->bytes;
        link_touch_at(linker, index, call->place);
    }
    link_touch_at(linker, index, work->place);
    trace_set_detail(trace, index, detail);
    if (work->lacks_end) {
        trace_add_slice(trace, index, job->block, (Interval){work->when.begin, UNKNOWN});
    } else {
        job->end = work->when.end;
        trace_add_last_slice(trace, index, work->when.begin);
    }
    job->begin = work->when.begin;
    return index;
}

/* A profiler leaves out what began before it did. A stream whose first job was launched earlier had such
 * work. */
static void doubt_starts(Trace *trace, const Cuda *cuda)
{
    VEC_EACH(const GpuStream, stream, cuda->streams) {
        const Job *first = stream->jobs.count ? &trace->jobs.items[stream->jobs.items[0]] : NULL;
        if (first && !known(first->enqueue) && cuda->scopes.items[stream->scope].calls.count)
            trace_add_unseen(trace, stream->block, (Interval){ALL_TIME.begin, first->begin});
    }
}

void cuda_make_jobs(Linker *linker, Cuda *cuda)
{
    Trace *trace = linker->trace;
    VEC_EACH(Scope, scope, cuda->scopes)
        sort_keyed(scope->calls.items, scope->calls.count);
    order_devices(trace, cuda);
    make_blocks(linker, cuda);
    KeyedVec order = {0};
    for (uint32_t i = 0; i < cuda->work.count; i++) {
        Work *work = &cuda->work.items[i];
        const GpuStream *stream = &cuda->streams.items[work->stream];
        work->call = known(work->correlation) ? cuda_find_call(cuda, stream->scope, work->correlation) : NONE;
        Nanos launch = work->call == NONE ? work->when.begin : cuda->calls.items[work->call].when.begin;
        if (stream->device != NONE)
            VEC_PUSH(order, (Keyed){MIN(launch, work->when.begin), i});
    }
    sort_keyed(order.items, order.count);
    uint32_t *job_of_work = allocate(cuda->work.count, sizeof *job_of_work);
    Classes classes = {0};
    VEC_EACH(const Keyed, entry, order) {
        const Work *work = &cuda->work.items[entry->index];
        job_of_work[entry->index] = make_job(linker, cuda, work, class_of(trace, &classes, work));
    }
    for (size_t i = 0; i < cuda->work.count; i++) {
        GpuStream *stream = &cuda->streams.items[cuda->work.items[i].stream];
        if (stream->device != NONE)
            VEC_PUSH(stream->jobs, job_of_work[i]);
    }
    doubt_starts(trace, cuda);
    free(job_of_work);
    map_free(&classes.places);
    VEC_FREE(classes.list);
    VEC_FREE(order);
    VEC_FREE(cuda->work);
}
