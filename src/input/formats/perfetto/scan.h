/* The pass that makes the index. A function here that returns a bool gives false for a damaged packet. */
#ifndef GPUGANTT_INPUT_FORMATS_PERFETTO_SCAN_H
#define GPUGANTT_INPUT_FORMATS_PERFETTO_SCAN_H

#include "index.h"
#include "unpacker.h"
#include "wire.h"

#include "input/symbols/chain.h"
#include "input/unwrap/spool.h"

#include "gpugantt/base/sort.h"

/* Past one of these, a file is refused. The manual states them. */
enum {
    MOST_SEQUENCES = 1 << 18,
    MOST_INTERNED = 1 << 21, /* at one time; also of names, tracks, tasks, clocks and open frames */
    MOST_DESCRIBED_EVENTS = 1 << 13,
    MOST_CPU_STREAMS = 1 << 14,
    MOST_FTRACE_WRITERS = 1 << 10,
};

enum { PAYLOAD_NUMBERS = 256 };
/* Threads whose ids need over 31 bits, as on QNX, are numbered from here. */
enum { FIRST_WIDE_TID = 2000000001 };

/* A sequence's tables. The first five are the fields of InternedData that hold them, as are samples.h's. */
typedef enum {
    TABLE_EVENT_NAMES = 2,
    TABLE_CONTEXT_PIDS = 23,
    TABLE_GPU_NAMES = 24,
    TABLE_KERNEL_SYMBOLS = 26, /* kept in the index, for the bundles */
    TABLE_COUNTER_SETS = 47,
    TABLE_OLD_QUEUES,
    TABLE_OLD_STAGES,
    TABLE_OLD_CONTEXT_PIDS,
} Table;

/* One writer's packets. */
typedef struct {
    uint32_t id;
    uint32_t epoch; /* changes when its state is cleared; unique in the file */
    Map interned;   /* (Table, id) */
    uint32_t default_clock;
    uint64_t default_track;
    ChainKind chain;        /* of its samples */
    uint32_t ftrace_writer; /* or NONE */
    uint32_t damages;       /* the file's, at its last packet */
    bool has_packets, lacks_state, has_stages, has_task_states, owes_loss;
    Nanos last_time; /* of its last entry, on `last_clock`; else UNKNOWN */
    uint32_t last_clock;
} Sequence;

typedef struct {
    Sequence *sequence; /* valid while it is read; NULL once it is kept */
    Nanos time;         /* UNKNOWN when it has none */
    uint32_t clock;     /* NONE for the trace's */
    int32_t pid;        /* of its writer, or NO_PID */
} Packet;

/* Ids as a packet gives them, which may be a PID namespace's. Any may be NO_PID. */
typedef struct {
    int32_t writer, pid, tid;
    int32_t host_pid, host_tid; /* once the file is read */
    NameId name;                /* of the thread, or with no tid of the process */
    bool is_described;          /* by a track */
} Claim;

typedef struct {
    uint64_t parent;
    int32_t writer;
    int32_t tid, tgid; /* as claimed; NO_PID unless it is a thread's or a process's own */
    uint32_t claim;    /* or NONE; once the file is read, that of the nearest track above that has one */
    NameId name, unit;
    bool is_incremental;
    uint32_t epoch; /* of `total` */
    double factor, total;
} Track;

/* An id that a stage used when its sequence had no entry for it. */
typedef struct {
    uint64_t id;
    uint32_t sequence;
    Table table;
    uint32_t value;        /* from later in the file, or NONE */
    uint32_t claim;        /* of a context; else NONE */
    bool is_unstable;      /* it may have meant something else then */
    bool is_queue_of_work; /* and not of labels */
} MissingId;

typedef struct {
    NameId name, unit;
    bool looks_forward;
} CounterSpec;

/* A frame of the timeline, between its start and its end. */
typedef struct {
    Packet start;
    bool is_expected, is_open;
    uint64_t token, display_token, jank, present_type, on_time;
    NameId layer;
    Nanos end; /* of an expected one */
} OpenFrame;

typedef VEC(uint64_t) Words;

typedef struct {
    Map files, frames, stacks; /* the index's, by what they hold */
    Words numbers;
    int64_t lost;
} Sampling;

