/*
 * perf.data. perf empties each CPU's buffer in turn, so the file is runs of samples that overlap in time,
 * with nothing to find a record's start by. It is therefore scanned once, for its names, its losses and its
 * pieces:
 *
 *   file      | CPU 0: 1 2 3 4 | CPU 1: 1 2 3 | CPU 0: 5 6 7 | CPU 1: 4 5 6 7 |
 *   pieces      a        b       c              d              e
 *   streams   a b d, and c e
 *
 * A piece is a chunk whose times are known. A stream is a chain of pieces that follow each other in time, so
 * the merge and a window's search take it for one CPU's pages. Its offsets count the pieces' bytes.
 */
#ifndef GPUGANTT_INPUT_FORMATS_PERF_PERF_H
#define GPUGANTT_INPUT_FORMATS_PERF_PERF_H

#include "mappings.h"
#include "names.h"

#include "input/core/state.h"

#include <pthread.h>
#include <stdatomic.h>

enum { MAX_ATTRIBUTES = 1 << 16, MAX_ENTRIES = 1 << 22 /* each of ids, names and pieces */ };

/* What is kept of a sample that was compressed. Its raw field and its chain follow, so the next may be at any
 * address. */
typedef struct __attribute__((packed)) {
    Nanos time;
    int32_t tgid, tid;
    uint32_t attribute;
    uint16_t cpu, raw_bytes, chain_bytes;
    uint8_t mode;
} CopiedSample;

#define COPIES NONE

/* Whole records, from a sample that is kept to another. */
typedef struct {
    uint64_t position; /* in its stream */
    uint64_t offset;   /* in its source */
    Interval range;
    uint32_t size;
    uint32_t source; /* in the index's, or COPIES */
    uint32_t before; /* during the scan: the piece with the previous sample of its first CPU, or NONE */
    uint32_t stream;
    bool follows_loss; /* on its first CPU */
} Piece;

typedef struct {
    uint64_t begin, end;
} Extent;

/* What the scan found. Every capture of the file shares it, and only reads it. */
typedef struct {
    atomic_uint users;
    StringPool *strings;
    Attributes attributes;
    VEC(Source) sources;   /* the file, and the others of its directory */
    Source copies;         /* where it `is_compressed` */
    Source tracing_source; /* another file's, where this one lacks its formats */
    Extent tracing_data;
    VEC(Piece) pieces; /* by stream, then by time */
    Names names;
    Mappings mappings; /* empty unless it has call chains */
    Map host_tids;     /* by the id in perf's pid namespace, where a tracepoint shows that they differ */
    Interval range;
    Losses losses;
    VEC(Note) notes;
    Text carried;
    uint32_t recorded_cpus, online_cpus; /* both 0 unless some were left out */
    bool is_of_tasks;
    bool is_compressed;
} PerfIndex;

/* For the addresses in a file's call chains. */
typedef struct {
    const Capture *capture;
    Programs *programs;
    pthread_mutex_t lock; /* for the rest, which is chosen on first use */
    bool has_chosen;
    KernelSymbols kernel;
    Kallsyms *opened;
} Naming;

/* A file's state, and its streams'. */
typedef struct {
    PerfIndex *index;
    Formats formats;
    Extent kallsyms; /* in the tracing source; only a cut has any */
    Naming naming;
} PerfFile;

const char *perf_clock_name(const Attributes *attributes);

/* header.c */
typedef struct {
    Extent data;          /* its end is as the header claims */
    Extent tracing_data;  /* empty when there is none */
    uint32_t online_cpus; /* 0 when unknown */
    Text *carried;        /* takes a cut's lines for carried_read() */
    Mappings *mappings;   /* takes the build ids, and what tells the kernel */
    bool is_pipe;
    bool is_unfinished; /* perf did not get to write its end, or that is cut off */
    bool heads_directory;
} PerfHeader;

bool perf_read_header(const Source *source, PerfHeader *header, Attributes *attributes, Error *error);
bool perf_read_formats(PerfFile *file, Capture *capture, Error *error);

/* scan.c. Leaves the pieces in the order of the files. */
bool perf_scan(PerfFile *file, const PerfHeader *header, const CaptureOptions *options, Error *error);

void perf_note_coverage(PerfIndex *index, const PerfHeader *header); /* coverage.c; once it is scanned */

/* pieces.c */
bool perf_chain_pieces(PerfIndex *index, Error *error);
void perf_add_streams(PerfFile *file, Capture *capture, Buffer *buffer);
bool perf_seek(const Stream *stream, uint64_t offset, Worker *worker, Landmark *found);
ChunkAnswer perf_next_chunk(Stream *stream, Chunk *chunk, Error *error);
void perf_decode(const Stream *stream, const Chunk *chunk, Worker *worker, Batch *batch);

/* What is left of a chunk. */
typedef struct {
    StrView bytes; /* padded; fewer than the chunk's when the file has shrunk */
    bool are_copies;
} Samples;

Samples perf_read_chunk(const PerfIndex *index, const Chunk *chunk, Bytes *room);
/* Takes the next sample that is kept. False at the end, or at what is no longer as it was scanned. */
bool perf_next_sample(const PerfFile *file, Samples *samples, Sample *sample);

/* chains.c */
KernelSymbols perf_kernel_symbols(PerfFile *file);
void perf_name_chain(PerfFile *file, Worker *worker, const Sample *sample, Chain *chain);
void perf_describe(Capture *capture, const OpenFile *opened, Trace *trace);

/* cut.c */
bool perf_cut(const Capture *capture, const CarriedList *carried, Output *output, Error *error);

#define PERF_NOTE(index, kind, ...)                                                                          \
    VEC_PUSH((index)->notes, (Note){kind, intern_format((index)->strings, __VA_ARGS__)})

extern const Container perf_container;

#endif
