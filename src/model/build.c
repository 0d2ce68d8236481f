/* Adding entities to a trace. */
#include "gpugantt/model/trace.h"

#include <assert.h>
#include <inttypes.h>

typedef enum {
    ENTITY_BLOCK,
    ENTITY_TYPE,
    ENTITY_TIMELINE,
    ENTITY_CONTEXT,
    ENTITY_ANONYMOUS_CONTEXT,
    ENTITY_SUBMITTER,
} EntityKind;

void trace_init(Trace *trace, StringPool *strings)
{
    *trace = (Trace){.strings = strings,
                     .range = {TIME_LIMIT, -TIME_LIMIT},
                     .whole = {UNKNOWN, UNKNOWN},
                     .window = ALL_TIME,
                     .kernel_end = ALL_TIME.end};
}

void block_free(Block *block)
{
    VEC_FREE(block->slices);
    VEC_FREE(block->reach);
    VEC_FREE(block->busy);
    VEC_FREE(block->unseen);
}

void trace_free(Trace *trace)
{
    VEC_EACH(Block, block, trace->blocks)
        block_free(block);
    threads_free(&trace->threads);
    schedule_free(&trace->schedule);
    lanes_free(&trace->lanes);
    stages_free(&trace->stages);
    owners_free(&trace->owners);
    VEC_FREE(trace->drawing.reported);
    VEC_FREE(trace->drawing.gpu_fences);
    VEC_FREE(trace->drawing.buffers);
    map_free(&trace->drawing.drawers);
    platform_free(&trace->platform);
    compute_free(&trace->compute);
    samples_free(&trace->samples);
    VEC_FREE(trace->held_cpus);
    VEC_FREE(trace->memory_moves);
    metrics_free(&trace->metrics);
    VEC_EACH(Profile, profile, trace->profiles) {
        VEC_FREE(profile->checkpoints);
        VEC_FREE(profile->samples);
    }
    void *vectors[] = {trace->jobs.items,          trace->slices.items,          trace->fences.items,
                       trace->timelines.items,     trace->blocks.items,          trace->contexts.items,
                       (void *)trace->types.items, (void *)trace->sources.items, trace->profiles.items,
                       trace->origins.items,       trace->losses.items,          trace->lost.items,
                       trace->notes.items,         trace->files.items,           trace->event_counts.items,
                       trace->window_counts.items};
    for (size_t i = 0; i < COUNT_OF(vectors); i++)
        free(vectors[i]);
    free(trace->stored_execs);
    VEC_FREE(trace->fence_highs);
    VEC_FREE(trace->ready);
    VEC_FREE(trace->id_highs);
    VEC_FREE(trace->priorities);
    VEC_FREE(trace->common_submitters);
    VEC_FREE(trace->submitters);
    VEC_FREE(trace->frame_ends);
    map_free(&trace->non_rendering_types);
    VEC_FREE(trace->stray_ends);
    VEC_FREE(trace->unseen);
    map_free(&trace->many_fences);
    map_free(&trace->entities);
    trace_init(trace, trace->strings);
}

/* Finds the entity's index, or gives it `next` and says that it is new. */
static bool is_new(Trace *trace, uint64_t kind_and_scope, uint64_t key, size_t next, uint32_t *index)
{
    uint32_t *slot = map_slot(&trace->entities, kind_and_scope, key);
    bool fresh = *slot == NONE;
    if (fresh)
        *slot = (uint32_t)next;
    *index = *slot;
    return fresh;
}

uint8_t trace_source(Trace *trace, const char *name)
{
    for (size_t i = 0; i < trace->sources.count; i++)
        if (trace->sources.items[i] == name || strcmp(trace->sources.items[i], name) == 0)
            return (uint8_t)i;
    VEC_PUSH(trace->sources, name);
    return (uint8_t)(trace->sources.count - 1);
}

uint32_t trace_block(Trace *trace, const char *name)
{
    uint32_t index;
    if (is_new(trace, ENTITY_BLOCK, key_of_address(name), trace->blocks.count, &index))
        VEC_PUSH(trace->blocks, (Block){.name = name, .device = NONE});
    return index;
}

