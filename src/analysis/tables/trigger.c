#include "gpugantt/analysis/trigger.h"

#include "gpugantt/analysis/frame_rows.h"

#include <stdio.h>

/* What is near the end of a trace may still change, and what follows a stall is part of its story. */
#define AFTERMATH (100 * MILLISECOND)
/* Frames enough to tell what is usual. Those within the edge may have been cut by the trace's start. */
#define CONTEXT (250 * MILLISECOND)
#define EDGE (100 * MILLISECOND)
/* Matches that follow each other this closely are one catch, for so long. */
#define BURST_GAP (75 * MILLISECOND)
#define LONGEST_BURST (500 * MILLISECOND)

/* What has not ended after this is caught as it is. Anything shorter is better explained once it is over. */
#define HANG (1500 * MILLISECOND)

typedef struct {
    char name[64];
    Nanos last_end;     /* of its frames */
    Nanos checked_from; /* the `last_end` after which it was last searched for a hang */
} SeenSeries;

struct Trigger {
    const RowSchema *kind;
    Text text;
    Filter *of_jobs;
    Pattern *series;
    Nanos done_until; /* what ends by then was caught, or let go */
    Nanos seen_until, needs_from, unwatched;
    Nanos hang;    /* how long one is */
    Nanos hung_at; /* when the last that was caught was last seen to go on */
    VEC(SeenSeries) seen;
};

Trigger *trigger_new(const char *text, Pattern *series, Nanos keep, Error *error)
{
    size_t first_word = strcspn(text, " ");
    bool says_late = str_is((StrView){text, first_word}, "late");
    Trigger *trigger = allocate(1, sizeof *trigger);
    trigger->series = series;
    trigger->hang = MIN(HANG, keep / 3);
    text_format(&trigger->text, "%s%s", says_late ? text + first_word : text, says_late ? " late=1" : "");
    if (!frame_filter_is_valid(text_string(&trigger->text), error)) {
        error->column += says_late ? first_word : 0;
        trigger_free(trigger);
        return NULL;
    }
    trigger->of_jobs = filter_compile(&job_kind, text_string(&trigger->text), error);
    if (trigger->of_jobs)
        filter_use_bounds(trigger->of_jobs);
    trigger->kind = trigger->of_jobs ? &job_kind : &frame_kind;
    return trigger;
}

void trigger_free(Trigger *trigger)
{
    if (!trigger)
        return;
    filter_free(trigger->of_jobs);
    VEC_FREE(trigger->text);
    VEC_FREE(trigger->seen);
    free(trigger);
}

const RowSchema *trigger_kind(const Trigger *trigger)
{
    return trigger->kind;
}

void trigger_arm(Trigger *trigger, Nanos from)
{
    trigger->done_until = trigger->seen_until = from;
    trigger->hung_at = UNKNOWN;
    trigger->needs_from = from - CONTEXT;
}

Nanos trigger_needs_from(const Trigger *trigger)
{
    return trigger->needs_from;
}

Nanos trigger_take_unwatched(Trigger *trigger)
{
    Nanos unwatched = trigger->unwatched;
    trigger->unwatched = 0;
    return unwatched;
}

static Nanos settled_until(Watched watched)
{
    return watched.is_last ? TIME_LIMIT : watched.stretch.end - AFTERMATH;
}

static bool is_unfinished(const Trigger *trigger, Analysis *analysis, uint32_t row)
{
    return trigger->of_jobs ? unfinished_job(analysis, row) != NULL
                            : analysis_frames(analysis)->frames.items[row].is_open;
}

/* A hang is caught once: not again while it lasts, nor when it ends, nor for each job that queues behind it.
 */
static void add_hangs(Trigger *trigger, Watched watched, const KeyedVec *unfinished, KeyedVec *matches)
{
    Nanos now = watched.stretch.end;
    if (unfinished->count && unfinished->items[0].key < trigger->hung_at) {
        trigger->hung_at = now;
        return;
    }
    VEC_EACH(const Keyed, entry, *unfinished)
        if (now - entry->key >= (watched.is_last ? AFTERMATH : trigger->hang))
            VEC_PUSH(*matches, (Keyed){now, entry->index});
}

static bool was_caught_hanging(const Trigger *trigger, Interval when)
{
    return when.begin < trigger->hung_at && when.end > trigger->hung_at - AFTERMATH &&
           (trigger->of_jobs || interval_length(when) >= trigger->hang);
}

/* Those that are news, keyed by their ends and in that order. */
static bool find_matches(Trigger *trigger, Watched watched, KeyedVec *matches, Error *error)
{
    Analysis *analysis = watched.analysis;
    Selection chosen = {0};
    bool selected = trigger->of_jobs
                        ? select_rows(job_rows(analysis), trigger->of_jobs, ALL_TIME, &chosen, error)
                        : select_frames(analysis, text_string(&trigger->text), trigger->series, ALL_TIME,
                                        &chosen, error) &&
                              pattern_check(trigger->series, error);
    Nanos after = MAX(trigger->done_until, MIN(trigger->seen_until, watched.stretch.begin + EDGE));
    KeyedVec unfinished = {0}; /* by begin */
    VEC_EACH(const uint32_t, row, chosen.chosen) {
        Interval when = trigger->kind->when(analysis, *row);
        if (is_unfinished(trigger, analysis, *row))
            VEC_PUSH(unfinished, (Keyed){when.begin, *row});
        else if (when.end > after && when.end <= settled_until(watched) && !was_caught_hanging(trigger, when))
            VEC_PUSH(*matches, (Keyed){when.end, *row});
    }
    selection_free(&chosen);
    sort_keyed(matches->items, matches->count);
    sort_keyed(unfinished.items, unfinished.count);
    /* What has ended goes first, so a catch is of the one kind or of the other. */
    if (matches->count == 0 && trigger->done_until < watched.stretch.end)
        add_hangs(trigger, watched, &unfinished, matches);
    VEC_FREE(unfinished);
    return selected;
}

