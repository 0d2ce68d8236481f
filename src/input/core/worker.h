/* One decoding thread's scratch space. */
#ifndef GPUGANTT_INPUT_CORE_WORKER_H
#define GPUGANTT_INPUT_CORE_WORKER_H

#include "stream.h"

enum { NAME_CACHE_BITS = 9, NAME_CACHE_SIZE = 1 << NAME_CACHE_BITS, PID_CACHE_SIZE = 256, COMM_BYTES = 16 };

/* Zero bytes after every chunk in memory, so that scanners may read a word or a vector past its end. */
enum { CHUNK_PADDING = 64 };

/* In place of an index in the catalog. */
enum { UNDECLARED = LOSS_EVENT };

/* Which events a read wants. */
typedef struct {
    Interval when;
    bool records[UNDECLARED + 1]; /* by index in the catalog */
    bool has_names;               /* of threads, from an earlier read */
} Demand;

typedef struct {
    uint64_t words[3]; /* its first, middle and last eight bytes: all there is of most names */
    const char *text;
    size_t length;
    uint32_t counter; /* its place in the worker's counts once it was seen as an event's name, else NONE */
    uint8_t event;    /* then its place in the catalog, or UNDECLARED */
    bool makes_jobs;
} CachedName;

/* The name that a field's raw value stands for. */
typedef struct {
    uint64_t value[2];
    const void *field; /* whose symbols name it; for a name's own bytes, what stands for their size */
    const char *text;
} NamedValue;

typedef struct {
    int32_t pid;
    char comm[COMM_BYTES];
} SeenName;

typedef struct {
    const Capture *capture;
    StringPool *strings;
    Demand demand;
    Bytes stored, plain;
    Text stack;
    void *zstd;
    struct Printer *printer;   /* made for the first binary event that is listed */
    struct FrameCache *frames; /* made for the first call chain */
    CachedName names[NAME_CACHE_SIZE];
    NamedValue values[NAME_CACHE_SIZE];
    SeenName seen_names[PID_CACHE_SIZE]; /* those that this batch already holds */
    IndexVec cpu_spans;                  /* CPU -> 1 + its place in the batch's facts */
    VEC(EventCount) counts;
    Map counter_of_name;
    VEC(uint64_t) format_counts; /* by place in the capture's format_names */
} Worker;

Worker *worker_new(const Capture *capture); /* which wants no records, and the capture's stretch */
void worker_free(Worker *worker);
uint32_t worker_counter(Worker *worker, const char *name);
/* Reads into somewhere in `room`, and pads what there was. */
StrView read_padded(const Source *source, uint64_t offset, size_t length, Bytes *room);

static inline bool interval_holds_time(Interval interval, Nanos time)
{
    return time >= interval.begin && time < interval.end;
}

/* Interns without taking the pool's lock, for the few names that make up nearly all of a trace. */
static ALWAYS_INLINE CachedName *worker_name(Worker *worker, StrView name)
{
    const uint8_t *bytes = (const uint8_t *)name.start;
    size_t length = MIN(name.length, MAX_NAME_BYTES);
    uint64_t words[] = {load_number(bytes, 8, false), 0, 0}; /* may run into the chunk's padding */
    if (length < 8) {
        words[0] &= (UINT64_C(1) << 8 * length) - 1;
    } else {
        words[1] = load_number(bytes + (length - 8) / 2, 8, false);
        words[2] = load_number(bytes + length - 8, 8, false);
    }
    uint64_t hash = (words[0] + words[2] * 31 + length) * UINT64_C(0x9e3779b97f4a7c15);
    CachedName *slot = &worker->names[hash >> (64 - NAME_CACHE_BITS)];
    bool same = slot->words[0] == words[0] && slot->words[1] == words[1] && slot->words[2] == words[2] &&
                slot->length == length;
    if (!same || !slot->text || (length > sizeof words && strncmp(slot->text, name.start, length) != 0))
        *slot = (CachedName){{words[0], words[1], words[2]},
                             intern(worker->strings, name.start, length),
                             length,
                             NONE,
                             UNDECLARED,
                             false};
    return slot;
}

/* Its text is NULL when it is new, and is then the caller's to set. */
static ALWAYS_INLINE NamedValue *worker_value(Worker *worker, const void *field, uint64_t first,
                                              uint64_t second)
{
    uint64_t hash = first * UINT64_C(0x9e3779b97f4a7c15) + second * UINT64_C(0xd6e8feb86659fd93);
    NamedValue *slot = &worker->values[hash >> (64 - NAME_CACHE_BITS)];
    if (slot->value[0] != first || slot->value[1] != second || slot->field != field)
        *slot = (NamedValue){{first, second}, field, NULL};
    return slot;
}

#endif
