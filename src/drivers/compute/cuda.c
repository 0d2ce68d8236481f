/* The profilers' records. Spans are laid out as they come; cuda.h says what becomes of the rest. */
#include "cuda.h"

enum { NAME, DURATION, LACKS_BEGIN, LACKS_END, CORRELATION, SCOPE, BYTES, DEVICE, STREAM };
enum { SYNC_CORRELATION, SYNC_SCOPE, SYNC_DEVICE, SYNC_STREAM, RECORD_STREAM, RECORD_CORRELATION };

typedef enum { NAMES_RANGE, NAMES_OPERATOR, NAMES_PYTHON, NAMES_CALL } Naming;

static Interval time_of(const Record *record)
{
    return (Interval){record->time, time_shifted(record->time, MAX(record_time(record, DURATION), 0))};
}

static int64_t count_of(const Record *record, unsigned field)
{
    return record_has(record, field) ? (int64_t)MIN(record_u64(record, field), (uint64_t)INT64_MAX - 1)
                                     : UNKNOWN;
}

static uint32_t id_of(const Record *record, unsigned field)
{
    return record_has(record, field) ? record_u32(record, field) : NONE;
}

/* PyTorch gives a thread that it has no id for the low half of its pthread_t, which may be negative. */
static uint32_t thread_of(Linker *linker, const Record *record)
{
    uint32_t thread = link_named_thread(linker, record->pid, record->comm);
    thread_set_process(linker->trace, thread, record->tgid, PROCESS_CERTAIN);
    return thread;
}

static SpanMeaningKind meaning_of_call(CallKind kind)
{
    switch (kind) {
    case CALL_LAUNCH:
    case CALL_ASYNC_COPY:
        return SPAN_LAUNCHES;
    case CALL_ALLOCATE:
    case CALL_FREE:
        return SPAN_ALLOCATES;
    case CALL_BLOCKING_COPY:
    case CALL_DEVICE_SYNC:
    case CALL_STREAM_SYNC:
    case CALL_EVENT_SYNC:
        return SPAN_SYNCHRONISES;
    default:
        return SPAN_CALLS_RUNTIME;
    }
}

/* Gives a name its meaning when it is first seen. Returns a call's kind, and else whether it may be an
 * operator. */
static uint32_t learn_name(Linker *linker, Cuda *cuda, const char *name, Naming naming)
{
    uint32_t *learnt = map_slot(&cuda->name_kinds, key_of_address(name), naming);
    if (*learnt != NONE)
        return *learnt;
    bool is_step = starts_with(name, "ProfilerStep#");
    bool loads_data = naming == NAMES_PYTHON ? strstr(name, "torch/utils/data/") != NULL
                                             : starts_with(name, "enumerate(DataLoader)#");
    *learnt = naming == NAMES_CALL ? call_kind_of(name) : !is_step && !loads_data;
    SpanMeaningKind kind = naming == NAMES_CALL     ? meaning_of_call((CallKind)*learnt)
                           : is_step                ? SPAN_STEP
                           : loads_data             ? SPAN_LOADS_DATA
                           : naming == NAMES_PYTHON ? SPAN_PYTHON
                           : starts_with(name, "autograd::engine::evaluate_function") ? SPAN_RUNS_BACKWARD
                                                                                      : SPAN_OPERATOR;
    /* NCCL marks its own calls, and PyTorch each collective. Any other range is the application's. */
    if (naming != NAMES_RANGE || kind != SPAN_OPERATOR || starts_with_any(name, "nccl|rccl|gloo:"))
        platform_add_meaning(&linker->trace->platform, name, (SpanMeaning){.kind = kind, .what = name});
    return *learnt;
}

static uint32_t add_span(Linker *linker, const Record *record)
{
    uint32_t thread = thread_of(linker, record);
    link_whole_span(linker, thread, time_of(record), record_name(record, NAME),
                    record_u32(record, LACKS_BEGIN) || record_u32(record, LACKS_END));
    return thread;
}

/* The innermost that lasts as long as `when`. With whole microseconds, one that has just ended may still. */
static const char *innermost(OperatorStack *stack, Interval when)
{
    while (stack->count && VEC_LAST(*stack).end < when.begin)
        stack->count--;
    size_t depth = stack->count;
    while (depth && stack->items[depth - 1].end < when.end)
        depth--;
    return depth ? stack->items[depth - 1].name : NULL;
}

static void open_operator(OperatorStack *stack, const Record *record)
{
    OpenOperator opened = {time_of(record).end, record_name(record, NAME)};
    while (stack->count && VEC_LAST(*stack).end <= record->time)
        stack->count--;
    VEC_PUSH(*stack, opened);
    /* Of two that begin together, the outer may come second. */
    if (stack->count > 1 && stack->items[stack->count - 2].end < opened.end) {
        VEC_LAST(*stack) = stack->items[stack->count - 2];
        stack->items[stack->count - 2] = opened;
    }
}

