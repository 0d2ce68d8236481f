/* What all panes share: the user's choices, the window that they are applied to, and the one selection. */
#ifndef GPUGANTT_UI_STATE_VIEW_H
#define GPUGANTT_UI_STATE_VIEW_H

#include "items.h"
#include "ui/term/draw.h"
#include "ui/term/keys.h"

typedef struct {
    PaneId focus, lower;
    bool maximised, has_plot;
    Action report; /* the action that opens what PANE_REPORT shows; ACTION_OPEN for the selection's details */
    bool events_of_selection;
} Arrangement;

/* Each counts the changes to something, so that a pane can tell whether what it derived still holds. */
typedef struct {
    uint64_t selection, jumps;
    uint64_t matches; /* a filter, the range, the marker, the grouping, or which kind is listed */
    uint64_t bucket, columns;
    uint64_t lanes;    /* which there are */
    uint64_t openings; /* of the lower pane */
} Stamps;

typedef struct {
    Choices choices;
    Window window;
    Tasks tasks;
    Stamps stamps;

    Item selected;          /* what `choices.selected` is in this window */
    bool is_on_heading;     /* the table's cursor is, in place of a row */
    uint32_t heading_group; /* may be NONE */
    Text sentence;
    Map culprits;            /* jobs that held the selected one up, or are on the selected frame's path */
    Explanation explanation; /* of the selected frame */

    Arrangement arrangement;
    ScreenLayout layout;
    bool awaits_frames; /* to open on the worst, once they are found */
    bool is_settled;    /* the window's first screen is up, and slower things may be worked out */
    bool is_fleeting;   /* the window is replaced several times a second, and must not look shuffled */
    Text message;       /* until the next key */
    bool message_is_error;
} View;

void say(View *view, const char *format, ...) PRINTF_LIKE(2, 3);
void say_error(View *view, const char *format, ...) PRINTF_LIKE(2, 3);

void say_failure(View *view, const Error *error); /* nothing for work that was stopped */

uint32_t view_job(const View *view); /* NONE unless the selection is a job */
const Part *
part_in_hand(const View *view); /* of the selected frame: the one walked to, else to blame; or NULL */
const Step *step_in_hand(const View *view); /* that part's */
uint32_t job_in_hand(const View *view);     /* the selected job, or that step's; else NONE */

static inline bool step_is_on_thread(const Step *step)
{
    return step->type->place == PLACE_THREAD;
}

void view_select(View *view, Item item);
void view_jump(View *view, Item item);   /* selects it, and remembers the way back */
void view_refresh_selection(View *view); /* after the frames or the range have changed */
void view_go_to(View *view, Target target);
void view_go_to_time(View *view, Nanos time);

bool is_marked(const View *view, Item item);
void view_mark(View *view, Item item, bool marked); /* nothing for a kind that has no table */
void view_clear_marks(View *view);
void view_find_marks(View *view); /* in a new window */

void view_open(View *view, PaneId lower);
void view_open_report(View *view, Action report);
void view_go_home(View *view); /* to the lower pane that the window has most to show in */
bool view_can_close(const View *view);
bool view_close(View *view); /* false when there is nothing to close */

/* To end a statement that the rest of the trace may change. */
static inline const char *so_far(const View *view)
{
    return view->window.is_head ? " so far" : "";
}

static inline Ink ink_of_context(const View *view, uint32_t context)
{
    return (Ink)view->window.inks.items[context + 1];
}

static inline const Selection *view_matches(const View *view, ItemKind kind)
{
    return &view->window.workspace->matches[kind];
}

static inline Rows listed_rows(const View *view)
{
    return window_rows(&view->window, view->choices.listed);
}

static inline ColumnIndex listed_measure(const View *view) /* NONE where the rows have no numbers */
{
    return view->choices.measures[view->choices.listed];
}

/* NONE when the selection is not of the kind that the table lists. */
static inline uint32_t selected_row(const View *view)
{
    return view->selected.kind == view->choices.listed ? view->selected.index : NONE;
}

#endif
