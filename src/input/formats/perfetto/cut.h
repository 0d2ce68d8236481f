/*
 * A cut is made for a public bug report, so it is written from lists of the fields to keep. It holds the
 * events of its stretch, clocks, and of the tables only the entries that those events use. A table may come
 * before or after its use, so the file is scanned twice: the first pass notes the uses and writes nothing.
 */
#ifndef GPUGANTT_INPUT_FORMATS_PERFETTO_CUT_H
#define GPUGANTT_INPUT_FORMATS_PERFETTO_CUT_H

#include "envelope.h"
#include "file.h"
#include "scan.h"

#include "input/core/cut.h"

/* What an event may use. The values of Table come before these: an id within an epoch or a sequence. */
typedef enum {
    USE_MISSING_ID = 64, /* its place in Scan.missing_ids */
    USE_COUNTER,         /* within its set, or NONE */
    USE_EVENT_KIND,      /* a described ftrace event, within its writer */
    USE_EXPECTED,        /* a frame's token, within its layer */
    USE_DESCRIPTOR,      /* the number of its packet */
    USE_TRACK_NAME,      /* likewise */
    USE_UNKNOWN_TRACK,   /* a uuid that is yet to be described */
    USE_CLAIM,
    USE_TASK,      /* its ids */
    USE_TASK_NAME, /* and its names */
    USE_OWN_NAME,  /* the events name it, so the process tree need not */
} Use;

/* The entry of the process tree that was current during the stretch. */
typedef struct {
    uint64_t packet;
    Nanos time;
    int32_t tgid;
} TreeEntry;

/* What the first pass finds. */
typedef struct {
    Map used;
    IndexVec named_tasks;
    Int64Vec descriptor_of_track; /* by place: the number of the latest's packet */
    VEC(TreeEntry) entries;
    Map entry_of_task; /* (id, whether it is a thread's) */
} Uses;

typedef struct {
    uint32_t sequence, cpu;
    PendingLosses losses;
    bool has_bundles;
} CutCpu;

struct Cutting {
    const Capture *capture;
    const PerfettoFile *file;
    Uses *uses;
    Output *output;   /* NULL in the first pass */
    uint64_t packets; /* so far */
    uint32_t claim;   /* of the packet's event, or NONE */
    VEC(CutCpu) cpus;
    Map cpu_of_key;    /* (writer, CPU) */
    Map kept_frames;   /* cookie */
    Map kept_counters; /* uuid */
    Map kept_stacks;   /* (table and epoch, place) */
    Text packet, payload;
    Text interned; /* the packet's tables */
};

static inline void note_use(Cutting *cutting, unsigned use, uint32_t scope, uint64_t id)
{
    if (!cutting->output)
        map_put(&cutting->uses->used, key_of_pair(use, scope), id, true);
}

static inline bool is_used(const Cutting *cutting, unsigned use, uint32_t scope, uint64_t id)
{
    return map_get(&cutting->uses->used, key_of_pair(use, scope), id) != NONE;
}

/* Every keep_…() adds what is kept of its message to `payload`. */

/* cut.c */
bool perfetto_cut(const Capture *capture, const CarriedList *carried, Output *output, Error *error);
void cut_packet(Scan *scan, const Packet *packet, const Envelope *envelope); /* once it has been scanned */

/* cut_bundle.c. These return false when there is nothing to write. */
bool keep_bundle(Scan *scan, const Sequence *sequence, StrView bundle);
bool keep_last_losses(Cutting *cutting, CutCpu *cpu);

/* cut_gpu.c. Of a packet that is not inside the stretch, these keep only the tables that others use. */
void keep_render_stage(Scan *scan, const Sequence *sequence, StrView bytes, bool is_inside);
void keep_gpu_counters(Scan *scan, const Sequence *sequence, StrView bytes, bool is_inside);
void keep_interned(Scan *scan, const Sequence *sequence, StrView data, Text *out);
void forget_unresolved_ids(Scan *scan); /* once the stages are finished */

/* cut_tracks.c */
void keep_track_event(Scan *scan, const Sequence *sequence, StrView bytes);
void keep_track_descriptor(Scan *scan, StrView bytes);

/* cut_samples.c */
void keep_sample(Scan *scan, const Sequence *sequence, StrView bytes);
void keep_sample_defaults(Text *out, StrView bytes); /* of the packet's defaults */

/* cut_tasks.c */
void use_task(Cutting *cutting, int32_t tid); /* with its names, and its process */
void keep_process_tree(Scan *scan, WireField tree, Nanos time);
void settle_task_uses(Scan *scan); /* once the claims are settled */

#endif
