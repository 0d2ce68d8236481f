/*
 * A band is what users call a lane: one thing that they hide, pin or find, drawn in one row or several, its
 * parts. A new kind of lane is a file here with a BandType, and a row in the table in bands.c.
 */
#ifndef GPUGANTT_UI_TIMELINE_BAND_H
#define GPUGANTT_UI_TIMELINE_BAND_H

#include "ui/state/view.h"
#include "ui/term/draw.h"

/* From the top of the timeline down. */
typedef enum {
    TIER_FRAMES,
    TIER_GPU,
    TIER_DISPLAY,
    TIER_LEADING_THREADS,
    TIER_CPUS,
    TIER_COUNTERS,
    TIER_OTHER_THREADS
} Tier;

typedef struct BandType BandType;

typedef struct {
    const BandType *type;
    uint32_t index;      /* of whatever its type draws */
    uint32_t parts;      /* with none, it is left out */
    uint32_t main_parts; /* the rest are details, which give way first */
    const char *key;     /* stable */
    const char *name;
    const char *alias;  /* a word that names it alone, such as a thread's id; may be NULL */
    const char *family; /* a word that names it with its like, such as "counters" */
    int name_room;      /* columns that it wants beside its name */
    Tier tier;
    uint32_t folder; /* may be NONE; a folder's bands follow each other */
    /* Whose it is, to gather a rank's lanes; NULL and 0 where it is nobody's. */
    const Device *device;
    int32_t tgid;
    bool leads;            /* it shows before its folder is opened */
    size_t first_sighting; /* for bands.c */
} Band;

typedef struct {
    const char *key, *name;
    const char *member; /* "thread"; NULL where its name says so */
    uint32_t size;
} Folder;

/* Whether a part has anything in view, and a stretch that settles this for other views too. May be empty. */
typedef struct {
    bool has_any;
    Interval proof; /* it has something in any view that touches this; or nothing in any view within it */
} Sighting;

typedef struct {
    VEC(Band) all;
    VEC(Folder) folders;
    VEC(Sighting)
    sightings; /* each part's last: looking at 10,000 threads afresh would take a whole redraw */
} Bands;

/* What stands left of a part, beside or in place of its band's name. */
typedef struct {
    const char *name; /* NULL for the band's own */
    Label figure;     /* a load or a value */
    bool is_prominent;
} Caption;

struct BandType {
    void (*list)(View *view, Bands *bands); /* adds all of its type */
    Sighting (*look)(View *view, const Band *band, uint32_t part, Interval visible);
    Caption (*draw)(View *view, const Band *band, uint32_t part, Rect line);
    /* The rest may give NONE or NO_ITEM. One that selects nothing has only `visit`. */
    uint32_t (*part_holding)(View *view, const Band *band, Item item);
    /* The cursor has come to the part at this time: what that selects. It may say something instead. */
    Item (*visit)(View *view, const Band *band, uint32_t part, Nanos time);
    Item (*neighbour)(View *view, const Band *band, Item item, bool forwards);
    bool (*has_step)(View *view, const Band *band, const Step *step); /* of a frame's path; may be NULL */
};

extern const BandType frame_bands, job_bands, stage_bands, mark_bands, counter_bands, thread_bands, cpu_bands;

#endif