typedef struct Cutting Cutting;

typedef struct {
    PerfettoIndex *index;
    Cutting *cutting; /* when the pass is made again to write a cut: no events are then kept */
    const Source *source;
    const CaptureOptions *options;
    Error *error;
    bool is_refused;
    uint64_t offset; /* of the file's packet that is being read */
    int32_t writer;  /* that packet's trusted_pid, or NO_PID */
    Map name_ids;
    Unpacker unpacker;
    uint64_t unpacked_bytes;
    Spool scratch;
    bool has_scratch;

    VEC(Sequence) sequences;
    Map sequence_of_id;
    uint32_t epochs;
    size_t interned;
    uint32_t usual_clock; /* the first entry's */

    Map list_of_cpu; /* (writer, CPU) */

    VEC(Claim) claims;
    Map claim_of_ids; /* (writer, pid and tid) */
    Map wide_tids;
    Map ids; /* see claims.c */

    VEC(Track) tracks;
    Map track_of_uuid;  /* (uuid, writer), and (uuid, 0) for the latest */
    Map specifications; /* (sequence or 0 and Table, id): these outlast a clearing */
    VEC(MissingId) missing_ids;
    Map missing_of_id; /* (sequence and Table, id) */
    Int64Vec gpu_ids;  /* of the stages */
    Map listed_gpus;
    VEC(CounterSpec) counters;
    Map counter_of_id;   /* (scope, id): see scan_counters.c */
    IndexVec gpu_of_set; /* NONE where its events say */
    VEC(OpenFrame) frames;
    IndexVec free_frames;
    Map frame_of_cookie, expected_frames; /* the second by (token, layer and pid) */

    Sampling sampling;

    Words run; /* the latest entries */
    Spool earlier_runs;
    Int64Vec run_sizes; /* of those, in words */

    uint32_t damages;
    uint64_t first_damage, foreign_packets, stateless_packets, untimed_events, dropped_runs;
    uint64_t unread_packets[PAYLOAD_NUMBERS]; /* by payload; 0 has those of higher numbers */
} Scan;

/* index.c */
bool scan_for_cut(const Source *source, const CaptureOptions *options, Cutting *cutting, Error *error);
NameId scan_name(Scan *scan, StrView text);
NameId scan_numbered_name(Scan *scan, const char *noun, uint64_t number); /* "queue 3" */
void scan_note(Scan *scan, NoteKind kind, const char *format, ...) PRINTF_LIKE(3, 4);
/* Refuses the file when there are more than `most` of something. */
bool scan_allows(Scan *scan, size_t count, size_t most, const char *what);
uint64_t scan_keep(Scan *scan, const void *bytes, size_t size); /* returns its offset in the scratch file */
void list_add_piece(PieceList *list, Piece piece);

/* packets.c. `offset` is where the bytes are in the file, or UNPACKED. */
#define UNPACKED UINT64_MAX
void scan_packet(Scan *scan, StrView bytes, uint64_t offset);
void scan_damage(Scan *scan);
uint32_t sequence_lookup(const Sequence *sequence, Table table, uint64_t id); /* NONE when absent */
void sequence_intern(Scan *scan, Sequence *sequence, Table table, uint64_t id, uint32_t value);

static inline int32_t as_pid(uint64_t number)
{
    return number > 0 && number <= INT32_MAX ? (int32_t)number : NO_PID;
}

/* process_tree.c */
bool scan_process_tree(Scan *scan, StrView tree);
KnownTask *scan_task(Scan *scan, int32_t tid, int32_t tgid); /* NO_PID says nothing of its process */
/* A command line's program, without its folder and its arguments: "/usr/bin/vkcube --c 9" is vkcube. */
StrView program_of(StrView command);

/* claims.c. A claim is made for the packet that is being read. Equal ones are shared, unless one is new. */
uint32_t scan_claim(Scan *scan, int32_t pid, int32_t tid);
uint32_t scan_new_claim(Scan *scan, int32_t pid, int32_t tid);
/* The packet is one that a program can only write of itself, such as its own call. */
void scan_writer_is_program(Scan *scan);
void scan_inner_pid(Scan *scan, int32_t pid, int32_t inner);
void scan_inner_tid(Scan *scan, int32_t pid, int32_t tid, int32_t inner);
void scan_settle_claims(Scan *scan);

