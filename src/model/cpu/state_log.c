/*
 * A change is packed as
 *
 *   tag: state (3 bits), new CPU (1), detail (4) | time since the last change | [CPU] | [a large detail]
 *
 * A number takes a byte for each seven bits. Its lowest set bit gives its length, so no branch depends on
 * that; after a zero byte, all 64 bits follow. The change at a checkpoint does not depend on those before it.
 */
#include "gpugantt/model/state_log.h"

#include "gpugantt/base/sort.h"

#include <assert.h>
#include <endian.h>

enum { WORD_BYTES = 8, MOST_PACKED_BYTES = 1 + (1 + WORD_BYTES) + 3 + WORD_BYTES };
enum { STATE_MASK = 7, NEW_CPU = 8, DETAIL_SHIFT = 4, LARGE_DETAIL = 15 };
enum { BITS_PER_BYTE = 7 };

/* It writes a whole word, so that unpack_number() can read one. */
static ALWAYS_INLINE uint8_t *pack_number(uint8_t *at, uint64_t number)
{
    if (number >> WORD_BYTES * BITS_PER_BYTE) {
        *at = 0;
        memcpy(at + 1, &number, WORD_BYTES);
        return at + 1 + WORD_BYTES;
    }
    uint64_t marked = 2 * number + 1;
    unsigned more = (unsigned)(63 - __builtin_clzll(number | 1)) * 37 >> 8; /* divides by seven */
    uint64_t word = htole64(marked << more);
    memcpy(at, &word, WORD_BYTES);
    return at + 1 + more;
}

static ALWAYS_INLINE uint64_t unpack_number(const uint8_t **at)
{
    uint64_t word;
    if (**at == 0) {
        memcpy(&word, *at + 1, WORD_BYTES);
        *at += 1 + WORD_BYTES;
        return word;
    }
    memcpy(&word, *at, WORD_BYTES);
    word = le64toh(word);
    unsigned bytes = (unsigned)__builtin_ctzll(word) + 1;
    *at += bytes;
    return word << (64 - 8 * bytes) >> (64 - BITS_PER_BYTE * bytes);
}

static ALWAYS_INLINE void pack_change(StateLog *log, StateChange change, bool at_checkpoint)
{
    bool new_cpu = at_checkpoint || change.cpu != log->last.cpu;
    uint8_t *at = log->packed.items + log->packed.count;
    uint64_t since = (uint64_t)(change.begin - log->last.begin);
    log->last = change;
    log->count++;
    *at++ = (uint8_t)((unsigned)change.state | (new_cpu ? NEW_CPU : 0) |
                      MIN(change.detail, LARGE_DETAIL) << DETAIL_SHIFT);
    if (!at_checkpoint)
        at = pack_number(at, since);
    if (new_cpu)
        at = pack_number(at, change.cpu);
    if (change.detail >= LARGE_DETAIL)
        at = pack_number(at, change.detail - LARGE_DETAIL);
    log->packed.count = (size_t)(at - log->packed.items);
}

/* Out of line, so that the usual change calls nothing and saves no registers. */
static __attribute__((noinline)) void pack_with_growth(StateLog *log, StateChange change)
{
    bool at_checkpoint = log->count % CHANGES_PER_CHECKPOINT == 0;
    if (at_checkpoint) {
        VEC_PUSH(log->checkpoints, (StateCheckpoint){.begin = change.begin, .offset = log->packed.count});
        memcpy(VEC_LAST(log->checkpoints).before, log->totals.in, sizeof VEC_LAST(log->checkpoints).before);
    }
    VEC_RESERVE(log->packed, log->packed.count + MOST_PACKED_BYTES);
    pack_change(log, change, at_checkpoint);
}

void state_log_add(StateLog *log, StateChange change)
{
    if (log->count) {
        change.begin = MAX(change.begin, log->last.begin);
        log->totals.in[log->last.state] += change.begin - log->last.begin;
    }
    if (log->count % CHANGES_PER_CHECKPOINT == 0 ||
        log->packed.capacity - log->packed.count < MOST_PACKED_BYTES)
        pack_with_growth(log, change);
    else
        pack_change(log, change, false);
}

void state_log_free(StateLog *log)
{
    VEC_FREE(log->packed);
    VEC_FREE(log->checkpoints);
    *log = (StateLog){0};
}

static ALWAYS_INLINE void decode_next(StateCursor *cursor)
{
    const StateLog *log = cursor->log;
    StateChange *next = &cursor->next;
    size_t index = cursor->decoded++;
    if (index == log->count) {
        *next = (StateChange){.begin = ALL_TIME.end, .state = THREAD_UNKNOWN};
        return;
    }
    const uint8_t *at = log->packed.items + cursor->offset;
    unsigned tag = *at++;
    next->state = tag & STATE_MASK;
    if (index % CHANGES_PER_CHECKPOINT == 0)
        next->begin = log->checkpoints.items[index / CHANGES_PER_CHECKPOINT].begin;
    else
        next->begin += (Nanos)unpack_number(&at);
    if (tag & NEW_CPU)
        next->cpu = (uint16_t)unpack_number(&at);
    next->detail = tag >> DETAIL_SHIFT;
    if (next->detail == LARGE_DETAIL)
        next->detail += (uint32_t)unpack_number(&at);
    cursor->offset = (size_t)(at - log->packed.items);
}

