/*
 * The last stretch of a feed, in steps of time.
 *
 *             oldest                                   newest
 *   CPU 0    |packed|packed|packed|packed| plain | plain |
 *   CPU 1    |packed|      |packed|packed| plain | plain |
 *                          '--------- a copy ------------'
 *
 * Events go into new pages that end with their step, so any run of steps is a whole trace: every CPU starts
 * and stops at the same instant. The newest steps are read again and again, and so are not packed.
 */
#ifndef GPUGANTT_INPUT_LIVE_HISTORY_H
#define GPUGANTT_INPUT_LIVE_HISTORY_H

#include "feed.h"
#include "pieces.h"

/* One stream's part of a step. */
typedef struct {
    Pieces pieces;
    bool begins_in_loss; /* which an earlier step has marked */
} StepPart;

typedef struct {
    Interval when;
    uint64_t events, bytes; /* the bytes before packing */
    StepPart *parts;        /* by stream */
} HistoryStep;

/* How far a stream has been read. */
typedef struct {
    PageWalk page;
    StrView event; /* read, and not yet due; its start is NULL when there is none */
    uint64_t last_time;
    int64_t missed;  /* and not yet marked: 0, a count, or UNKNOWN */
    bool is_in_loss; /* no event has followed the last mark */
} StreamPlace;

typedef struct {
    Feed *feed;
    Nanos keep;
    StreamPlace *places;
    VEC(HistoryStep) steps;
    size_t packed_steps; /* the first few */
    uint64_t bytes, plain_bytes;
    Interval stretch;
    ZSTD_CCtx *packer;
    Text room;
} History;

History history_new(Feed *feed, Nanos keep); /* which stays the caller's */
void history_free(History *history);
/* Takes the events before `end` as one step, or counts them as lost, and drops the steps that are too old. */
void history_advance(History *history, Nanos end, bool is_lost);
Source history_copy(History *history, Reach reach, Interval *stretch);

#endif
