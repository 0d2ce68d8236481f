#include "candidates.h"

#include <assert.h>
#include <ctype.h>

const char *type_of_label(StringPool *strings, const char *label, Text *scratch)
{
    scratch->count = 0;
    span_pattern(scratch, label);
    return intern(strings, text_string(scratch), scratch->count);
}

static Candidate *candidate_at(Candidates *candidates, uint32_t *place, const Lane *lane, const char *type)
{
    if (*place == NONE) {
        *place = (uint32_t)candidates->count;
        VEC_PUSH(*candidates, (Candidate){.lane = lane, .type = type});
    }
    assert(*place < candidates->count);
    Candidate *candidate = &candidates->items[*place];
    candidate->lane = lane->depth < candidate->lane->depth ? lane : candidate->lane;
    return candidate;
}

/* `places` leads from a type, with a thread and a layer, to its candidate. */
static void add_lane(const Trace *trace, uint32_t index, Map *places, Candidates *candidates)
{
    const Lane *lane = &trace->lanes.items[index];
    uint64_t whose = key_of_pair(lane->thread, lane->layer);
    Text scratch = {0};
    for (uint32_t i = 0; i < lane->marks.count; i++) {
        const char *label = lane->marks.items[i].label;
        const char *type = map_get(places, key_of_address(label), whose) != NONE
                               ? label
                               : type_of_label(trace->strings, label, &scratch);
        Candidate *candidate =
            candidate_at(candidates, map_slot(places, key_of_address(type), whose), lane, type);
        VEC_PUSH(candidate->places, (MarkPlace){index, i});
    }
    VEC_FREE(scratch);
}

/* A new thread may take the drawing over, and a pool may take it in turns. */
static void add_shared_types(Candidates *candidates)
{
    Map firsts = {0};
    Map places = {0};
    for (uint32_t i = 0, count = (uint32_t)candidates->count; i < count; i++) {
        Candidate own = candidates->items[i];
        uint32_t *first = map_slot(&firsts, key_of_address(own.type), own.lane->layer);
        *first = MIN(*first, i);
        if (*first == i)
            continue;
        Candidate earliest = candidates->items[*first];
        Candidate *shared = candidate_at(candidates, map_slot(&places, *first, 0), earliest.lane, own.type);
        for (size_t k = 0; !shared->has_threads && k < earliest.places.count; k++)
            VEC_PUSH(shared->places, earliest.places.items[k]);
        VEC_EACH(const MarkPlace, place, own.places)
            VEC_PUSH(shared->places, *place);
        shared->has_threads = true;
    }
    map_free(&firsts);
    map_free(&places);
}

static int compare_spans(const void *a, const void *b)
{
    const MarkedSpan *left = a;
    const MarkedSpan *right = b;
    return left->when.begin != right->when.begin ? COMPARE(left->when.begin, right->when.begin)
                                                 : COMPARE(right->when.end, left->when.end);
}

void keep_outermost(MarkedSpans *spans)
{
    bool is_in_order = true;
    for (size_t i = 1; i < spans->count && is_in_order; i++)
        is_in_order = spans->items[i - 1].when.begin < spans->items[i].when.begin;
    if (!is_in_order)
        VEC_SORT(*spans, compare_spans);
    size_t kept = 0;
    VEC_EACH(const MarkedSpan, span, *spans) {
        const MarkedSpan *last = kept ? &spans->items[kept - 1] : NULL;
        if (!last || last->is_unfinished || span->thread != last->thread || span->when.end > last->when.end)
            spans->items[kept++] = *span;
    }
    spans->count = kept;
}

MarkedSpan span_of_lane(const Lane *lane, size_t place)
{
    const Mark *mark = &lane->marks.items[place];
    return (MarkedSpan){{mark->begin, holds_spans(lane) ? mark->end : mark->begin},
                        lane->thread,
                        holds_spans(lane) && lane_is_unfinished(lane, place)};
}

void take_spans(const Trace *trace, const Candidate *candidate, const char *label, MarkedSpans *spans)
{
    spans->count = 0;
    VEC_RESERVE(*spans, candidate->places.count);
    VEC_EACH(const MarkPlace, place, candidate->places) {
        const Lane *lane = &trace->lanes.items[place->lane];
        if (!label || lane->marks.items[place->mark].label == label)
            VEC_PUSH(*spans, span_of_lane(lane, place->mark));
    }
    keep_outermost(spans);
}

/* One of a name's words, whether capitals or other signs part them: "eglSwapBuffers" has "swap". */
static bool has_word(const char *name, const char *word)
{
    for (const char *at = name; (at = strcasestr(at, word)); at++) {
        const char *after = at + strlen(word);
        after += *after == 's';
        bool starts = at == name || isupper((uint8_t)*at) || !isalpha((uint8_t)at[-1]);
        if (starts && !islower((uint8_t)*after))
            return true;
    }
    return false;
}

/* A class says nothing of its method: RenderWidgetHostImpl::ForwardTouchEvent draws no frame. */
bool is_telling(const char *method)
{
    static const char *const words[] = {"frame", "draw", "swap", "present", "render", "paint", "composite"};
    for (const char *scope; (scope = strstr(method, "::"));)
        method = scope + 2;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (has_word(method, words[i]))
            return true;
    return false;
}

