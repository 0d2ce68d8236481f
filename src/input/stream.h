/*
 * How the readers, the threads and the merge fit together.
 *
 *   file -> buffers -> streams -> chunks --(any thread)--> batches --(merge)--> records in time order
 *
 * A buffer is one ftrace instance, or a text file. A stream is a run of chunks that should be in time
 * order: one CPU's pages, or a text file's lines. A chunk can be decoded with no knowledge of any other.
 */
#ifndef GPUGANTT_INPUT_STREAM_H
#define GPUGANTT_INPUT_STREAM_H

#include "gpugantt/capture.h"

enum { CHUNK_BYTES = 256 << 10, NAME_CACHE_SIZE = 512, PID_CACHE_SIZE = 256 };

/* Zero bytes after every chunk in memory, so that scanners may read a word or a vector past its end. */
enum { CHUNK_PADDING = 64 };

typedef struct {
    uint32_t cpu;
    uint32_t open_loss; /* index of a loss that lasts until this CPU's next event, or NONE */
    uint64_t events;
    Nanos first, last, longest_gap;
} CpuSpan;

/* What the recorder says about one CPU. */
typedef struct {
    bool known;
    uint64_t overwritten, refused, read;
} CpuClaim;

typedef struct {
    uint64_t count, first; /* line numbers count from 1 */
} LineFaults;

/* What was learned of a chunk, or of a whole buffer, beyond its records. */
typedef struct {
    uint64_t events, lines;
    Interval span;
    VEC(CpuSpan) cpus;
    VEC(Loss) losses; /* an end is UNKNOWN when it lies outside the chunk */
    LineFaults unread;
    const char *unknown_variant; /* a declared event that lacks a field */
    const char *damage;          /* the first thing found wrong */
    uint64_t damage_offset, damage_count;
    uint64_t cut_line;
    bool has_header, counts_ticks, has_job_events;
    bool has_totals; /* the header says how many events were kept and written */
    uint64_t overwritten;
} Facts;

typedef struct {
    const Source *source;
    const char *name; /* of the instance; "" for the top one */
    bool is_text;
    Facts facts; /* its `cpus` are indexed by CPU */
    VEC(CpuClaim) claims;
} Buffer;

typedef struct {
    uint64_t offset, size; /* in the source */
    uint32_t stream;
    Interval span; /* known after the first read */
    uint64_t events;
} Chunk;

typedef struct {
    Event event;
    size_t fields_at; /* in the batch's listing_text */
} ListedEvent;

typedef struct {
    VEC(uint64_t) records;
    Nanos latest_record;
    bool unsorted;
    Facts facts;
    VEC(Thread) names; /* of threads, from scheduler events */
    bool listing;      /* describe every event instead of decoding the declared ones */
    VEC(ListedEvent) listed;
    Text listing_text;
} Batch;

typedef struct {
    uint64_t words[3]; /* its first, middle and last eight bytes: all there is of most names */
    const char *text;
    size_t length;
    uint32_t counter; /* its place in the worker's counts once it was seen as an event's name, else NONE */
    uint32_t event;   /* then its place in the catalog, or NONE */
} CachedName;

/* One thread's scratch space. */
typedef struct {
    const Capture *capture;
    Bytes stored, plain;
    void *zstd;
    CachedName names[NAME_CACHE_SIZE];
    int32_t named_pids[PID_CACHE_SIZE]; /* whose names this batch already holds */
    IndexVec cpu_spans;                 /* CPU -> 1 + its place in the batch's facts */
    VEC(EventCount) counts;
    Map counter_of_name;
    VEC(uint64_t) format_counts; /* by place in the capture's format_names */
} Worker;

typedef struct Stream Stream;

struct Stream {
    void (*decode)(const Stream *stream, const Chunk *chunk, Worker *worker, Batch *batch);
    void *format; /* the decoder's own */
    Buffer *buffer;
    uint32_t cpu;
    uint32_t first_chunk, chunk_count;
    uint64_t begin, end; /* in the source */
    uint32_t page_size;
    bool compressed;
    bool in_ticks;   /* its clock does not count nanoseconds */
    bool ends_early; /* the file lacks its last pages */
};

typedef struct {
    Source source;
    const char *format;
    const Importer *importer;
    struct DatFile *dat;
} OpenFile;

