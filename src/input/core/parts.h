/* Which bytes of an indexed capture hold the events of some stretches. */
#ifndef GPUGANTT_INPUT_CORE_PARTS_H
#define GPUGANTT_INPUT_CORE_PARTS_H

#include "state.h"

/* A chunk, or a run of its pages. */
typedef struct {
    Chunk place;
    uint32_t chunk;
    Interval wanted; /* only these events become records */
} ChunkPart;

typedef VEC(ChunkPart) ChunkParts;

ChunkParts chunk_parts(const Capture *capture, const Coverage *stretches); /* in order of their first event */

#endif