static const Job *job_at(const Trace *trace, const Client *client, size_t place)
{
    return &trace->jobs.items[client->jobs.items[place]];
}

/* How many bursts of jobs come from `first` until `end`, up to a few. */
static size_t count_bursts(const Trace *trace, const Client *client, size_t first, size_t end)
{
    size_t bursts = 0;
    for (size_t i = first; i < end && bursts < LEAST_FRAMES; i++)
        bursts +=
            i == first || job_start(job_at(trace, client, i)) - job_start(job_at(trace, client, i - 1)) >=
                              SHORTEST_UNCLOCKED_FRAME;
    return bursts;
}

static void relate_to_jobs(const Trace *trace, const Client *client, const MarkedSpans *spans,
                           Candidate *candidate)
{
    size_t own = 0;
    size_t held = 0;
    size_t coarse = 0;
    size_t first = jobs_started_by(trace, &client->jobs, spans->items[0].when.begin - 1, 0);
    for (size_t i = 0; i < spans->count; i++) {
        const MarkedSpan *span = &spans->items[i];
        size_t end = i + 1 < spans->count
                         ? jobs_started_by(trace, &client->jobs, span[1].when.begin - 1, first)
                         : client->jobs.count;
        if (first == end)
            continue;
        const Job *last = job_at(trace, client, end - 1);
        bool is_own = thread_of_job(trace, last) == span->thread;
        candidate->productive++;
        own += is_own;
        held += is_own && job_start(job_at(trace, client, first)) <= span->when.end;
        if (job_start(last) > span->when.end && end - first >= LEAST_FRAMES)
            coarse +=
                count_bursts(trace, client, jobs_started_by(trace, &client->jobs, span->when.end, first),
                             end) == LEAST_FRAMES;
        candidate->lead +=
            holds_spans(candidate->lane) || i + 1 == spans->count ? 0 : job_start(last) - span->when.begin;
        first = end;
    }
    candidate->lead /= (Nanos)MAX(spans->count, 1);
    candidate->submits = 2 * own > candidate->productive;
    candidate->holds_jobs = 2 * held > candidate->productive;
    candidate->is_coarse = 2 * coarse > candidate->productive;
}

/* Threads that have a type at the same time are at different work, or at parts of one frame. */
static void measure(const Search *search, const Client *client, Candidate *candidate, FrameMarks *scratch)
{
    take_spans(search->trace, candidate, NULL, &scratch->spans);
    size_t overlaps = 0;
    Nanos time = 0;
    VEC_EACH(const MarkedSpan, span, scratch->spans) {
        overlaps += span > scratch->spans.items && span->when.begin < span[-1].when.end;
        time += interval_length(span->when);
    }
    if (scratch->spans.count < LEAST_PEERS ||
        (candidate->has_threads && 2 * overlaps >= scratch->spans.count - 1))
        return;
    take_marks_of_spans(scratch);
    candidate->count = scratch->spans.count;
    candidate->time = time;
    candidate->cadence = cadence_of(&scratch->marks);
    candidate->fit = best_fit(&search->displays, &scratch->marks);
    candidate->has_telling_name = is_telling(candidate->type);
    if (client->jobs.count)
        relate_to_jobs(search->trace, client, &scratch->spans, candidate);
}

Candidates find_candidates(const Search *search, const Client *client)
{
    Candidates candidates = {0};
    Map places = {0};
    VEC_EACH(const uint32_t, index, client->lanes)
        if (!search->trace->lanes.items[*index].unit && search->trace->lanes.items[*index].thread != NONE)
            add_lane(search->trace, *index, &places, &candidates);
    map_free(&places);
    add_shared_types(&candidates);
    FrameMarks scratch = {0};
    VEC_EACH(Candidate, candidate, candidates)
        measure(search, client, candidate, &scratch);
    frame_marks_free(&scratch);
    return candidates;
}

void candidates_free(Candidates *candidates)
{
    VEC_EACH(Candidate, candidate, *candidates)
        VEC_FREE(candidate->places);
    VEC_FREE(*candidates);
}

/* One thread may paint several outputs, in spans whose names differ only in numbers. */
IndexVec jobs_of_spans(const Trace *trace, const Client *client, const FrameMarks *found)
{
    IndexVec jobs = {0};
    Text scratch = {0};
    VEC_EACH(const uint32_t, index, client->jobs) {
        const Job *job = &trace->jobs.items[*index];
        bool is_anothers = false;
        const Lane *lane;
        for (uint32_t depth = 0;
             job->thread != NONE && (lane = thread_marker_lane(trace, job->thread, depth)) != NULL; depth++) {
            uint32_t place = holds_spans(lane) ? lane_mark_at(lane, job_start(job)) : NONE;
            const Mark *mark = place == NONE ? NULL : &lane->marks.items[place];
            size_t begun = mark ? VEC_COUNT_BELOW(found->spans, mark->begin + 1) : 0;
            is_anothers |= mark && (!begun || found->spans.items[begun - 1].when.end < mark->end) &&
                           type_of_label(trace->strings, mark->label, &scratch) == found->source;
        }
        if (!is_anothers)
            VEC_PUSH(jobs, *index);
    }
    VEC_FREE(scratch);
    return jobs;
}