struct Capture {
    const Catalog *catalog;
    StringPool *strings;
    CaptureOptions options;
    Map event_of_name;        /* interned name -> index in the catalog */
    const char *sched_switch; /* interned */
    struct TextSyntax *syntax;
    VEC(OpenFile *) files;
    VEC(Buffer *) buffers;
    VEC(Stream) streams;
    VEC(Chunk) chunks;
    VEC(const char *) format_names; /* of all trace.dat files */
    Map opened;                     /* (device, inode) */
    bool indexed;                   /* every chunk's span is known */
    Nanos start;
    Trace findings; /* notes and event counts, kept until there is a trace to give them to */
    Map counter_of_name;
    Map name_of_pid; /* -> index in thread_names */
    VEC(const char *) thread_names;
};

/* capture.c */
OpenFile *capture_add_file(Capture *capture, Source source, const char *format); /* takes the source */
Buffer *capture_add_buffer(Capture *capture, const Source *source, const char *name);
void capture_add_stream(Capture *capture, Stream stream);
void capture_add_chunk(Capture *capture, uint64_t offset, uint64_t size); /* to the last stream */
const char *capture_thread_name(const Capture *capture, int32_t pid, const char *comm);

/* tally.c: folds a batch's facts into its buffer's. A stream's batches must come in order. */
void tally_batch(Capture *capture, uint32_t chunk, const Batch *batch);
void tally_worker(Capture *capture, const Worker *worker);

/* batch.c */
void batch_decode(Batch *batch, Worker *worker, uint32_t chunk);
void batch_free(Batch *batch);
void worker_free(Worker *worker);
CpuSpan *batch_cpu(Batch *batch, Worker *worker, uint32_t cpu); /* valid until another CPU is added */
void batch_open_loss(Batch *batch, CpuSpan *cpu, LossKind kind, int64_t events);
void batch_close_loss(Batch *batch, CpuSpan *cpu, Nanos time);
void batch_damage(Batch *batch, uint64_t offset, const char *cause);
void batch_add_message(Batch *batch, Record *record, unsigned field, Span message);
void batch_name_thread(Batch *batch, Worker *worker, int32_t pid, Span comm);
void batch_list(Batch *batch, Event event); /* its fields are what is then added to listing_text */

uint32_t worker_counter(Worker *worker, const char *name);
/* Reads into somewhere in `room`, and pads what there was. */
Span read_padded(const Source *source, uint64_t offset, size_t length, Bytes *room);

static ALWAYS_INLINE void batch_count_event(Batch *batch, CpuSpan *cpu, Nanos time)
{
    if (cpu->open_loss != NONE)
        batch_close_loss(batch, cpu, time);
    if (cpu->events++ == 0)
        cpu->first = cpu->last = time;
    cpu->longest_gap = MAX(cpu->longest_gap, llabs(time - cpu->last));
    cpu->first = MIN(cpu->first, time);
    cpu->last = MAX(cpu->last, time);
    batch->facts.events++;
}

/* Room for a record of the event just counted. It joins the batch only with batch_keep_record(). */
static ALWAYS_INLINE Record *batch_begin_record(Batch *batch, Nanos time, uint32_t cpu, uint32_t event,
                                                size_t fields)
{
    enum { MOST_WORDS = (sizeof(Record) + MAX_FIELDS * sizeof(Value) + MAX_MESSAGE_BYTES + 8) / 8 };
    VEC_RESERVE(batch->records, batch->records.count + MOST_WORDS);
    Record *record = (Record *)(batch->records.items + batch->records.count);
    __builtin_prefetch((char *)record + 512, 1); /* the merge, on another core, read it last */
    batch->unsorted |= time < batch->latest_record;
    batch->latest_record = time;
    *record = (Record){.time = time,
                       .ordinal = (uint32_t)batch->facts.events - 1,
                       .words = (uint16_t)(sizeof(Record) / 8 + fields),
                       .cpu = (uint16_t)cpu,
                       .event = (uint8_t)event};

    return record;
}

static inline void batch_keep_record(Batch *batch, const Record *record)
{

    batch->records.count += record->words;
}

/* Interns without taking the pool's lock, for the few names that make up nearly all of a trace. */
static ALWAYS_INLINE CachedName *worker_name(Worker *worker, Span name)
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
    CachedName *slot = &worker->names[(hash >> 40) % NAME_CACHE_SIZE];
    bool same = slot->words[0] == words[0] && slot->words[1] == words[1] && slot->words[2] == words[2] &&
                slot->length == length;
    if (!same || !slot->text || (length > sizeof words && strncmp(slot->text, name.start, length) != 0))
        *slot = (CachedName){{words[0], words[1], words[2]},
                             intern(worker->capture->strings, name.start, length),
                             length,
                             NONE,
                             NONE};
    return slot;
}

static inline size_t spec_field_count(const EventSpec *spec)
{
    size_t count = 0;
    while (count < MAX_FIELDS && spec->fields[count].name)
        count++;
    return count;
}

#endif
