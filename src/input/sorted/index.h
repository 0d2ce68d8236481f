/*
 * For containers whose events are in no order of time. One pass turns each event into an entry of a fixed
 * size. The entries are sorted in runs that fit in the cache, and kept in an unnamed file:
 *
 *   file --(a writer for each part)--> runs --(a stream each)--> the capture's merge
 *
 * So memory does not grow with the file, and a window finds its entries by bisection.
 */
#ifndef GPUGANTT_INPUT_SORTED_INDEX_H
#define GPUGANTT_INPUT_SORTED_INDEX_H

#include "gpugantt/input/capture.h"

enum { LONGEST_NAME_BYTES = 16 << 10 }; /* a longer one is cut */

typedef uint32_t NameId; /* 0 is the empty name */

typedef enum {
    ENTRY_LISTED, /* no driver reads it */
    ENTRY_BEGIN,
    ENTRY_END,
    ENTRY_ASYNC_BEGIN,
    ENTRY_ASYNC_END,
    ENTRY_INSTANT,
    ENTRY_COUNTER,
    ENTRY_SPAN, /* from here on they have a duration */
    ENTRY_OPERATOR,
    ENTRY_PYTHON,
    ENTRY_CALL,
    ENTRY_KERNEL, /* and from here on their track is a GPU's stream */
    ENTRY_COPY,
    ENTRY_FILL,
    ENTRY_STREAM_WAIT,
    ENTRY_EVENT_SYNC,
    ENTRY_STREAM_SYNC,
    ENTRY_DEVICE_SYNC,
    ENTRY_KIND_COUNT,
} EntryKind;

typedef enum {
    ENTRY_HAS_ID = 1 << 0,
    ENTRY_HAS_VALUE = 1 << 1,
    ENTRY_LACKS_BEGIN = 1 << 2, /* it began before its time */
    ENTRY_LACKS_END = 1 << 3,   /* it lasted longer than its duration */
    ENTRY_IS_GLOBAL = 1 << 4,   /* an async span that may end in another process */
    ENTRY_IS_REPEAT = 1 << 5,   /* its event has an entry already */
    ENTRY_HARMS_SMOOTHNESS = 1 << 6,
} EntryFlag;

/*
 *                 id                 value                        extra
 *   async         a NameId           a frame's layer tree         the frame's state
 *   counter                          a double's bits
 *   call, job     correlation        bytes
 *   wait, sync    correlation        the event record's           the stream that it was recorded on
 */
typedef struct {
    Nanos time, duration;
    uint64_t id, value;
    uint32_t extra; /* or NONE */
    NameId name, category;
    uint32_t track;
    uint32_t text_offset; /* of the event in its file, from its run's */
    uint16_t text_length; /* 0 where it has no text; UINT16_MAX for that or more */
    uint8_t kind, flags;
} Entry;

static inline bool entry_is_on_stream(const Entry *entry)
{
    return entry->kind >= ENTRY_KERNEL;
}

/* A process or a thread, as the file has it. */
typedef struct {
    int64_t number;
    NameId name; /* in place of the number, unless 0 */
} TaskId;

typedef struct {
    TaskId process, thread;
    uint32_t device, stream; /* the device is NONE for a thread's track */
    NameId thread_name, process_name;
    bool is_linked; /* a driver reads some of its entries */
    bool has_jobs;
} Track;

typedef struct {
    Arena arena;
    VEC(StrView) names; /* terminated */
    Map name_of_hash;
    VEC(Track) tracks;
    Map track_of_task, track_of_stream;
} Tables;

/* tables.c */
void tables_init(Tables *tables);
void tables_free(Tables *tables);
NameId tables_name(Tables *tables, StrView text);
uint32_t tables_track(Tables *tables, TaskId process, TaskId thread);
uint32_t tables_stream(Tables *tables, uint32_t track, uint32_t device, uint32_t stream);

static inline uint64_t task_key(TaskId task)
{
    return task.name ? (uint64_t)INT64_MIN + task.name : (uint64_t)task.number;
}

typedef struct {
    uint64_t offset, count; /* in the index's scratch file */
    uint64_t text_offset;
    uint32_t part;
} EntryRun;

/* From a writer's names and tracks to the index's. */
typedef struct {
    IndexVec names, tracks;
} Translation;

typedef struct {
    uint32_t number;
    NameId model;
} DeviceModel;

/* Once it is built it is only read, and captures of the same file share it. */
typedef struct {
    atomic_uint users;
    Source scratch;
    atomic_uint_least64_t scratch_bytes;
    Tables tables;
    VEC(EntryRun) runs;
    VEC(Translation) parts;
    Nanos base;      /* added to every time */
    Nanos end;       /* the latest, without the base */
    Nanos cut_short; /* where the file breaks off: its last entry's time, without the base; else UNKNOWN */
    Nanos epoch;     /* where its times count from the start of its session: when that was; else UNKNOWN */
    int32_t rank, ranks;
    bool ids_are_per_process; /* its streams' tracks name the process, and correlations count within that */
    VEC(DeviceModel) models;
    VEC(NameId) warnings;
    Source kernel_text; /* ftrace's lines, where it has some; else its size is 0 */
} EntryIndex;

/* Writers of one index may run at the same time. */
typedef struct {
    EntryIndex *index;
    Tables tables;
    VEC(Entry) pending;
    uint64_t text_offset; /* of the first that is pending */
    VEC(EntryRun) runs;
    Nanos end, last_time;
    int fault; /* the first errno */
} EntryWriter;

/* index.c */
EntryIndex *entry_index_new(const char *name, Error *error);
void entry_index_release(EntryIndex *index);
void entry_index_warn(EntryIndex *index, const char *format, ...) PRINTF_LIKE(2, 3);
NameId entry_index_model(const EntryIndex *index, uint32_t device); /* 0 when unknown */
void writer_init(EntryWriter *writer, EntryIndex *index);
void writer_add(EntryWriter *writer, Entry *entry, uint64_t text_offset, size_t text_length);
void writer_flush(EntryWriter *writer);
/* Adds its entries after those of the writers before it. `name` is the file's. */
bool writer_commit(EntryWriter *writer, const char *name, Error *error);
void writer_free(EntryWriter *writer);
/* Reads entries of a run, with the index's names and tracks and `base` added. Returns how many there were. */
size_t run_read(const EntryIndex *index, const EntryRun *run, Nanos base, uint64_t first, size_t count,
                Entry *entries);

#endif
