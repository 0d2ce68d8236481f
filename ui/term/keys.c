#include "keys.h"

#include "draw.h"

#define F(code) FUNCTION_KEY(KEY_##code)
#define FN(number) FUNCTION_KEY(KEY_F(number))

enum { MOST_KEYS = 3 };

static const struct {
    int keys[MOST_KEYS];
    const char *purpose;
    const char *section; /* where a new one starts */
} bindings[ACTION_COUNT] = {
    [ACTION_UP] = {{'k', F(UP)}, "up", "Moving"},
    [ACTION_DOWN] = {{'j', F(DOWN)}, "down", NULL},
    [ACTION_PAGE_UP] = {{'b', F(PPAGE)}, "a page up", NULL},
    [ACTION_PAGE_DOWN] = {{' ', F(NPAGE)}, "a page down", NULL},
    [ACTION_HALF_UP] = {{CONTROL('U')}, "half a page up", NULL},
    [ACTION_HALF_DOWN] = {{CONTROL('D')}, "half a page down", NULL},
    [ACTION_FIRST] = {{'g', F(HOME)}, "to the first row", NULL},
    [ACTION_LAST] = {{'G', F(END)}, "to the last row", NULL},
    [ACTION_OPEN] = {{'\n', '\r', F(ENTER)},
                     "why: explain the selection; also folds a group, or follows a link",
                     NULL},
    [ACTION_NEXT_PANE] = {{'\t'}, "next pane", NULL},
    [ACTION_PREVIOUS_PANE] = {{F(BTAB)}, "previous pane", NULL},
    [ACTION_MAXIMISE] = {{'z'}, "maximise the pane, or restore it", NULL},
    [ACTION_RESIZE_TIMELINE] = {{'_'}, "a taller timeline; after the tallest, the lowest", NULL},
    [ACTION_RESIZE_SIDE] = {{'|'}, "a wider histogram or plot; after the widest, the narrowest", NULL},
    [ACTION_ZOOM_IN] = {{'w', '+', '='}, "zoom in", "Timeline"},
    [ACTION_ZOOM_OUT] = {{'s', '-'}, "zoom out", NULL},
    [ACTION_PAN_LEFT] = {{'a', 'h', F(LEFT)}, "pan to earlier", NULL},
    [ACTION_PAN_RIGHT] = {{'d', 'l', F(RIGHT)}, "pan to later", NULL},
    [ACTION_FIT] = {{'f'}, "fit the selection", NULL},
    [ACTION_FIT_ALL] = {{'F', '0'}, "fit the range, else the complete data; again for the whole", NULL},
    [ACTION_PREVIOUS_JOB] = {{','}, "previous item in the lane", NULL},
    [ACTION_NEXT_JOB] = {{'.'}, "next item in the lane", NULL},
    [ACTION_LANES] = {{'c'}, "a lane per context, or per block", NULL},
    [ACTION_HIDE_LANE] = {{'H'}, "hide the current lane", NULL},
    [ACTION_SHOW_LANES] = {{'U'}, "show all lanes again", NULL},
    [ACTION_PIN_LANE] = {{'*'}, "pin the current lane to the top, or unpin it", NULL},
    [ACTION_RULER] = {{'x'}, "measure from here to the next selection", NULL},
    [ACTION_PREVIOUS_WINDOW] = {{'('}, "the previous window of a big trace", NULL},
    [ACTION_NEXT_WINDOW] = {{')'}, "the next window", NULL},
    [ACTION_FREEZE] = {{'Z'}, "live: freeze while recording goes on, or follow again", NULL},
    [ACTION_SLOWEST] = {{'S'}, "the slowest or longest of its type; again for the next", "Jumping"},
    [ACTION_STEP_PATH] = {{'r'}, "step along the selection's critical path", NULL},
    [ACTION_PRODUCER] = {{'['}, "into a frame's step; else to the fence's job, or the waker", NULL},
    [ACTION_CONSUMER] = {{']'}, "a job that waits for this job, else a thread that does", NULL},
    [ACTION_GO_BACK] = {{'u', F(BACKSPACE), DELETE_KEY}, "back to before the last jump", NULL},
    [ACTION_PREVIOUS_LATE] = {{'{'}, "previous late frame", NULL},
    [ACTION_NEXT_LATE] = {{'}'}, "next late frame, with its cause at the bottom", NULL},
    [ACTION_JOB_EVENTS] = {{'J'}, "the events that made this job", NULL},
    [ACTION_FINDINGS] = {{'1', '!'}, "findings: the verdicts, and what stands out", "Reports"},
    [ACTION_SUMMARY] = {{'2', 'i'}, "summary: load, data loss, clocks, what is missing", NULL},
    [ACTION_OUTLIERS] = {{'3'}, "outliers, by root cause", NULL},
    [ACTION_DELAYS] = {{'4'}, "delays: which context waits behind which", NULL},
    [ACTION_GAPS] = {{'5'}, "gaps: idle periods, and how blocks overlap", NULL},
    [ACTION_FRAMES] = {{'6'}, "frames: each series' verdict, and its late frames", NULL},
    [ACTION_EVENTS] = {{'7', 'E'}, "events: all of them, with a filter of their own", NULL},
    [ACTION_DIFF] = {{'8'}, "diff: what changed since the --baseline", NULL},
    [ACTION_FLAMES] = {{'9'}, "flame graph; in it, p: late against good, t: time asleep", NULL},
    [ACTION_NEXT_TABLE] = {{'o'},
                           "list jobs, frames, spans, threads, stages or counters",
                           "Table and histogram"},
    [ACTION_SORT_PREVIOUS] = {{'<'}, "sort by the previous column", NULL},
    [ACTION_SORT_NEXT] = {{'>', FN(6)}, "sort by the next column", NULL},
    [ACTION_SORT_REVERSE] = {{'I'}, "reverse the order", NULL},
    [ACTION_FLAT] = {{'t'}, "flat or grouped; for a profile, per stage or cumulative", NULL},
    [ACTION_COLLAPSE] = {{'C'}, "fold or unfold every group; on the timeline, every process", NULL},
    [ACTION_GROUP] = {{'B'}, "group by any fields, or by time: ctx,1s", NULL},
    [ACTION_COLUMNS] = {{'K'}, "choose the columns", NULL},
    [ACTION_QUERY] = {{';'}, "ask in SQL, and list the result", NULL},
    [ACTION_MEASURE] = {{'p'}, "next measure: wait, exec, total, the causes; a span's states", NULL},
    [ACTION_PICK_MEASURE] = {{'V'}, "pick any measure by its letter", NULL},
    [ACTION_WIDEN] = {{'A'}, "the histogram of all of the type, or of this context's part", NULL},
    [ACTION_OVERLAY] = {{'O'}, "pin this histogram, to overlay the next on it; or unpin it", NULL},
    [ACTION_PLOT] = {{'T'}, "the measure over time, or its histogram", NULL},
    [ACTION_LOGARITHMIC] = {{'L'}, "logarithmic or linear buckets", NULL},
    [ACTION_PERCENTILES] = {{'P'}, "nvgpu's table of every fifth percentile, or the bars", NULL},
    [ACTION_FILTER] = {{'/', '&', FN(4)},
                       "filter: camera|Render  type=3D  exec>2ms or total>p95",
                       "Selecting and exporting"},
    [ACTION_NEXT_MATCH] = {{'n'}, "next match", NULL},
    [ACTION_PREVIOUS_MATCH] = {{'N'}, "previous match", NULL},
    [ACTION_MARK] = {{'m'}, "mark or unmark the selected row", NULL},
    [ACTION_RANGE] = {{'v'}, "start or end a time range", NULL},
    [ACTION_EXPORT] = {{'e'}, "export rows or events; or a .json, .dat, .sqlite or .svg", NULL},
    [ACTION_COPY] = {{'y'}, "copy the selection to the terminal's clipboard", NULL},
    [ACTION_COPY_ALL] = {{'Y'}, "copy the table, or the open report", NULL},
    [ACTION_COMMAND] = {{':'}, "run a command; Tab completes", "General"},
    [ACTION_RELOAD] = {{'R'}, "read the files again", NULL},
    [ACTION_MOUSE] = {{'M', FN(2)}, "mouse on or off", NULL},
    [ACTION_REPAINT] = {{CONTROL('L')}, "repaint", NULL},
    [ACTION_SUSPEND] = {{CONTROL('Z')}, "suspend", NULL},
    [ACTION_HELP] = {{'?', FN(1)}, "this help", NULL},
    [ACTION_CANCEL] = {{ESCAPE_KEY}, "close a report; else clear the bucket, range, filter or marks", NULL},
    [ACTION_BACK] = {{'q'}, "close a report; else quit", NULL},
    [ACTION_QUIT] = {{'Q', CONTROL('C')}, "quit at once", NULL},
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
    static const Action leading[] = {ACTION_NEXT_LATE, ACTION_OPEN, ACTION_STEP_PATH, ACTION_PRODUCER,
                                     ACTION_FINDINGS};
    DOCUMENT_SECTION(document, SECTION_TABLE, NULL, "Why was it late?", headings, 0);
    for (size_t i = 0; i < COUNT_OF(leading); i++)
        report_key(document, leading[i]);
    for (Action action = ACTION_UP; action < ACTION_COUNT; action++) {
        if (bindings[action].section)
            DOCUMENT_SECTION(document, SECTION_TABLE, NULL, bindings[action].section, headings, 0);
        report_key(document, action);
    }
}
