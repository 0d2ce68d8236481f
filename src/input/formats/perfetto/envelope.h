/* The fields of a TracePacket. It has at most one payload. */
#ifndef GPUGANTT_INPUT_FORMATS_PERFETTO_ENVELOPE_H
#define GPUGANTT_INPUT_FORMATS_PERFETTO_ENVELOPE_H

#include "wire.h"

enum {
    PACKET_FTRACE = 1,
    PACKET_PROCESS_TREE = 2,
    PACKET_CLOCK_SNAPSHOT = 6,
    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE = 10,
    PACKET_TRACK_EVENT = 11,
    PACKET_INTERNED_DATA = 12,
    PACKET_SEQUENCE_FLAGS = 13,
    PACKET_FTRACE_STATS = 34,
    PACKET_SYNC_MARKER = 36,
    PACKET_STATE_CLEARED = 41,
    PACKET_PREVIOUS_DROPPED = 42,
    PACKET_ZLIB = 50,
    PACKET_GPU_COUNTERS = 52,
    PACKET_RENDER_STAGE = 53,
    PACKET_CLOCK_ID = 58,
    PACKET_DEFAULTS = 59,
    PACKET_TRACK_DESCRIPTOR = 60,
    PACKET_MODULE_SYMBOLS = 61,
    PACKET_VULKAN_CALL = 65,
    PACKET_PERF_SAMPLE = 66,
    PACKET_GPU_MEMORY = 71,
    PACKET_FRAME_TIMELINE = 76,
    PACKET_WRITER_PID = 79,
    PACKET_MACHINE = 98,
    PACKET_TASK_STATE = 117,
    PACKET_CPU_FREQUENCY = 118,
    PACKET_TASK_RENAME = 120,
    PACKET_KERNEL_TREE = 122,
    PACKET_GPU_FREQUENCY = 129,
    PACKET_ZSTD = 133,
    PACKET_CARRIED = 51966, /* ours, in a cut; far above Perfetto's numbers and its extensions' */
};

/* The service writes this into a packet of its own every few seconds. */
#define SYNC_MARKER "\x82\x47\x7a\x76\xb2\x8d\x42\xba\x81\xdc\x33\x32\x6d\x57\xa0\x79"

enum { FLAG_CLEARS_STATE = 1, FLAG_NEEDS_STATE = 2 };

typedef struct {
    uint64_t timestamp, clock_id, sequence, flags, pid, machine;
    bool has_timestamp, follows_drop;
    bool follows_loss; /* a drop that is not its sequence's first packet, or damage */
    StrView whole, interned, defaults, snapshot;
    WireField payload;
} Envelope;

#endif
