/* traced_perf's samples. Its writers intern the same stacks again after each clearing, so the index has its
 * own. */
#ifndef GPUGANTT_INPUT_FORMATS_PERFETTO_SAMPLES_H
#define GPUGANTT_INPUT_FORMATS_PERFETTO_SAMPLES_H

/* Fields of InternedData, each of which only refers to those before it. */
enum {
    TABLE_BUILD_IDS = 16,
    TABLE_PATHS = 17,
    TABLE_FUNCTIONS = 5,
    TABLE_MAPPINGS = 19,
    TABLE_FRAMES = 6,
    TABLE_CALLSTACKS = 7
};

enum { INTERNED_ID = 1, INTERNED_TEXT = 2 };
enum { MAPPING_BUILD_ID = 2, MAPPING_PATH = 7 };
enum { FRAME_FUNCTION = 2, FRAME_MAPPING = 3, FRAME_ADDRESS = 4 };
enum { CALLSTACK_FRAMES = 2 }; /* from the outermost */
enum {
    PERF_CPU = 1,
    PERF_PID = 2,
    PERF_TID = 3,
    PERF_CALLSTACK = 4,
    PERF_MODE = 5,
    PERF_LOST = 17,
    PERF_SKIPPED = 18
};
/* The defaults say what sets the samples' pace. */
enum {
    PERF_DEFAULTS = 12,
    PERF_TIMEBASE = 1,
    TIMEBASE_TRACEPOINT = 3,
    TIMEBASE_COUNTER = 4,
    TIMEBASE_RAW = 5,
    TRACEPOINT_NAME = 1
};

/* The words of an ENTRY_SAMPLE. */
enum { SAMPLED_CPU, SAMPLED_STACK, SAMPLED_KIND };

#endif