uint32_t trace_type(Trace *trace, const char *name)
{
    uint32_t index;
    if (is_new(trace, ENTITY_TYPE, key_of_address(name), trace->types.count, &index))
        VEC_PUSH(trace->types, name);
    return index;
}

uint32_t trace_timeline(Trace *trace, FenceKind kind, uint64_t id)
{
    uint32_t index;
    if (is_new(trace, key_of_pair(kind, ENTITY_TIMELINE), id, trace->timelines.count, &index))
        VEC_PUSH(trace->timelines, (FenceTimeline){id, kind});
    return index;
}

uint32_t trace_find_timeline(const Trace *trace, FenceKind kind, uint64_t id)
{
    return map_get(&trace->entities, key_of_pair(kind, ENTITY_TIMELINE), id);
}

uint32_t trace_context(Trace *trace, uint32_t scope, uint64_t id)
{
    uint32_t index;
    if (is_new(trace, key_of_pair(scope, ENTITY_CONTEXT), id, trace->contexts.count, &index))
        VEC_PUSH(trace->contexts, (Context){intern_format(trace->strings, "%" PRIu64, id), NONE});
    return index;
}

uint32_t trace_anonymous_context(Trace *trace, uint32_t scope, uint64_t key)
{
    uint32_t index;
    if (is_new(trace, key_of_pair(scope, ENTITY_ANONYMOUS_CONTEXT), key, trace->contexts.count, &index))
        VEC_PUSH(trace->contexts, (Context){intern_format(trace->strings, "%" PRIu32, index + 1), NONE});
    return index;
}

uint32_t trace_add_job(Trace *trace, uint8_t source)
{
    VEC_PUSH(trace->jobs, (Job){.enqueue = UNKNOWN,
                                .submit = UNKNOWN,
                                .begin = UNKNOWN,
                                .end = UNKNOWN,
                                .block = NONE,
                                .context = NONE,
                                .type = NONE,
                                .thread = NONE,
                                .first_slice = NONE,
                                .first_fence = NONE,
                                .source = source});
    return (uint32_t)trace->jobs.count - 1;
}

void trace_discard_job(Trace *trace, uint32_t job)
{
    trace->jobs.items[job].flags |= JOB_DISCARDED;
    trace->has_discarded_jobs = true;
}

void trace_add_slice(Trace *trace, uint32_t job, uint32_t block, Interval when)
{
    assert(job < trace->jobs.count && block < trace->blocks.count && known(when.begin));
    assert(trace->jobs.items[job].first_slice != SLICE_OF_JOB + job);
    trace->jobs.items[job].first_slice = (SliceId)trace->slices.count; /* until they are put in order */
    Slice slice = {when.begin, MAX(when.end, when.begin), job, block, NONE, !known(when.end)};
    VEC_PUSH(trace->slices, slice);
}

void trace_add_last_slice(Trace *trace, uint32_t job, Nanos begin)
{
    Job *entry = &trace->jobs.items[job];
    assert(entry->block < trace->blocks.count && known(begin) && begin <= entry->end);
    if (entry->first_slice != NONE) {
        trace_add_slice(trace, job, entry->block, (Interval){begin, entry->end});
        return;
    }
    entry->begin = begin;
    entry->first_slice = SLICE_OF_JOB + job;
    VEC_PUSH(trace->blocks.items[entry->block].slices, entry->first_slice);
}

static uint64_t fence_identity(uint64_t value, uint32_t timeline, FenceRole role)
{
    return key_of_pair(timeline << 1 | (role == FENCE_SIGNALS), value);
}