/* Also gives the time in each known state up to `time`; the unknown part of `before` means nothing. */
static ALWAYS_INLINE StateCursor seek(const StateLog *log, Nanos time, StateTimes *before)
{
    assert(log->count == 0 || log->last.state == THREAD_UNKNOWN);
    time = CLAMP(time, ALL_TIME.begin, TIME_LIMIT);
    StateCursor cursor = {.log = log, .now = {.begin = ALL_TIME.begin, .state = THREAD_UNKNOWN}};
    *before = (StateTimes){0};
    size_t passed = VEC_COUNT_BELOW(log->checkpoints, time + 1);
    if (passed) {
        const StateCheckpoint *checkpoint = &log->checkpoints.items[passed - 1];
        cursor.decoded = (passed - 1) * CHANGES_PER_CHECKPOINT;
        cursor.offset = checkpoint->offset;
        memcpy(before->in, checkpoint->before, sizeof checkpoint->before);
    }
    for (decode_next(&cursor); cursor.next.begin <= time; decode_next(&cursor)) {
        before->in[cursor.now.state] += cursor.next.begin - cursor.now.begin;
        cursor.now = cursor.next;
    }
    before->in[cursor.now.state] += time - cursor.now.begin;
    return cursor;
}

StateCursor state_log_at(const StateLog *log, Nanos time)
{
    StateTimes before;
    return seek(log, time, &before);
}

void state_sweep_to(StateSweep *sweep, Nanos time)
{
    StateCursor cursor = sweep->cursor;
    const StateLog *log = cursor.log;
    size_t ahead = cursor.decoded / CHANGES_PER_CHECKPOINT + 1;
    Nanos reached = sweep->time;
    sweep->time = time = CLAMP(time, ALL_TIME.begin, TIME_LIMIT);
    if (cursor.decoded == 0 || time < reached ||
        (ahead < log->checkpoints.count && log->checkpoints.items[ahead].begin <= time)) {
        sweep->cursor = seek(log, time, &sweep->before);
        return;
    }
    for (; cursor.next.begin <= time; decode_next(&cursor)) {
        sweep->before.in[cursor.now.state] += cursor.next.begin - reached;
        reached = cursor.next.begin;
        cursor.now = cursor.next;
    }
    sweep->before.in[cursor.now.state] += time - reached;
    sweep->cursor = cursor;
}

bool state_log_step(StateCursor *cursor)
{
    if (cursor->decoded > cursor->log->count)
        return false;
    cursor->now = cursor->next;
    decode_next(cursor);
    return true;
}

/* From a checkpoint's change, on to that of the first checkpoint that is followed by enough of the state. */
static void skip_checkpoints(StateCursor *cursor, ThreadState state, Nanos longer_than)
{
    const StateLog *log = cursor->log;
    const StateCheckpoint *first = &log->checkpoints.items[cursor->decoded / CHANGES_PER_CHECKPOINT];
    const StateCheckpoint *at = first;
    while (at < &VEC_LAST(log->checkpoints) && at[1].before[state] - at->before[state] <= longer_than)
        at++;
    if (at == first)
        return;
    cursor->decoded = (size_t)(at - log->checkpoints.items) * CHANGES_PER_CHECKPOINT;
    cursor->offset = at->offset;
    decode_next(cursor);
    state_log_step(cursor);
}

bool state_log_find(StateCursor *cursor, ThreadState state, Nanos longer_than, Nanos before)
{
    enum { ON_CHECKPOINT = 2 }; /* its change is `now`, and one more is decoded */
    assert(state != THREAD_UNKNOWN);
    while (cursor->now.begin < before) {
        if (cursor->now.state == state && cursor->next.begin - cursor->now.begin > longer_than)
            return true;
        if (!state_log_step(cursor))
            break;
        if (cursor->decoded % CHANGES_PER_CHECKPOINT == ON_CHECKPOINT)
            skip_checkpoints(cursor, state, longer_than);
    }
    return false;
}

static void unpack_around(const StateLog *log, Nanos time, StateReader *reader)
{
    size_t passed = VEC_COUNT_BELOW(log->checkpoints, time + 1);
    StateCursor cursor = {.log = log};
    size_t count = 0;
    if (passed) {
        cursor.decoded = (passed - 1) * CHANGES_PER_CHECKPOINT;
        cursor.offset = log->checkpoints.items[passed - 1].offset;
    } else {
        reader->changes[count++] = (StateChange){.begin = ALL_TIME.begin, .state = THREAD_UNKNOWN};
    }
    while (count < COUNT_OF(reader->changes) && cursor.decoded <= log->count) {
        decode_next(&cursor);
        reader->changes[count++] = cursor.next;
    }
    reader->log = log;
    reader->count = count;
    reader->at = count / 2 - 1;
}

const StateChange *state_log_read(const StateLog *log, Nanos time, StateReader *reader)
{
    const StateChange *changes = reader->changes;
    time = CLAMP(time, ALL_TIME.begin, TIME_LIMIT);
    if (reader->log != log || time < changes[0].begin || time >= changes[reader->count - 1].begin)
        unpack_around(log, time, reader);
    size_t at = reader->at;
    while (changes[at].begin > time)
        at--;
    while (changes[at + 1].begin <= time)
        at++;
    reader->at = at;
    return &changes[at];
}

StateTimes state_times_between(const StateTimes *from, const StateTimes *to, Nanos length)
{
    StateTimes times = {.in[THREAD_UNKNOWN] = length};
    for (ThreadState state = 0; state < THREAD_UNKNOWN; state++) {
        times.in[state] = to->in[state] - from->in[state];
        times.in[THREAD_UNKNOWN] -= times.in[state];
    }
    return times;
}

StateTimes state_log_times(const StateLog *log, Interval range)
{
    range = interval_overlap(range, ALL_TIME);
    StateTimes from = {0};
    StateTimes to = {0};
    if (range.end > range.begin) {
        seek(log, range.begin, &from);
        seek(log, range.end, &to);
    }
    return state_times_between(&from, &to, interval_length(range));
}
