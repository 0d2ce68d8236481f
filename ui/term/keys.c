#include "keys.h"

#include "draw.h"

#define F(code) FUNCTION_KEY(KEY_##code)
#define FN(number) FUNCTION_KEY(KEY_F(number))

enum { MOST_KEYS = 3 };

static const struct {
    int keys[MOST_KEYS];
    const char *purpose; /* fits a line of the help at 80 columns */
} bindings[ACTION_COUNT] = {
    [ACTION_UP] = {{'k', F(UP)}, "up"},
    [ACTION_DOWN] = {{'j', F(DOWN)}, "down"},
    [ACTION_PAGE_UP] = {{'b', F(PPAGE)}, "page up"},
    [ACTION_PAGE_DOWN] = {{' ', F(NPAGE)}, "page down"},
    [ACTION_HALF_UP] = {{CONTROL('U')}, "half a page up"},
    [ACTION_HALF_DOWN] = {{CONTROL('D')}, "half a page down"},
    [ACTION_FIRST] = {{'g', F(HOME)}, "first row"},
    [ACTION_LAST] = {{'G', F(END)}, "last row"},
    [ACTION_OPEN] = {{'\n', '\r', F(ENTER)}, "explain the selection; or fold a group, or follow a link"},
    [ACTION_NEXT_PANE] = {{'\t'}, "next pane"},
    [ACTION_PREVIOUS_PANE] = {{F(BTAB)}, "previous pane"},
    [ACTION_MAXIMISE] = {{'z'}, "maximise or restore the pane"},
    [ACTION_RESIZE_TIMELINE] = {{'_'}, "cycle the timeline's height"},
    [ACTION_RESIZE_SIDE] = {{'|'}, "cycle the width of the histogram or plot"},
    [ACTION_ZOOM_IN] = {{'w', '+', '='}, "zoom in"},
    [ACTION_ZOOM_OUT] = {{'s', '-'}, "zoom out"},
    [ACTION_PAN_LEFT] = {{'a', 'h', F(LEFT)}, "pan left"},
    [ACTION_PAN_RIGHT] = {{'d', 'l', F(RIGHT)}, "pan right"},
    [ACTION_FIT] = {{'f'}, "zoom to the selection"},
    [ACTION_FIT_ALL] = {{'F', '0'}, "zoom to the range or the complete data; again for everything"},
    [ACTION_PREVIOUS_JOB] = {{','}, "previous item in the lane"},
    [ACTION_NEXT_JOB] = {{'.'}, "next item in the lane"},
    [ACTION_LANES] = {{'c'}, "GPU lanes per context or per block"},
    [ACTION_HIDE_LANE] = {{'H'}, "hide this lane"},
    [ACTION_SHOW_LANES] = {{'U'}, "show the hidden lanes"},
    [ACTION_PIN_LANE] = {{'*'}, "pin this lane to the top, or unpin it"},
    [ACTION_RULER] = {{'x'}, "ruler: measure from here to the next selection"},
    [ACTION_PREVIOUS_WINDOW] = {{'('}, "previous window of a large trace"},
    [ACTION_NEXT_WINDOW] = {{')'}, "next window"},
    [ACTION_FREEZE] = {{'Z'}, "live: freeze or resume the screen; recording continues"},
    [ACTION_SLOWEST] = {{'S'}, "slowest of this type; again for the next"},
    [ACTION_STEP_PATH] = {{'r'}, "walk the selection's critical path"},
    [ACTION_PRODUCER] = {{'['}, "go into a step; or to the waker, or the job waited for"},
    [ACTION_CONSUMER] = {{']'}, "go to a job or thread that waits for this job"},
    [ACTION_GO_BACK] = {{'u', F(BACKSPACE), DELETE_KEY}, "undo the last jump"},
    [ACTION_PREVIOUS_LATE] = {{'{'}, "previous late frame"},
    [ACTION_NEXT_LATE] = {{'}'}, "next late frame; its cause is at the bottom"},
    [ACTION_JOB_EVENTS] = {{'J'}, "this job's trace events"},
    [ACTION_FINDINGS] = {{'1', '!'}, "findings: what to look at first"},
    [ACTION_SUMMARY] = {{'2', 'i'}, "summary: GPU load, data loss, clocks, missing events"},
    [ACTION_OUTLIERS] = {{'3'}, "outliers: slow jobs, by root cause"},
    [ACTION_DELAYS] = {{'4'}, "delays: which context waits behind which"},
    [ACTION_GAPS] = {{'5'}, "gaps: when the GPU was idle, and why"},
    [ACTION_FRAMES] = {{'6'}, "frames: frame rates or training steps, and the late ones"},
    [ACTION_EVENTS] = {{'7', 'E'}, "events: the raw trace, with its own filter"},
    [ACTION_DIFF] = {{'8'}, "diff: what changed since the --baseline"},
    [ACTION_FLAMES] = {{'9'}, "flame graph; in it, p compares and t shows off-CPU time"},
    [ACTION_NEXT_TABLE] = {{'o'}, "list jobs, frames, spans, threads, stages or counters"},
    [ACTION_SORT_PREVIOUS] = {{'<'}, "sort by the previous column"},
    [ACTION_SORT_NEXT] = {{'>', FN(6)}, "sort by the next column"},
    [ACTION_SORT_REVERSE] = {{'I'}, "reverse the sort order"},
    [ACTION_FLAT] = {{'t'}, "flat or grouped; in an nvgpu profile, per stage or cumulative"},
    [ACTION_COLLAPSE] = {{'C'}, "fold or unfold all groups; on the timeline, all processes"},
    [ACTION_GROUP] = {{'B'}, "group by fields or by time: ctx,1s"},
    [ACTION_COLUMNS] = {{'K'}, "choose the columns"},
    [ACTION_QUERY] = {{';'}, "run an SQL query"},
    [ACTION_MEASURE] = {{'p'}, "next measure: wait, exec, total, a cause or a thread state"},
    [ACTION_PICK_MEASURE] = {{'V'}, "pick the measure from a list"},
    [ACTION_WIDEN] = {{'A'}, "histogram of the whole type, or of this context only"},
    [ACTION_OVERLAY] = {{'O'}, "pin this histogram to overlay the next one, or unpin it"},
    [ACTION_PLOT] = {{'T'}, "plot the measure over time, or show its histogram"},
    [ACTION_LOGARITHMIC] = {{'L'}, "logarithmic or linear scale"},
    [ACTION_PERCENTILES] = {{'P'}, "table of percentiles, or the bars"},
    [ACTION_FILTER] = {{'/', '&', FN(4)}, "filter: camera|Render  type=3D  exec>2ms or total>p95"},
    [ACTION_NEXT_MATCH] = {{'n'}, "next match"},
    [ACTION_PREVIOUS_MATCH] = {{'N'}, "previous match"},
    [ACTION_MARK] = {{'m'}, "mark or unmark this row"},
    [ACTION_RANGE] = {{'v'}, "start or end a time range"},
    [ACTION_EXPORT] = {{'e'}, "export CSV; or a .json, .dat, .sqlite or .svg file"},
    [ACTION_COPY] = {{'y'}, "copy the selection to the terminal's clipboard"},
    [ACTION_COPY_ALL] = {{'Y'}, "copy the table or the report"},
    [ACTION_COMMAND] = {{':'}, "run a command; Tab completes"},
    [ACTION_RELOAD] = {{'R'}, "reload the files"},
    [ACTION_MOUSE] = {{'M', FN(2)}, "mouse on or off"},
    [ACTION_REPAINT] = {{CONTROL('L')}, "repaint"},
    [ACTION_SUSPEND] = {{CONTROL('Z')}, "suspend"},
    [ACTION_MENU] = {{'\\'}, "menu: all the keys that apply here"},
    [ACTION_HELP] = {{'?', FN(1)}, "this help"},
    [ACTION_CANCEL] = {{ESCAPE_KEY}, "close a report; else clear the bucket, range, filter or marks"},
    [ACTION_BACK] = {{'q'}, "close a report; else quit"},
    [ACTION_QUIT] = {{'Q', CONTROL('C')}, "quit at once"},
};

