/* The timeline's state: its bands, the rows that they have on the screen, and the cursor among them. */
#ifndef GPUGANTT_UI_TIMELINE_LANES_H
#define GPUGANTT_UI_TIMELINE_LANES_H

#include "bands.h"
#include "overview.h"
#include "ui/term/scroll.h"

typedef struct {
    const char *current_key; /* with `current_part`, the row that the cursor stays on as others come and go */
    uint32_t current_part;
    Map visited; /* keys of the bands that a selection has been in */
    Map on_path; /* keys of the bands of the frame that was last gone to */
    Nanos cursor_time;
    Interval visited_point; /* the point for which `cursor_time` holds */

    bool has_bands;
    Bands bands;
    int widest_name;
    uint32_t detailed, kept; /* as in a RowRequest */
    LaneRows rows;
    Stamps stamps;
    Scroll scroll;
    int label_width, graph_rows;
    Overview overview;
} Timeline;

/* Fits the viewport to a screen's width. Returns how many rows it could fill; 0 when it has no lanes. */
int timeline_measure(Timeline *timeline, View *view, int width);
void timeline_free(Timeline *timeline);

void lanes_keep_up(Timeline *timeline,
                   View *view); /* the bands with the window, the cursor with the selection */
void lanes_prepare(void *state, View *view, Rect area); /* that, and the rows */
void lanes_forget(void *state);

/* Puts the cursor on a part, and takes its band out of whatever it is folded into. */
void show_part(Timeline *timeline, View *view, uint32_t index, uint32_t part);
/* The band that holds the selection: the cursor's own where it may stay there, else the first. May be NONE.
 */
uint32_t band_holding(const Timeline *timeline, View *view, bool may_stay, uint32_t *part);
const char *key_of_row(const Timeline *timeline, const LaneRow *row);
int lane_lines(const Timeline *timeline, Rect area);
size_t row_on_line(const Timeline *timeline, Rect area,
                   int line); /* at or past the count where it is blank */

#endif
