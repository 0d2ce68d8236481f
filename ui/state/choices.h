/* What the user chose. It is all times and names, never indexes, so it outlives any one window. */
#ifndef GPUGANTT_UI_STATE_CHOICES_H
#define GPUGANTT_UI_STATE_CHOICES_H

#include "viewport.h"

#include "ui/term/layout.h"

#include "gpugantt/analysis/buckets.h"
#include "gpugantt/base/intern.h"
#include "gpugantt/base/map.h"

/* What can be selected. The first few have a table. */
typedef enum {
    ITEM_JOB,
    ITEM_FRAME,
    ITEM_SPAN,
    ITEM_THREAD,
    ITEM_STAGE,
    ITEM_COUNTER, /* one of its samples */
    ITEM_RESULT,  /* a row of the last query's */
    ITEM_STATE,   /* a slice of a thread in one state */
    ITEM_MARK,    /* an instant, or a wait on a fence */
    ITEM_NONE
} ItemKind;

enum { LISTED_KINDS = ITEM_RESULT + 1 };

/* Finds an item again in another window. Each kind says what its id and name are. */
typedef struct {
    ItemKind kind;
    Interval when;
    uint64_t id;
    const char *name; /* a stable key */
    uint32_t hint;    /* the index that it had, which is tried first and never trusted */
    uint32_t step;    /* of a frame, as in an Item */
} ItemKey;

typedef VEC(ItemKey) ItemKeys;

/* Narrows the table to one bar of the histogram. */
typedef struct {
    bool active;
    const char *type, *group; /* stable keys; NULL for all */
    uint32_t measure;
    Interval values;
} Bucket;

typedef struct {
    const char *marker, *series; /* patterns, as stable keys; empty for none */
    Nanos target;                /* 0 for each series' own */
} FrameChoices;

typedef enum { STRETCH_NONE, STRETCH_RANGE, STRETCH_RULER } StretchKind;

typedef enum { FOLD_AS_OPENED, FOLD_SHUT, FOLD_OPEN } Fold;

typedef struct {
    StringPool *keys; /* holds the stable keys, which are compared by address */

    Nanos page; /* the length of a window */
    Viewport viewport;
    Interval point; /* where the user is: the selection's time, or the instant panned to */
    ItemKey selected;
    ItemKeys trail; /* jumped from */
    ItemKeys marks;
    StretchKind stretch; /* being drawn out from `anchor` to `point` */
    Interval anchor;

    Interval range;
    ItemKind listed; /* by the table and the histogram */
    Text filters[LISTED_KINDS];
    uint32_t measures[LISTED_KINDS]; /* columns; NONE where the rows have no numbers */
    /* These are stable keys, or NULL for what the kind usually has. */
    const char *groupings[LISTED_KINDS], *columns[LISTED_KINDS];
    const char *query; /* likewise; NULL before there was one */
    BucketScale scale;
    bool is_widened; /* the histogram is of a whole type, or where it would be anyway, of one group's part */
    PaneSizes sizes;
    Bucket bucket;
    FrameChoices frames;

    bool by_context;
    Map group_order; /* as the two below, for the table of a fleeting window */
    Map block_order,
        context_order; /* stable key -> its place when first seen, which gives its row or colour */
    Map hidden_lanes, pinned_lanes, lane_folds, folded_groups; /* by stable key */
} Choices;

Choices choices_new(void);
void choices_free(Choices *choices);
const char *stable_key(Choices *choices, const char *text);
bool key_is_in(const Map *set, const char *key);
void key_put_in(Map *set, const char *key, bool is_in);
/* Of the table. Those of a chosen grouping start folded, and the others open. */
bool group_is_folded(const Choices *choices, const char *key);
void fold_group(Choices *choices, const char *key, bool is_folded);
bool choices_have_range(const Choices *choices);
Interval choices_stretch(const Choices *choices);

#endif
