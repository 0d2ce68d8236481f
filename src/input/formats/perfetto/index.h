/*
 * A Perfetto trace is a run of packets with no header and no index, from many writers and in no order of
 * time. One pass over it makes the index that the other containers' files come with:
 *
 *   ftrace bundles   stay where they are (or, unpacked, in a scratch file), and are listed by CPU
 *   other packets    depend on all that their writer wrote before, so they are resolved at once into
 *                    entries, which go to the scratch file in sorted runs
 *
 * Either way a stream is a list of pieces that can be decoded alone. The index never changes once it is made,
 * and all windows of a file share it, so it keeps names of its own and refers to them by number.
 */
#ifndef GPUGANTT_INPUT_FORMATS_PERFETTO_INDEX_H
#define GPUGANTT_INPUT_FORMATS_PERFETTO_INDEX_H

#include "clocks.h"

#include "input/core/state.h"

#include <stdatomic.h>

typedef uint32_t NameId; /* 0 is "" */

typedef struct {
    int32_t pid; /* NO_PID when unknown */
    NameId comm;
} RunningTask;

typedef struct {
    uint64_t position; /* in its stream: the sum of the sizes before it */
    uint64_t offset;   /* in the file, or in the scratch file */
    Nanos time;        /* of its first event; a bundle's is on the ftrace clock */
    uint32_t size;
    bool in_scratch;
    /* Of a bundle. */
    uint64_t file_offset; /* of its packet, for messages */
    uint32_t compact_at, compact_size;
    bool follows_loss;
    uint8_t loss_kind;
    uint32_t epoch;      /* of its kernel symbols */
    RunningTask running; /* on its CPU, when it starts */
} Piece;

typedef struct {
    VEC(Piece) pieces;
    uint32_t writer; /* among the index's; NONE for entries */
    uint32_t cpu;
    uint32_t losses; /* its writer's, when its last bundle was listed */
    RunningTask running;
    bool has_marked_loss;
} PieceList;

typedef VEC(CpuClaim) CpuClaims;

/* One ftrace instance. */
typedef struct {
    CpuClaims first_counts, last_counts;
    uint32_t losses; /* of its packets */
    bool may_have_wrapped;
} FtraceWriter;

/* The events that packets other than bundles become. schema.c has their fields. */
typedef enum {
    ENTRY_SLICE_BEGIN,
    ENTRY_SLICE_END,
    ENTRY_INSTANT,
    ENTRY_TRACK_COUNTER,
    ENTRY_RENDER_STAGE,
    ENTRY_QUEUE_SUBMIT,
    ENTRY_PACKETS_LOST, /* the last whose ids are a claim */
    ENTRY_GPU_COUNTER,
    ENTRY_GPU_MEMORY,
    ENTRY_GPU_FREQUENCY,
    ENTRY_FRAME,
    ENTRY_TASK_STATE,
    ENTRY_TASK_RENAME,
    ENTRY_CPU_FREQUENCY,
    ENTRY_SAMPLE,
    ENTRY_KIND_COUNT,
} EntryKind;

/* The words of an ENTRY_TASK_STATE. */
enum { STATE_CPU, STATE_TID, STATE_COMM, STATE_NAME, STATE_PRIORITY, STATE_IS_IDLE };

/* A word follows for each bit of `present`: a number, a double's bits or a NameId. */
typedef struct {
    Nanos time;
    uint32_t clock; /* until it is resolved */
    union {
        uint32_t claim; /* likewise */
        int32_t tid;
    };
    int32_t tgid; /* either is NO_PID when unknown */
    uint16_t kind, present;
} Entry;

enum { ENTRY_HEADER_WORDS = sizeof(Entry) / 8 };

static inline size_t entry_words(const Entry *entry)
{
    return ENTRY_HEADER_WORDS + (size_t)__builtin_popcount(entry->present);
}

/* What the process tree, or a track, says of a thread. */
typedef struct {
    int32_t tid, tgid;
    int32_t parent;       /* of a process; not positive when unknown */
    NameId comm, command; /* the second is of a process */
    bool is_reused;
    bool is_main, is_idle; /* where a kernel other than Linux says so */
} KnownTask;

/* An event that the file describes itself. Its fields are in schema.c's notation. */
typedef struct {
    NameId name, fields;
} DescribedEvent;

typedef struct {
    NameId path, build_id; /* the second in hex */
} SampledFile;

typedef struct {
    uint64_t address; /* as the file's symbols have it; 0 where the trace names the function */
    uint32_t file;
    NameId function, label; /* the second once the file is read */
} SampledFrame;

typedef struct {
    atomic_uint users;
    StringPool *strings;
    VEC(const char *) names;
    Source scratch; /* its descriptor is -1 when nothing needed it */
    VEC(PieceList) lists;
    VEC(FtraceWriter) writers;
    VEC(DescribedEvent) described;
    Map described_of_number; /* (writer, field number) */
    Map symbols;             /* (epoch, id) -> NameId */
    VEC(SampledFile) sampled_files;
    VEC(SampledFrame) sampled_frames;
    VEC(CallStack) sampled_stacks; /* whose functions are those frames */
    VEC(KnownTask) tasks;
    Map task_of_tid;
    VEC(Note) notes;
    Text carried;  /* a cut's lines for carried_read() */
    NameId unread; /* lists the packets that are not read */
    const char *format, *clock;
    Clocks clocks;
    uint64_t ftrace_clock; /* as bundles name it; 0 for BOOTTIME */
    bool has_ftrace_offset;
    Nanos ftrace_offset; /* from the ftrace clock to the trace's */
    bool ends_early;
} PerfettoIndex;

PerfettoIndex *index_build(const Source *source, const CaptureOptions *options, Error *error); /* or NULL */
void index_release(PerfettoIndex *index);
bool starts_with_packets(StrView head);

static inline const KnownTask *index_task(const PerfettoIndex *index, int32_t tid)
{
    uint32_t task = map_get(&index->task_of_tid, (uint32_t)tid, 0);
    return task == NONE ? NULL : &index->tasks.items[task];
}

#endif
