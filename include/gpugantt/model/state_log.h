/*
 * What one thread or CPU did, as a log of changes of state. Half of a trace can be context switches, so a
 * change is packed into about five bytes. A checkpoint every few changes keeps every query O(log n).
 */
#ifndef GPUGANTT_MODEL_STATE_LOG_H
#define GPUGANTT_MODEL_STATE_LOG_H

#include "gpugantt/base/nanos.h"

typedef enum {
    THREAD_RUNNING,
    THREAD_RUNNABLE,
    THREAD_SLEEPING,
    THREAD_BLOCKED, /* uninterruptible */
    THREAD_UNKNOWN, /* outside its life, before its first event, or where data is lost */
    THREAD_STATE_COUNT,
} ThreadState;

/* The parts add up to the length of the range that was asked for. */
typedef struct {
    Nanos in[THREAD_STATE_COUNT];
} StateTimes;

/* Holds until the next change. */
typedef struct {
    Nanos begin;
    uint32_t detail; /* the log's owner says what it means; small ones take no room */
    uint16_t cpu;
    uint8_t state; /* a ThreadState; a byte, so that a change is passed in registers */
} StateChange;

typedef struct {
    Nanos begin;
    Nanos before[THREAD_UNKNOWN]; /* the time in each known state until then */
    size_t offset;
} StateCheckpoint;

/* A zeroed log is empty. Before the first change the state is unknown, and the last change must be to that.
 */
typedef struct {
    Bytes packed;
    VEC(StateCheckpoint) checkpoints;
    size_t count;
    StateChange last;
    StateTimes totals; /* until the last change */
} StateLog;

/* Stands on one change. Before the first and after the last, `now` and `next` are unknown from the ends of
 * time. */
typedef struct {
    const StateLog *log;
    size_t decoded, offset; /* how far it has read, `next` included */
    StateChange now, next;
} StateCursor;

enum { CHANGES_PER_CHECKPOINT = 64 };

/* Keeps the changes around the last time that it was asked about, unpacked. Zeroed, it has none. */
typedef struct {
    const StateLog *log;
    size_t count, at;
    StateChange changes[CHANGES_PER_CHECKPOINT + 1];
} StateReader;

/* Goes forwards through a log, which for short steps is cheaper than a search each time. */
typedef struct {
    StateCursor cursor; /* zeroed at first, but for its log */
    Nanos time;
    StateTimes before; /* the time in each known state until then */
} StateSweep;

void state_sweep_to(StateSweep *sweep, Nanos time);
/* From the totals at a stretch's two ends. The rest of its length is unknown. */
StateTimes state_times_between(const StateTimes *from, const StateTimes *to, Nanos length);

void state_log_add(StateLog *log,
                   StateChange change); /* one that is earlier than the last is moved up to it */
void state_log_free(StateLog *log);

StateCursor state_log_at(const StateLog *log, Nanos time); /* on the last change at or before `time` */
bool state_log_step(StateCursor *cursor);                  /* false, and stays, when `now` is the last */
/* Steps on, if need be, to a stay in a known state that is that long and begins before `before`. */
bool state_log_find(StateCursor *cursor, ThreadState state, Nanos longer_than, Nanos before);
/* The last change at or before `time`, with the next one after it. They last until the reader's next use. */
const StateChange *state_log_read(const StateLog *log, Nanos time, StateReader *reader);
StateTimes state_log_times(const StateLog *log, Interval range);

#endif
