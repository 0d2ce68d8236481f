/* Keys name actions. Views see only the action, and the help is made from the same table. */
#ifndef GPUGANTT_UI_TERM_KEYS_H
#define GPUGANTT_UI_TERM_KEYS_H

#include "gpugantt/report/document.h"

typedef enum {
    ACTION_NONE,
    ACTION_UP,
    ACTION_DOWN,
    ACTION_PAGE_UP,
    ACTION_PAGE_DOWN,
    ACTION_HALF_UP,
    ACTION_HALF_DOWN,
    ACTION_FIRST,
    ACTION_LAST,
    ACTION_OPEN,
    ACTION_NEXT_PANE,
    ACTION_PREVIOUS_PANE,
    ACTION_MAXIMISE,
    ACTION_RESIZE_TIMELINE,
    ACTION_RESIZE_SIDE,
    ACTION_ZOOM_IN,
    ACTION_ZOOM_OUT,
    ACTION_PAN_LEFT,
    ACTION_PAN_RIGHT,
    ACTION_FIT,
    ACTION_FIT_ALL,
    ACTION_PREVIOUS_JOB,
    ACTION_NEXT_JOB,
    ACTION_LANES,
    ACTION_HIDE_LANE,
    ACTION_SHOW_LANES,
    ACTION_PIN_LANE,
    ACTION_RULER,
    ACTION_PREVIOUS_WINDOW,
    ACTION_NEXT_WINDOW,
    ACTION_FREEZE,
    ACTION_SLOWEST,
    ACTION_STEP_PATH,
    ACTION_PRODUCER,
    ACTION_CONSUMER,
    ACTION_GO_BACK,
    ACTION_PREVIOUS_LATE,
    ACTION_NEXT_LATE,
    ACTION_JOB_EVENTS,
    ACTION_FINDINGS,
    ACTION_SUMMARY,
    ACTION_OUTLIERS,
    ACTION_DELAYS,
    ACTION_GAPS,
    ACTION_FRAMES,
    ACTION_EVENTS,
    ACTION_DIFF,
    ACTION_FLAMES,
    ACTION_NEXT_TABLE,
    ACTION_SORT_PREVIOUS,
    ACTION_SORT_NEXT,
    ACTION_SORT_REVERSE,
    ACTION_FLAT,
    ACTION_COLLAPSE,
    ACTION_GROUP,
    ACTION_COLUMNS,
    ACTION_QUERY,
    ACTION_MEASURE,
    ACTION_PICK_MEASURE,
    ACTION_WIDEN,
    ACTION_OVERLAY,
    ACTION_PLOT,
    ACTION_LOGARITHMIC,
    ACTION_PERCENTILES,
    ACTION_FILTER,
    ACTION_NEXT_MATCH,
    ACTION_PREVIOUS_MATCH,
    ACTION_MARK,
    ACTION_RANGE,
    ACTION_EXPORT,
    ACTION_COPY,
    ACTION_COPY_ALL,
    ACTION_COMMAND,
    ACTION_RELOAD,
    ACTION_MOUSE,
    ACTION_REPAINT,
    ACTION_SUSPEND,
    ACTION_MENU,
    ACTION_HELP,
    ACTION_CANCEL,
    ACTION_BACK,
    ACTION_QUIT,
    ACTION_COUNT,
} Action;

/* A key is a character, or a curses key code moved above them all. */
#define FUNCTION_KEY(code) (0x110000 + (code))
#define CONTROL(letter) ((letter)&0x1f)
enum { ESCAPE_KEY = 0x1b, DELETE_KEY = 0x7f };

enum { MOST_IN_GROUP = 14 };

/* The keys for one task. Every action is in one group. */
typedef struct {
    const char *title, *label; /* in the help, and in the menu */
    Action actions[MOST_IN_GROUP];
} KeyGroup;

extern const KeyGroup key_groups[]; /* the most useful first; a NULL title ends it */

Action action_of_key(int key);
void add_first_key(Text *out, Action action);
void report_keys(Document *document);

#endif