static SeenSeries *seen_series(Trigger *trigger, const char *name)
{
    SeenSeries fresh = {.last_end = UNKNOWN, .checked_from = UNKNOWN};
    snprintf(fresh.name, sizeof fresh.name, "%s", name);
    VEC_EACH(SeenSeries, seen, trigger->seen)
        if (strcmp(seen->name, fresh.name) == 0)
            return seen;
    VEC_PUSH(trigger->seen, fresh);
    return &VEC_LAST(trigger->seen);
}

/* A stall that is longer than a trace shows in none. The series then comes back with no frame that was seen.
 */
static void reach_over_stalls(Trigger *trigger, Watched watched)
{
    enum { MOST_SEEN = 256 };
    const Frames *frames = analysis_frames(watched.analysis);
    VEC_EACH(const FrameSeries, series, frames->series) {
        if (series->count == 0 || series->is_minor)
            continue;
        SeenSeries *seen = seen_series(trigger, series->name);
        if (known(seen->last_end) && seen->last_end < watched.stretch.begin + EDGE)
            trigger->needs_from = MIN(trigger->needs_from, seen->last_end - CONTEXT);
        const Frame *last = &frames->frames.items[series->first + series->count - 1];
        seen->last_end = MAX(seen->last_end, last->is_open ? last->floor : last->when.end);
        if (last->is_open && last->when.begin >= trigger->hung_at)
            trigger->needs_from = MIN(trigger->needs_from, last->floor - CONTEXT);
    }
    /* One that has gone quiet is looked at once more, to tell a freeze from a pause. */
    VEC_EACH(SeenSeries, seen, trigger->seen)
        if (seen->checked_from != seen->last_end &&
            watched.stretch.end - seen->last_end > trigger->hang / 2) {
            seen->checked_from = seen->last_end;
            trigger->needs_from = MIN(trigger->needs_from, seen->last_end - CONTEXT);
        }
    while (trigger->seen.count > MOST_SEEN) {
        SeenSeries *oldest = trigger->seen.items;
        VEC_EACH(SeenSeries, seen, trigger->seen)
            oldest = seen->last_end < oldest->last_end ? seen : oldest;
        *oldest = trigger->seen.items[--trigger->seen.count];
    }
}

static void move_on(Trigger *trigger, Watched watched)
{
    trigger->unwatched += MAX(watched.stretch.begin - trigger->seen_until, 0);
    trigger->seen_until = MAX(trigger->seen_until, watched.stretch.end - AFTERMATH);
    trigger->needs_from = trigger->seen_until - CONTEXT;
    if (!trigger->of_jobs) {
        reach_over_stalls(trigger, watched);
        return;
    }
    const Trace *trace = watched.analysis->trace;
    for (uint32_t i = 0; i < trace->jobs.count; i++) {
        Interval life = job_life(&trace->jobs.items[i]);
        if (life.end > trigger->seen_until || unfinished_job(watched.analysis, i))
            trigger->needs_from = MIN(trigger->needs_from, life.begin - EDGE);
    }
}

/* How many of the matches make the first catch; 0 while more may join it. */
static size_t burst_size(const KeyedVec *matches, Watched watched)
{
    Nanos open_until = ALL_TIME.end;
    size_t size = 0;
    for (; size < matches->count && matches->items[size].key <= open_until; size++)
        open_until = MIN(matches->items[size].key + BURST_GAP, matches->items[0].key + LONGEST_BURST);
    return open_until <= settled_until(watched) ? size : 0;
}

/* An application's late frame says more than the display's that comes with it. */
static uint32_t most_telling(const Trigger *trigger, Analysis *analysis, const Keyed *burst, size_t size)
{
    const Frame *frames = trigger->of_jobs ? NULL : analysis_frames(analysis)->frames.items;
    uint32_t row = burst[0].index;
    for (size_t i = 1; frames && i < size; i++)
        row = frames[burst[i].index].series < frames[row].series ? burst[i].index : row;
    return row;
}

/* `caught` is NULL for a suspicion, which settles nothing. */
static TriggerResult examine(Trigger *trigger, Watched watched, Catch *caught, Error *error)
{
    KeyedVec matches = {0};
    if (!find_matches(trigger, watched, &matches, error)) {
        VEC_FREE(matches);
        return TRIGGER_FAILED;
    }
    bool hangs = matches.count && is_unfinished(trigger, watched.analysis, matches.items[0].index);
    size_t size = hangs ? matches.count : burst_size(&matches, watched);
    if (size == 0)
        move_on(trigger, watched);
    if (size && caught) {
        *caught = (Catch){most_telling(trigger, watched.analysis, matches.items, size), hangs ? 0 : size - 1};
        *(hangs ? &trigger->hung_at : &trigger->done_until) = matches.items[size - 1].key;
    } else if (size == 0 && matches.count) {
        Nanos begin = trigger->kind->when(watched.analysis, matches.items[0].index).begin;
        trigger->needs_from = MIN(trigger->needs_from, begin - CONTEXT);
    } else if (caught) {
        trigger->done_until = MAX(trigger->done_until, trigger->seen_until);
    }
    VEC_FREE(matches);
    return size ? TRIGGER_FIRED : TRIGGER_QUIET;
}

TriggerResult trigger_suspect(Trigger *trigger, Watched watched, Error *error)
{
    return examine(trigger, watched, NULL, error);
}

TriggerResult trigger_catch(Trigger *trigger, Watched watched, Catch *caught, Error *error)
{
    return examine(trigger, watched, caught, error);
}