static void on_range(Linker *linker, void *state, const Record *record)
{
    Cuda *cuda = state;
    uint32_t thread = add_span(linker, record);
    VEC_COVER(cuda->ranges, thread);
    if (learn_name(linker, cuda, record_name(record, NAME), NAMES_RANGE))
        open_operator(&cuda->ranges.items[thread], record);
}

static void on_operator(Linker *linker, void *state, const Record *record)
{
    Cuda *cuda = state;
    uint32_t thread = add_span(linker, record);
    VEC_COVER(cuda->operators, thread);
    cuda->has_operators = true;
    if (learn_name(linker, cuda, record_name(record, NAME), NAMES_OPERATOR))
        open_operator(&cuda->operators.items[thread], record);
}

static void on_python(Linker *linker, void *state, const Record *record)
{
    add_span(linker, record);
    learn_name(linker, state, record_name(record, NAME), NAMES_PYTHON);
}

static uint32_t scope_place(Cuda *cuda, uint32_t scope)
{
    uint32_t *place = map_slot(&cuda->scope_places, scope, 0);
    if (*place == NONE) {
        *place = (uint32_t)cuda->scopes.count;
        VEC_PUSH(cuda->scopes, (Scope){.id = scope});
    }
    return *place;
}

static void on_call(Linker *linker, void *state, const Record *record)
{
    Cuda *cuda = state;
    ApiCall call = {.when = time_of(record),
                    .name = record_name(record, NAME),
                    .correlation = count_of(record, CORRELATION),
                    .bytes = count_of(record, BYTES),
                    .place = link_place(linker),
                    .thread = add_span(linker, record),
                    .scope = scope_place(cuda, record_u32(record, SCOPE)),
                    .sync = NONE,
                    .lacks_end = record_u32(record, LACKS_END) != 0};
    cuda->scopes.items[call.scope].is_rocm |= starts_with(call.name, "hip");
    call.kind = (uint8_t)learn_name(linker, cuda, call.name, NAMES_CALL);
    if (record_u32(record, LACKS_BEGIN) || !known(call.correlation))
        return;
    VEC_COVER(cuda->operators, call.thread);
    VEC_COVER(cuda->ranges, call.thread);
    call.operator_name = innermost(&cuda->operators.items[call.thread], call.when);
    if (!call.operator_name) {
        call.operator_name = innermost(&cuda->ranges.items[call.thread], call.when);
        call.is_in_range_only = true;
    }
    VEC_PUSH(cuda->scopes.items[call.scope].calls, (Keyed){call.correlation, (uint32_t)cuda->calls.count});
    VEC_PUSH(cuda->calls, call);
}

static void add_work(Linker *linker, Cuda *cuda, const Record *record, WorkKind kind)
{
    GpuStream like = {.scope = scope_place(cuda, record_u32(record, SCOPE)),
                      .device = id_of(record, DEVICE),
                      .number = record_u32(record, STREAM)};
    uint32_t *stream = map_slot(&cuda->stream_places, like.scope, key_of_pair(like.device, like.number));
    if (*stream == NONE) {
        *stream = (uint32_t)cuda->streams.count;
        VEC_PUSH(cuda->scopes.items[like.scope].streams, *stream);
        VEC_PUSH(cuda->streams, like);
    }
    VEC_PUSH(cuda->work, (Work){.when = time_of(record),
                                .name = record_name(record, NAME),
                                .correlation = count_of(record, CORRELATION),
                                .bytes = kind == WORK_COMPUTE ? UNKNOWN : count_of(record, BYTES),
                                .place = link_place(linker),
                                .stream = *stream,
                                .kind = (uint8_t)kind,
                                .lacks_begin = record_u32(record, LACKS_BEGIN) != 0,
                                .lacks_end = record_u32(record, LACKS_END) != 0});
}

static void on_kernel(Linker *linker, void *state, const Record *record)
{
    add_work(linker, state, record, WORK_COMPUTE);
}

static void on_copy(Linker *linker, void *state, const Record *record)
{
    add_work(linker, state, record, WORK_COPY);
}

static void on_fill(Linker *linker, void *state, const Record *record)
{
    add_work(linker, state, record, WORK_FILL);
}

static void add_sync(Cuda *cuda, const Record *record, CallKind kind)
{
    Sync sync = {.kind = kind,
                 .correlation = count_of(record, SYNC_CORRELATION),
                 .record_correlation = count_of(record, RECORD_CORRELATION),
                 .scope = scope_place(cuda, record_u32(record, SYNC_SCOPE)),
                 .device = id_of(record, SYNC_DEVICE),
                 .stream = id_of(record, SYNC_STREAM),
                 .record_stream = id_of(record, RECORD_STREAM)};
    if (known(sync.correlation))
        VEC_PUSH(cuda->syncs, sync);
}