const KeyGroup key_groups[] = {
    {"Why was it late?",
     "Why",
     {ACTION_NEXT_LATE, ACTION_OPEN, ACTION_STEP_PATH, ACTION_PRODUCER, ACTION_FINDINGS, ACTION_MENU}},
    {"Jump",
     "Jump",
     {ACTION_PREVIOUS_LATE, ACTION_SLOWEST, ACTION_CONSUMER, ACTION_JOB_EVENTS, ACTION_PREVIOUS_JOB,
      ACTION_NEXT_JOB, ACTION_GO_BACK}},
    {"Read a report",
     "Reports",
     {ACTION_SUMMARY, ACTION_OUTLIERS, ACTION_DELAYS, ACTION_GAPS, ACTION_FRAMES, ACTION_EVENTS, ACTION_DIFF,
      ACTION_FLAMES}},
    {"Filter and select",
     "Select",
     {ACTION_FILTER, ACTION_NEXT_MATCH, ACTION_PREVIOUS_MATCH, ACTION_RANGE, ACTION_MARK}},
    {"List, group and query",
     "Table",
     {ACTION_NEXT_TABLE, ACTION_GROUP, ACTION_QUERY, ACTION_COLUMNS, ACTION_SORT_PREVIOUS, ACTION_SORT_NEXT,
      ACTION_SORT_REVERSE, ACTION_FLAT, ACTION_COLLAPSE}},
    {"Compare distributions",
     "Histogram",
     {ACTION_PICK_MEASURE, ACTION_MEASURE, ACTION_PLOT, ACTION_OVERLAY, ACTION_WIDEN, ACTION_LOGARITHMIC,
      ACTION_PERCENTILES}},
    {"Explore the timeline",
     "Timeline",
     {ACTION_ZOOM_IN, ACTION_ZOOM_OUT, ACTION_PAN_LEFT, ACTION_PAN_RIGHT, ACTION_FIT, ACTION_FIT_ALL,
      ACTION_RULER, ACTION_LANES, ACTION_PIN_LANE, ACTION_HIDE_LANE, ACTION_SHOW_LANES,
      ACTION_PREVIOUS_WINDOW, ACTION_NEXT_WINDOW, ACTION_FREEZE}},
    {"Export", "Export", {ACTION_EXPORT, ACTION_COPY, ACTION_COPY_ALL}},
    {"Arrange the panes",
     "Panes",
     {ACTION_NEXT_PANE, ACTION_PREVIOUS_PANE, ACTION_MAXIMISE, ACTION_RESIZE_TIMELINE, ACTION_RESIZE_SIDE}},
    {"Move",
     "Move",
     {ACTION_UP, ACTION_DOWN, ACTION_PAGE_UP, ACTION_PAGE_DOWN, ACTION_HALF_UP, ACTION_HALF_DOWN,
      ACTION_FIRST, ACTION_LAST}},
    {"General",
     "General",
     {ACTION_COMMAND, ACTION_RELOAD, ACTION_MOUSE, ACTION_REPAINT, ACTION_SUSPEND, ACTION_HELP, ACTION_CANCEL,
      ACTION_BACK, ACTION_QUIT}},
    {0},
};

