/*
 * Android's GPU drivers make a dma-fence as a frame's work is handed over, and signal it when that is done.
 * It shows neither when the work ran nor on what, so it is no job; but a frame with no jobs can be followed
 * by it.
 */
#include "gpugantt/link/driver.h"

enum { DRIVER, CONTEXT, SEQNO };

typedef struct {
    Map open; /* (context, seqno) -> place among the trace's */
    const char *makers[2];
} OpenFences;

static void on_signal(Linker *linker, void *state, const Signal *signal)
{
    OpenFences *fences = state;
    uint32_t place = map_take(&fences->open, signal->context, signal->seqno);
    if (place != NONE)
        linker->trace->drawing.gpu_fences.items[place].when.end = signal->time;
}

static void on_init(Linker *linker, void *state, const Record *record)
{
    static const char *const makers[] = {"mali", "kgsl-timeline"};
    OpenFences *fences = state;
    Trace *trace = linker->trace;
    for (size_t i = 0; i < COUNT_OF(makers) && !fences->makers[i]; i++)
        fences->makers[i] = intern_format(trace->strings, "%s", makers[i]);
    const char *maker = record_name(record, DRIVER);
    if ((maker != fences->makers[0] && maker != fences->makers[1]) || record->pid <= 0 || record->maybe_cut)
        return;
    link_listen_for_signals(linker, maker, on_signal, state);
    map_put(&fences->open, record_u32(record, CONTEXT), record_u32(record, SEQNO),
            (uint32_t)trace->drawing.gpu_fences.count);
    VEC_PUSH(trace->drawing.gpu_fences, (GpuFence){{record->time, UNKNOWN}, link_thread(linker)});
}

static int compare_fences(const void *a, const void *b)
{
    const GpuFence *left = a;
    const GpuFence *right = b;
    return left->when.begin != right->when.begin ? COMPARE(left->when.begin, right->when.begin)
                                                 : COMPARE(left->when.end, right->when.end);
}

static void keep_signalled(Trace *trace)
{
    GpuFences *fences = &trace->drawing.gpu_fences;
    size_t kept = 0;
    VEC_EACH(const GpuFence, fence, *fences)
        if (fence->when.end > fence->when.begin && !coverage_touches(&trace->lost, fence->when))
            fences->items[kept++] = *fence;
    fences->count = kept;
    VEC_SORT(*fences, compare_fences);
}

static void release(void *state)
{
    map_free(&((OpenFences *)state)->open);
}

/* Where jobs can be recorded it adds nothing, so it names no system. */
static const EventSpec events[] = {
    {"dma_fence_init",
     NULL,
     ROLE_BACKGROUND,
     on_init,
     {[DRIVER] = {.name = "driver", .type = FIELD_NAME},
      [CONTEXT] = {.name = "context"},
      [SEQNO] = {.name = "seqno"}}},
};

const Driver gpu_fence_driver = {.name = "gpu_fences",
                                 DRIVER_EVENTS(events),
                                 .state_size = sizeof(OpenFences),
                                 .annotate = keep_signalled,
                                 .release = release};
