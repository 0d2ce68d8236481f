/* What Android's own markers say of a process: whether it draws, and when the GPU finished for it. */
#include "finding.h"

#include "gpugantt/model/spans.h"

#define HANDS_OVER "queueBuffer"

static bool has_span(const Trace *trace, const Client *client, const char *prefixes)
{
    VEC_EACH(const uint32_t, index, client->lanes) {
        const Lane *lane = &trace->lanes.items[*index];
        for (size_t i = 0; lane_holds_spans(lane) && i < lane->marks.count; i++) {
            StrView prefix;
            for (const char *list = prefixes; next_alternative(&list, &prefix);)
                if (strncmp(lane->marks.items[i].label, prefix.start, prefix.length) == 0)
                    return true;
        }
    }
    return false;
}

/*
 * Sensors, animations and the display's own driver recur with the display too. Where Android's graphics are
 * traced, whoever draws is seen to queue buffers or to compose them. Its timeline leaves out some surfaces.
 */
bool may_draw(const Trace *trace, const Client *client)
{
    bool shows_buffers = pool_holds(trace->strings, HANDS_OVER, strlen(HANDS_OVER));
    if (client->jobs.count || (!shows_buffers && trace->reported_frames.count == 0))
        return true;
    return has_span(trace, client, HANDS_OVER "|handleMessageRefresh|composite ");
}

static uint64_t number_after(const char *label, const char *prefix)
{
    return starts_with(label, prefix) ? strtoull(label + strlen(prefix), NULL, 10) + 1 : 0;
}

/* The thread that draws names a fence, and another then waits for it by that number. */
static void add_marked_fences(const Trace *trace, const Client *client, GpuFences *fences)
{
    Map open = {0};
    for (int waits = 0; waits <= 1; waits++)
        VEC_EACH(const uint32_t, index, client->lanes) {
            const Lane *lane = &trace->lanes.items[*index];
            for (size_t i = 0; lane_holds_spans(lane) && i < lane->marks.count; i++) {
                const Mark *mark = &lane->marks.items[i];
                uint64_t number = number_after(mark->label, waits ? "waiting for GPU completion "
                                                                  : "Trace GPU completion fence ");
                uint32_t place = number && waits ? map_take(&open, number, 0) : NONE;
                if (number && !waits) {
                    map_put(&open, number, 0, (uint32_t)fences->count);
                    VEC_PUSH(*fences, (GpuFence){{mark->begin, UNKNOWN}, lane->thread});
                } else if (place < fences->count && !lane_is_unfinished(lane, i)) {
                    fences->items[place].when.end = mark->end;
                }
            }
        }
    map_free(&open);
}

static int compare_fences(const void *a, const void *b)
{
    const GpuFence *left = a;
    const GpuFence *right = b;
    return left->when.begin != right->when.begin ? COMPARE(left->when.begin, right->when.begin)
                                                 : COMPARE(left->when.end, right->when.end);
}

GpuFences find_gpu_fences(const Trace *trace, const Client *client)
{
    GpuFences fences = {0};
    if (pool_holds(trace->strings, HANDS_OVER, strlen(HANDS_OVER)))
        add_marked_fences(trace, client, &fences);
    for (size_t i = 0, count = fences.count ? 0 : client->gpu_fences.count; i < count; i++)
        VEC_PUSH(fences, trace->gpu_fences.items[client->gpu_fences.items[i]]);
    size_t kept = 0;
    VEC_EACH(const GpuFence, fence, fences)
        if (fence->when.end > fence->when.begin && !coverage_touches(&trace->lost, fence->when))
            fences.items[kept++] = *fence;
    fences.count = kept;
    VEC_SORT(fences, compare_fences);
    return fences;
}

const GpuFence *last_gpu_fence(const GpuFences *fences, Interval made)
{
    size_t before = VEC_COUNT_BELOW(*fences, made.end);
    return before && fences->items[before - 1].when.begin >= made.begin ? &fences->items[before - 1] : NULL;
}
