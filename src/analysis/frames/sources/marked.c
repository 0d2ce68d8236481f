/* Frames from an application's own spans and markers. What counts is how they recur. */
#include "sources.h"

#include <assert.h>
#include <ctype.h>
#include <math.h>

/* The marks of one type in one lane. */
typedef struct {
    const Lane *lane;
    const char *type;
    IndexVec marks;
    Nanos time; /* that they cover */
    Cadence cadence;
    Fit fit;
    bool outruns_display;
    Nanos lead; /* of instants: from one to the last enqueue before the next */
} Candidate;

typedef VEC(Candidate) Candidates;

static void add_candidates(const Trace *trace, const Lane *lane, Candidates *candidates)
{
    Map places = {0}; /* a label, and its type -> candidate */
    Text type = {0};
    for (uint32_t i = 0; i < lane->marks.count; i++) {
        const Mark *mark = &lane->marks.items[i];
        uint32_t place = map_get(&places, key_of_address(mark->label), 0);
        if (place == NONE) {
            type.count = 0;
            span_pattern(&type, mark->label);
            const char *name = intern(trace->strings, text_string(&type), type.count);
            uint32_t *of_type = map_slot(&places, key_of_address(name), 1);
            if (*of_type == NONE) {
                *of_type = (uint32_t)candidates->count;
                VEC_PUSH(*candidates, (Candidate){.lane = lane, .type = name});
            }
            place = *of_type;
            if (name == mark->label) /* one with a number in it seldom comes again */
                map_put(&places, key_of_address(name), 0, place);
        }
        assert(place < candidates->count);
        VEC_PUSH(candidates->items[place].marks, i);
        candidates->items[place].time += mark->end - mark->begin;
    }
    VEC_FREE(type);
    map_free(&places);
}

