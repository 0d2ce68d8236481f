/*
 * Devices side by side, gathered from one trace or from many in turn. The members of a collective finish it
 * together, so the last to come has the shortest kernel, and the others wait for as long as theirs are
 * longer. That needs no common clock.
 */
#ifndef GPUGANTT_ANALYSIS_RANKS_H
#define GPUGANTT_ANALYSIS_RANKS_H

#include "gpugantt/analysis/compute.h"

typedef struct {
    const char *label, *model, *file;
    const char *member; /* its name */
    Device device;      /* without its strings and its thread */
    size_t steps;
    Nanos step;      /* the median; or UNKNOWN */
    Breakdown spent; /* from its first job to its last, with no items */
    Limit limit;     /* of its steps, if it has any */
} DeviceRow;

/* A rank, or a device that has none. */
typedef struct {
    const char *name;
    size_t came_last; /* to so many collectives */
    Nanos awaited;    /* in those, by each of the others on average */
} RankWait;

typedef struct {
    Nanos end, begin; /* on its first member */
    const char *type;
    Nanos shortest, sum;
    uint32_t members, last, latest_added;
} Collective;

typedef struct {
    StringPool *strings; /* borrowed; holds its names */
    bool is_of_folder;   /* each trace is one file of several */
    VEC(DeviceRow) rows;
    VEC(RankWait) members; /* after ranks_finish(), the most awaited first */
    size_t compared;       /* collectives with several members */
    Map member_places, numbered_places;
    VEC(Collective) numbered; /* those of numbered steps, which match by their place in the step */
    VEC(Collective) timed;    /* the others of one device, in order of end, which match by time */
} Ranks;

void ranks_add(Ranks *ranks, const Selection *jobs); /* the devices that run one of them */
void ranks_finish(Ranks *ranks);
void ranks_free(Ranks *ranks);
const RankWait *straggler(const Ranks *ranks); /* NULL where no one stands out */

/* The chosen steps of a series and the time between neighbours, within the selection's range. */
Breakdown breakdown_of_steps(Analysis *analysis, const FrameSeries *series, const IndexVec *chosen,
                             Interval range, BreakdownDepth depth);
Nanos median_step(const Frames *frames, const IndexVec *chosen);
Bytes selected_devices(const Selection *jobs); /* by device; the caller frees it */

#endif