/* scan_ftrace.c */
bool scan_bundle(Scan *scan, const Packet *packet, StrView bundle, uint64_t offset);
bool scan_ftrace_counts(Scan *scan, const Packet *packet, StrView stats);
void scan_finish_ftrace(Scan *scan);

/* scan_kernel.c */
int32_t scan_tid(Scan *scan, uint64_t tid); /* as as_pid(), but one that is too large gets a number */
bool scan_task_state(Scan *scan, const Packet *packet, StrView event);
bool scan_task_rename(Scan *scan, const Packet *packet, StrView event);
bool scan_cpu_frequency(Scan *scan, const Packet *packet, StrView event);
bool scan_kernel_tree(Scan *scan, StrView tree);
void resolve_task_state(const Scan *scan, Entry *entry);

/* scan_samples.c */
bool is_table_of_stacks(uint32_t number);
bool scan_stack_tables(Scan *scan, Sequence *sequence, StrView data);
void scan_sample_defaults(Sequence *sequence, const Message *defaults);
bool is_sample_of_stack(const Sequence *sequence, const Message *sample);
bool scan_sample(Scan *scan, const Packet *packet, StrView bytes);
bool scan_module_symbols(Scan *scan, StrView bytes);
void scan_finish_samples(Scan *scan);

/* unread.c */
void scan_unread(Scan *scan, uint32_t payload_number);
void scan_finish_unread(Scan *scan);

/* scan_tracks.c */
uint32_t scan_track_place(const Scan *scan, uint64_t uuid, int32_t writer); /* NONE when absent */
const Track *scan_find_track(const Scan *scan, uint64_t uuid);              /* NULL when absent */
StrView described_process_name(const Message *process); /* of a ProcessDescriptor, without arguments */
bool scan_track_descriptor(Scan *scan, StrView descriptor);
bool scan_track_event(Scan *scan, const Packet *packet, StrView event);
void scan_finish_tracks(Scan *scan);
void resolve_track(const Scan *scan, Entry *entry, int32_t writer); /* once they are finished */

/* scan_stages.c */
bool scan_render_stage(Scan *scan, const Packet *packet, StrView event);
bool scan_vulkan_call(Scan *scan, const Packet *packet, StrView event);
/* An id that is interned now was missing before, perhaps. `is_ahead` if it comes in a table, before its use.
 */
void scan_find_missing(Scan *scan, const Sequence *sequence, Table table, uint64_t id, uint32_t value,
                       bool is_ahead);
void scan_finish_stages(Scan *scan); /* before the claims are settled */
void resolve_stage(Scan *scan, Entry *entry);

/* scan_counters.c */
bool scan_counter_set(Scan *scan, Sequence *sequence, const Message *interned);
bool scan_gpu_counters(Scan *scan, const Packet *packet, StrView event);
bool scan_gpu_level(Scan *scan, const Packet *packet, EntryKind kind, StrView event);

enum { CHROME_STATE = 1, CHROME_AFFECTS_SMOOTHNESS = 5, CHROME_LAYER_TREE = 11 };
WireField chrome_frame_report(StrView event); /* which has those fields; its number is 0 if there is none */

/* scan_frames.c */
bool scan_frame(Scan *scan, const Packet *packet, StrView event);
void scan_finish_frames(Scan *scan);

/* runs.c. `values` has a place for each of the kind's fields, of which `present` chooses. */
void scan_add_entry(Scan *scan, const Packet *packet, Entry entry, const uint64_t *values);
void scan_finish_runs(Scan *scan);

/* For a kind whose ids are the host's. */
static inline Entry entry_of(EntryKind kind, int32_t pid, unsigned present)
{
    return (Entry){.tid = pid, .tgid = pid, .kind = (uint16_t)kind, .present = (uint16_t)present};
}

/* The word of a field that is present. */
static inline uint64_t *entry_value(Entry *entry, unsigned field)
{
    return (uint64_t *)(entry + 1) + __builtin_popcount(entry->present & ((1U << field) - 1));
}

#endif