static void take_times(const Candidate *candidate, Int64Vec *marks, Int64Vec *ends)
{
    marks->count = 0;
    VEC_EACH(const uint32_t, place, candidate->marks) {
        const Mark *mark = &candidate->lane->marks.items[*place];
        VEC_PUSH(*marks, mark->begin);
        if (ends && holds_spans(candidate->lane))
            VEC_PUSH(*ends, lane_is_unfinished(candidate->lane, *place) ? UNKNOWN : mark->end);
    }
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
static bool has_telling_name(const Candidate *candidate)
{
    static const char *const words[] = {"frame", "draw", "swap", "present", "render", "paint", "composite"};
    const char *method = candidate->type;
    for (const char *scope; (scope = strstr(method, "::"));)
        method = scope + 2;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (has_word(method, words[i]))
            return true;
    return false;
}

/* Audio and input recur too, so a client with no jobs must keep step with the display, or be about as fast as
 * one. */
static bool may_mark_frames(Candidate *candidate, const Client *client, const Displays *displays,
                            const Int64Vec *times)
{
    candidate->cadence = cadence_of(times);
    if (!is_frame_like(candidate->cadence))
        return false;
    candidate->fit = best_fit(displays, times);
    const Display *display = candidate->fit.display;
    candidate->outruns_display =
        display && candidate->cadence.period < scale(display->period, OUTRUNS_DISPLAY_PERCENT, 100);
    if (client->jobs.count)
        return true;
    return display ? candidate->fit.keeps_step
                   : candidate->cadence.period >= SHORTEST_UNCLOCKED_FRAME &&
                         candidate->cadence.period <= LONGEST_UNCLOCKED_FRAME;
}

/* Of the instants that come in every frame, the one just before its jobs is nearest to where it begins. */
static Nanos mean_lead(const Trace *trace, const Client *client, const Int64Vec *times)
{
    Nanos sum = 0;
    size_t started = 0;
    for (size_t i = 1; i < times->count; i++) {
        started = jobs_started_by(trace, &client->jobs, times->items[i] - 1, started);
        sum +=
            started
                ? MAX(job_start(&trace->jobs.items[client->jobs.items[started - 1]]) - times->items[i - 1], 0)
                : 0;
    }
    return sum / (Nanos)times->count;
}

static bool are_alike(size_t a, size_t b)
{
    return (uint64_t)MIN(a, b) * 100 >= (uint64_t)MAX(a, b) * ALIKE_PERCENT;
}

static bool is_main_thread(const Trace *trace, uint32_t thread)
{
    return thread != NONE && trace->threads.items[thread].pid == thread_process(trace, thread);
}

static bool is_better(const Trace *trace, const Candidate *a, const Candidate *b)
{
    if (a->outruns_display != b->outruns_display)
        return b->outruns_display;
    if (!are_alike(a->cadence.regular, b->cadence.regular))
        return a->cadence.regular > b->cadence.regular;
    if (holds_spans(a->lane) != holds_spans(b->lane))
        return holds_spans(a->lane);
    if (!holds_spans(a->lane) && fabs(a->fit.score - b->fit.score) > CLEARLY_BETTER_FIT)
        return a->fit.score > b->fit.score;
    if (a->lead != b->lead)
        return a->lead < b->lead;
    if (a->lane->depth != b->lane->depth)
        return a->lane->depth < b->lane->depth;
    if (is_main_thread(trace, a->lane->thread) != is_main_thread(trace, b->lane->thread))
        return is_main_thread(trace, a->lane->thread);
    return a->time != b->time ? a->time > b->time : a->cadence.regular > b->cadence.regular;
}

/* The longest span that another thread has in each frame, as a render thread has. */
static const Candidate *find_render_span(const Candidates *candidates, const Candidate *chosen)
{
    const Candidate *best = NULL;
    VEC_EACH(const Candidate, candidate, *candidates)
        if (candidate->lane->thread != chosen->lane->thread && candidate->lane->layer == LAYER_NESTED &&
            are_alike(candidate->marks.count, chosen->marks.count) && (!best || candidate->time > best->time))
            best = candidate;
    return best;
}

static FrameMarks frame_marks_from(const Candidate *chosen, const Candidate *render)
{
    FrameMarks found = {.evidence = holds_spans(chosen->lane) ? EVIDENCE_SPAN : EVIDENCE_MARKER,
                        .source = chosen->type,
                        .thread = chosen->lane->thread,
                        .render_thread = render ? render->lane->thread : NONE};
    take_times(chosen, &found.marks, &found.ends);
    if (render)
        take_times(render, &found.render_marks, &found.render_ends);
    return found;
}

bool add_marked(Search *search, const Client *client)
{
    const Trace *trace = search->trace;
    if (client->jobs.count == 0 && trace->drawing.shows_drawers &&
        map_get(&trace->drawing.drawers, (uint64_t)client->owner, 0) == NONE)
        return false;
    Candidates candidates = {0};
    VEC_EACH(const uint32_t, index, client->lanes) {
        const Lane *lane = &trace->lanes.items[*index];
        if (!lane->unit && lane->thread != NONE &&
            (lane->layer == LAYER_INSTANTS ||
             (lane->layer == LAYER_NESTED && lane->depth <= DEEPEST_FRAME_SPAN)))
            add_candidates(trace, lane, &candidates);
    }
    const Candidate *best = NULL;
    Int64Vec times = {0};
    /* Where every task is marked and no job vouches for a span, its name must. */
    bool goes_by_name = trace->drawing.marks_all_tasks && client->jobs.count == 0;
    VEC_EACH(Candidate, candidate, candidates) {
        if (goes_by_name && !has_telling_name(candidate))
            continue;
        take_times(candidate, &times, NULL);
        if (!may_mark_frames(candidate, client, &search->displays, &times))
            continue;
        candidate->lead = holds_spans(candidate->lane) ? 0 : mean_lead(trace, client, &times);
        best = !best || is_better(trace, candidate, best) ? candidate : best;
    }
    FrameMarks found = {0};
    if (best)
        found = frame_marks_from(best, holds_spans(best->lane) ? find_render_span(&candidates, best) : NULL);
    VEC_FREE(times);
    VEC_EACH(Candidate, candidate, candidates)
        VEC_FREE(candidate->marks);
    VEC_FREE(candidates);
    return add_client_series(search, client, found);
}