Action action_of_key(int key)
{
    for (Action action = 0; key && action < ACTION_COUNT; action++)
        for (size_t i = 0; i < MOST_KEYS; i++)
            if (bindings[action].keys[i] == key)
                return action;
    return ACTION_NONE;
}

/* A key that is only another code for one before it has no name. */
static void add_key(Text *out, int key, const char *separator)
{
    static const struct {
        int key;
        const char *name;
    } names[] = {{F(UP), "Up"},          {F(DOWN), "Down"},
                 {F(LEFT), "Left"},      {F(RIGHT), "Right"},
                 {F(PPAGE), "PgUp"},     {F(NPAGE), "PgDn"},
                 {F(HOME), "Home"},      {F(END), "End"},
                 {F(BTAB), "Shift-Tab"}, {F(BACKSPACE), "Backspace"},
                 {' ', "Space"},         {'\t', "Tab"},
                 {'\n', "Enter"},        {ESCAPE_KEY, "Esc"},
                 {'\r', NULL},           {F(ENTER), NULL},
                 {DELETE_KEY, NULL},     {0, NULL}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i].key == key) {
            if (names[i].name)
                text_format(out, "%s%s", separator, names[i].name);
            return;
        }
    if (key >= FN(1))
        text_format(out, "%sF%d", separator, key - FN(0));
    else
        text_format(out, key < ' ' ? "%sCtrl-%c" : "%s%c", separator, key < ' ' ? key + '@' : key);
}

void add_first_key(Text *out, Action action)
{
    add_key(out, bindings[action].keys[0], "");
}

static void report_key(Document *document, Action action)
{
    Text keys = {0};
    for (size_t i = 0; i < MOST_KEYS; i++)
        add_key(&keys, bindings[action].keys[i], i ? " " : "");
    DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(DOCUMENT_FORMAT(document, "%-12s", text_string(&keys))),
                 TEXT_CELL(bindings[action].purpose));
    VEC_FREE(keys);
}

void report_keys(Document *document)
{
    static const Heading headings[] = {{NULL, ""}, {NULL, ""}};
    for (const KeyGroup *group = key_groups; group->title; group++) {
        DOCUMENT_SECTION(document, SECTION_TABLE, NULL, group->title, headings, 0);
        for (size_t i = 0; i < MOST_IN_GROUP && group->actions[i]; i++)
            report_key(document, group->actions[i]);
    }
}
