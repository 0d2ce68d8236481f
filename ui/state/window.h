/* One finished Trace, and all that the screen derives from it. It is thrown away whole, and made again. */
#ifndef GPUGANTT_UI_STATE_WINDOW_H
#define GPUGANTT_UI_STATE_WINDOW_H

#include "choices.h"
#include "thread_list.h"
#include "ui/term/task.h"

#include "gpugantt/analysis/counter_peaks.h"
#include "gpugantt/analysis/frames.h"
#include "gpugantt/analysis/grouping.h"
#include "gpugantt/analysis/loads.h"
#include "gpugantt/analysis/result_rows.h"
#include "gpugantt/analysis/tracks.h"
#include "gpugantt/ui/ui.h"

/* All jobs in the order last asked for, from which a filter's matches need only be picked. */
typedef struct {
    IndexVec jobs;
    ColumnIndex column;
    bool descending;
} JobOrder;

/* The matches of one kind, by a grouping that the user chose. Zeroed, there are none. */
typedef struct {
    const char *fields; /* a stable key */
    ItemKind kind;
    Grouping grouping;
    IndexVec group_of; /* by row */
    IndexVec examples; /* a row of each group */
} ChosenGroups;

void chosen_groups_free(ChosenGroups *groups);

/* What long work may use. Work that is abandoned takes it along, so nobody keeps a pointer into it. */
typedef struct {
    Analysis *analysis, *baseline; /* the second may be NULL */
    Pattern *marker;               /* which both borrow */
    /* What the filters and the range let through. Zeroed until a kind is first listed; jobs always are. */
    Selection matches[LISTED_KINDS], old_matches[LISTED_KINDS];
    JobOrder job_order;
    ChosenGroups groups; /* once asked for */
} Workspace;

typedef struct {
    uint64_t filled; /* a bit for each column that some row fills */
    bool is_known;
} ColumnUse;

typedef struct {
    const Recording *recording;
    const LoadOptions *load; /* that it was read with */
    const Trace *trace;
    Nanos origin; /* what shown and typed times count from */
    bool is_part; /* of a longer trace */
    bool is_head; /* whose rest is still being loaded, so that it gives no verdicts */
    Interval own; /* its span without the margins, which are its neighbours' */

    Workspace *workspace;
    Loads loads;                /* the contexts', of the matching jobs, once asked for */
    JobClasses job_classes;     /* which the workspace borrows */
    FrameChoices frame_choices; /* that the workspace has */
    Frames *frames; /* shared with the workspace; NULL until they are found, when they are also matched */
    bool frames_were_sought;
    Int64Vec late_frames;            /* their indexes, in order */
    Tracks tracks[2];                /* by block, and once asked for, by context */
    Bytes inks;                      /* by context + 1 */
    VEC(CounterPeaks) counter_peaks; /* by lane, once asked for */
    SqlResult *result;               /* shared with the workspace; NULL until a query has run here */
    size_t own_rows[LISTED_KINDS];   /* without those in the margins; once the kind has been listed */
    ColumnUse columns[LISTED_KINDS];
    Map marked; /* (kind, index) */
    size_t findings;

    bool has_spans, has_switches, has_counters;
    const Schedule *schedule; /* the trace's */
    Roles roles;
    ThreadList thread_list;
} Window;

void window_open(Window *window, const Inputs *inputs, Choices *choices);
void window_close(Window *window);
const Tracks *window_tracks(Window *window, bool by_context);
const CounterPeaks *window_counter_peaks(Window *window, uint32_t lane);
void window_take_result(Window *window, SqlResult *result);                    /* takes it over */
void window_take_frames(Window *window, Frames *frames, FrameChoices choices); /* takes them over */
const Frames *window_frames(const Window *window); /* empty until they are found */
/* With NULL for the frames, it finds its own when they are needed. False for a bad marker. */
bool workspace_use_frames(Workspace *workspace, Frames *frames, FrameChoices choices, Error *error);
const Loads *window_loads(Window *window);
void window_take_jobs(Window *window);                     /* after the matching jobs have changed */
bool window_has_rows(const Window *window, ItemKind kind); /* without reading or building them */
bool window_shows_profile(const Window *window);
Interval window_from_start(const Trace *trace); /* as --window gives it */
const RowSchema *schema_of(ItemKind kind);      /* a result's has no columns: see rows_in() */

static inline Rows rows_in(Analysis *analysis, ItemKind kind)
{
    return kind == ITEM_RESULT ? result_rows(analysis) : (Rows){schema_of(kind), analysis};
}

static inline Rows window_rows(const Window *window, ItemKind kind)
{
    return rows_in(window->workspace->analysis, kind);
}

typedef struct {
    const char *doing;
    void (*run)(Workspace *workspace, void *work); /* reads nothing else of the screen's but the Trace */
    void (*discard)(void *work);                   /* frees it */
} WorkType;

/* Does long work on the workspace. False when it was stopped, after which `work` is not the caller's. */
bool window_work(Window *window, Tasks *tasks, const WorkType *type, void *work);

#endif