void trace_append_fence(Trace *trace, uint64_t value, uint32_t timeline, FenceRole role, uint32_t job,
                        uint32_t producer)
{
    enum { SEARCHED_IN_LINE = 16, TIMELINE_MASK = (1 << 30) - 1, ROLE_MASK = 3 };
    const uint64_t tail_key = UINT64_MAX; /* no fence's identity */
    assert(job < trace->jobs.count && timeline < trace->timelines.count);
    VEC_RESERVE(trace->fences, trace->fences.count + 1);
    uint64_t identity = fence_identity(value, timeline, role);
    uint32_t index = (uint32_t)trace->fences.count;
    uint32_t *link = &trace->jobs.items[job].first_fence;
    size_t searched = 0;
    for (; *link != NONE && searched < SEARCHED_IN_LINE; searched++) {
        Fence *other = &trace->fences.items[*link];
        if (fence_identity(other->value, other->timeline, other->role) == identity)
            return;
        link = &other->next;
    }
    if (searched == SEARCHED_IN_LINE) {
        uint32_t *twin = map_slot(&trace->many_fences, job, identity);
        if (*twin != NONE)
            return;
        *twin = index;
        uint32_t *tail = map_slot(&trace->many_fences, job, tail_key);
        link = *tail == NONE ? link : &trace->fences.items[*tail].next;
        *tail = index;
    }
    *link = index;
    if (value > UINT32_MAX) {
        VEC_COVER(trace->fence_highs, index);
        trace->fence_highs.items[index] = (uint32_t)(value >> 32);
    }
    trace->fences.items[trace->fences.count++] =
        (Fence){(uint32_t)value, timeline & TIMELINE_MASK, role & ROLE_MASK, job, producer, NONE};
}

void trace_add_unseen(Trace *trace, uint32_t block, Interval when)
{
    assert(block < trace->blocks.count && known(when.begin) && known(when.end));
    if (when.begin < when.end)
        VEC_PUSH(trace->unseen, (UnseenStretch){when, block});
}

void trace_add_stray_end(Trace *trace, Nanos time)
{
    VEC_PUSH(trace->stray_ends, time);
}

void trace_set_ready(Trace *trace, uint32_t job, Nanos time)
{
    assert(job < trace->jobs.count);
    while (trace->ready.count <= job)
        VEC_PUSH(trace->ready, UNKNOWN);
    trace->ready.items[job] = MAX(trace->ready.items[job], time);
}

void trace_set_driver_id(Trace *trace, uint32_t job, uint64_t id)
{
    trace->jobs.items[job].id_low = (uint32_t)id;
    trace->jobs.items[job].flags |= JOB_HAS_ID;
    if (id > UINT32_MAX || job < trace->id_highs.count) {
        VEC_COVER(trace->id_highs, job);
        trace->id_highs.items[job] = (uint32_t)(id >> 32);
    }
}

void trace_set_priority(Trace *trace, uint32_t job, int32_t priority)
{
    assert(job < trace->jobs.count);
    while (trace->priorities.count <= job)
        VEC_PUSH(trace->priorities, NO_PRIORITY);
    trace->priorities.items[job] = priority;
}

void trace_set_submitter(Trace *trace, uint32_t job, int32_t pid)
{
    uint32_t place;
    if (is_new(trace, ENTITY_SUBMITTER, (uint32_t)pid, trace->common_submitters.count, &place) &&
        place < UINT8_MAX)
        VEC_PUSH(trace->common_submitters, pid);
    if (place < UINT8_MAX)
        trace->jobs.items[job].submitter = (uint8_t)(place + 1);
    else
        VEC_PUSH(trace->submitters, (Keyed){job, (uint32_t)pid});
}

void trace_note(Trace *trace, NoteKind kind, const char *format, ...)
{
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&text, format, arguments);
    va_end(arguments);
    VEC_PUSH(trace->notes, (Note){kind, intern(trace->strings, text_string(&text), text.count)});
    VEC_FREE(text);
}

void trace_note_unread(Trace *trace, const char *file, uint64_t lines, uint64_t first_line)
{
    trace->unread_lines += lines;
    if (lines)
        trace_note(trace, NOTE_WARNING, "%s: %s line%s could not be read; the first is line %" PRIu64, file,
                   count_label(lines).text, plural(lines), first_line);
}
