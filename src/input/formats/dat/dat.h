/* trace.dat, as trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5) specify it. */
#ifndef GPUGANTT_INPUT_FORMATS_DAT_DAT_H
#define GPUGANTT_INPUT_FORMATS_DAT_DAT_H

#include "writer.h"

#include "input/core/state.h"
#include "input/ftrace/clock.h"
#include "input/ftrace/formats.h"

typedef enum { COMPRESSION_NONE, COMPRESSION_ZSTD, COMPRESSION_ZLIB } Compression;

typedef struct DatFile DatFile;

/* A stream's state. */
typedef struct {
    DatFile *dat;
    const char *clock_name; /* "" when unknown */
    PageClock clock;
    uint32_t page_size;
    uint64_t chunk_bytes;
    uint64_t listed_bytes; /* that its chunks unpack to, as far as they were last listed */
    bool compressed;
    bool in_ticks; /* its clock does not count nanoseconds */
} DatCpu;

struct DatFile {
    Capture *capture;
    const Source *source;
    Formats formats;
    uint32_t page_size;
    Compression compression;
    PageClock clock;
    VEC(GuestSamples) guest_cpus;
    VEC(DatOption) options; /* those that would hold for a part of the file too */
    TaskTable tasks;
    uint64_t kallsyms_offset; /* of their size, or in version 7 of their section */
    VEC(DatCpu *) cpus;
    uint64_t stored_bytes; /* of all buffers */
    uint64_t listed_bytes; /* of all CPUs */
};

/* One CPU's data, or one buffer, as the header describes it. */
typedef struct {
    uint32_t cpu;
    uint64_t offset, size;
} CpuData;

typedef struct {
    char name[64], clock[32];
    uint32_t page_size;
    uint64_t section; /* version 7: where its data section starts */
    bool compressed;
    bool lacks_cpus; /* the file is cut, and the table that lists them is gone */
    VEC(CpuData) cpus;
} DatBuffer;

/* pages.c */
bool dat_add_buffer(DatFile *dat, const DatBuffer *described, Buffer **added, Error *error);
bool dat_seek(const Stream *stream, uint64_t offset, Worker *worker, Landmark *found);
ChunkAnswer dat_next_chunk(Stream *stream, Chunk *chunk, Error *error);
void dat_decode(const Stream *stream, const Chunk *chunk, Worker *worker, Batch *batch);

typedef struct {
    void (*take)(void *context, const uint8_t *page, size_t size, uint64_t offset);
    void (*damage)(void *context, uint64_t offset, const char *cause);
    void *context;
} PageSink;

/* An offset is where the page stands in the file, or where its compressed block does. */
void dat_read_pages(const Stream *stream, const Chunk *chunk, Worker *worker, PageSink sink);

/* cut.c */
bool dat_cut(const Capture *capture, const CarriedList *carried, Output *output, Error *error);
/* Adds the capture's buffers and CPUs. `order` gets its streams, keyed by buffer * MAX_CPUS + CPU. */
bool dat_outline_buffers(const Capture *capture, DatOutline *outline, KeyedVec *order, Error *error);

/* cut_options.c. Their data goes in `texts`. */
void dat_outline_cut_options(DatOutline *outline, const DatFile *dat, Arena *texts);

extern const Container dat_container;

#endif
