/* What ran on a block within a stretch, found without stepping through a deep queue. */
#ifndef GPUGANTT_ANALYSIS_SLICE_INDEX_H
#define GPUGANTT_ANALYSIS_SLICE_INDEX_H

#include "gpugantt/analysis/causes.h"

typedef enum { WEIGHT_LENGTH, WEIGHT_ABNORMAL_COST, WEIGHT_COUNT } Weight;

/* Over runs of a block's slices. */
typedef struct {
    Int64Vec heaviest[WEIGHT_COUNT]; /* a binary tree in an array; UNKNOWN until asked for */
} SliceIndex;

typedef VEC(SliceIndex) SliceIndexes; /* by block; filled as it is used */

void slice_index_free(SliceIndexes *slice_index);

typedef struct SliceSearch SliceSearch;

struct SliceSearch {
    Weight weight; /* which counts for no more than the slice's time within the stretch */
    Nanos floor;   /* only heavier slices are found; `found` may raise it */
    void (*found)(SliceSearch *search, const Slice *slice, Nanos weight);
    void *context;
};

void search_slices(Analysis *analysis, uint32_t block, Interval when, SliceSearch *search);

#endif
