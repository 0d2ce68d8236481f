/* Which lanes get a row, and in what order. */
#ifndef GPUGANTT_UI_TIMELINE_BANDS_H
#define GPUGANTT_UI_TIMELINE_BANDS_H

#include "band.h"

typedef struct {
    uint32_t band;           /* NONE for a folder's heading */
    uint32_t part;           /* or the folder */
    uint32_t members_listed; /* under a heading */
    bool gave_way;           /* it is out of its place, having nothing in view */
} LaneRow;

typedef struct {
    LaneRow *items; /* a vector */
    size_t count, capacity;
    size_t pinned; /* these come first */
} LaneRows;

typedef struct {
    size_t room;
    uint32_t detailed;  /* the band that keeps its details however short the room; may be NONE */
    uint32_t kept;      /* the band that keeps its place even with nothing in view; may be NONE */
    const Map *visited; /* keys of bands that show as if they led their folders */
    const Map *on_path; /* keys of those that a frame's path runs through, which come first if they must */
} RowRequest;

Bands bands_list(View *view);
void bands_free(Bands *bands);
Fold folder_fold(const View *view, const Folder *folder);
size_t count_rows(View *view, Bands *bands,
                  RowRequest request); /* with every part; a little over `room` at most */
void list_rows(View *view, Bands *bands, RowRequest request, LaneRows *rows);

#endif