static void on_stream_wait(Linker *linker, void *state, const Record *record)
{
    (void)linker;
    add_sync(state, record, CALL_STREAM_WAIT);
}

static void on_event_sync(Linker *linker, void *state, const Record *record)
{
    (void)linker;
    add_sync(state, record, CALL_EVENT_SYNC);
}

static void on_stream_sync(Linker *linker, void *state, const Record *record)
{
    (void)linker;
    add_sync(state, record, CALL_STREAM_SYNC);
}

static void on_device_sync(Linker *linker, void *state, const Record *record)
{
    (void)linker;
    add_sync(state, record, CALL_DEVICE_SYNC);
}

static void finish(Linker *linker, void *state)
{
    cuda_make_jobs(linker, state);
    cuda_link_waits(linker, state);
}

static void release(void *state)
{
    Cuda *cuda = state;
    VEC_EACH(GpuStream, stream, cuda->streams)
        VEC_FREE(stream->jobs);
    VEC_EACH(KeyedVec, waits, cuda->waits)
        VEC_FREE(*waits);
    VEC_EACH(Scope, scope, cuda->scopes) {
        VEC_FREE(scope->calls);
        VEC_FREE(scope->streams);
    }
    VEC_EACH(OperatorStack, stack, cuda->operators)
        VEC_FREE(*stack);
    VEC_EACH(OperatorStack, stack, cuda->ranges)
        VEC_FREE(*stack);
    VEC_FREE(cuda->operators);
    VEC_FREE(cuda->ranges);
    VEC_FREE(cuda->calls);
    VEC_FREE(cuda->work);
    VEC_FREE(cuda->syncs);
    VEC_FREE(cuda->streams);
    VEC_FREE(cuda->scopes);
    VEC_FREE(cuda->waits);
    map_free(&cuda->wait_places);
    map_free(&cuda->stream_places);
    map_free(&cuda->scope_places);
    map_free(&cuda->name_kinds);
}

#define SPAN_FIELDS                                                                                          \
    [NAME] = {.name = "name", .type = FIELD_NAME}, [DURATION] = {.name = "duration_ns"},                     \
    [LACKS_BEGIN] = {.name = "lacks_begin"}, [LACKS_END] = {.name = "lacks_end"}
#define CALL_FIELDS                                                                                          \
    SPAN_FIELDS, [CORRELATION] = {.name = "correlation", .optional = true}, [SCOPE] = {.name = "scope"},     \
                 [BYTES] = {.name = "bytes", .optional = true}
#define WORK_FIELDS CALL_FIELDS, [DEVICE] = {.name = "device"}, [STREAM] = {.name = "stream"}
#define SYNC_FIELDS                                                                                          \
    [SYNC_CORRELATION] = {.name = "correlation"}, [SYNC_SCOPE] = {.name = "scope"},                          \
    [SYNC_DEVICE] = {.name = "device", .optional = true},                                                    \
    [SYNC_STREAM] = {.name = "stream", .optional = true},                                                    \
    [RECORD_STREAM] = {.name = "record_stream", .optional = true},                                           \
    [RECORD_CORRELATION] = {.name = "record_correlation", .optional = true}

/* The readers of JSON and of Nsight's tables make these. No kernel has them, so they name no system. */
static const EventSpec events[] = {
    {"profiler_range", NULL, ROLE_BACKGROUND, on_range, {SPAN_FIELDS}},
    {"profiler_operator", NULL, ROLE_BACKGROUND, on_operator, {SPAN_FIELDS}},
    {"profiler_python", NULL, ROLE_BACKGROUND, on_python, {SPAN_FIELDS}},
    {"profiler_call", NULL, ROLE_JOB, on_call, {CALL_FIELDS}},
    {"profiler_kernel", NULL, ROLE_JOB, on_kernel, {WORK_FIELDS}},
    {"profiler_copy", NULL, ROLE_JOB, on_copy, {WORK_FIELDS}},
    {"profiler_fill", NULL, ROLE_JOB, on_fill, {WORK_FIELDS}},
    {"profiler_stream_wait", NULL, ROLE_JOB, on_stream_wait, {SYNC_FIELDS}},
    {"profiler_event_sync", NULL, ROLE_JOB, on_event_sync, {SYNC_FIELDS}},
    {"profiler_stream_sync", NULL, ROLE_JOB, on_stream_sync, {SYNC_FIELDS}},
    {"profiler_device_sync", NULL, ROLE_JOB, on_device_sync, {SYNC_FIELDS}},
};

const Driver cuda_driver = {
    .name = "cuda",
    DRIVER_EVENTS(events),
    .state_size = sizeof(Cuda),
    .finish = finish,
    .release = release,
};
