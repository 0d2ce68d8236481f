/* An index as one capture sees it: with that capture's strings, and ids that differ from its other files'. */
#ifndef GPUGANTT_INPUT_SORTED_FILE_H
#define GPUGANTT_INPUT_SORTED_FILE_H

#include "index.h"

#include "input/core/state.h"

#include "gpugantt/input/trace_event.h"

typedef struct {
    int32_t tid, tgid;          /* as a Record has them */
    const char *comm, *command; /* the second is its process's name */
    uint32_t scope;             /* within which correlations count */
    uint32_t device;            /* among the capture's, or NONE */
} TrackIds;

/* The event that a kind of entry is to the drivers, and what each of its fields is. */
typedef struct {
    uint8_t event, field_count;
    uint8_t sources[MAX_FIELDS];
} EntryBinding;

typedef struct SortedFile SortedFile;

typedef struct {
    const SortedFile *file;
    const EntryRun *run;
} RunStream;

struct SortedFile {
    EntryIndex *index;
    const Source *source;
    Source kernel_text;
    Nanos base;
    const char **names; /* by NameId */
    TrackIds *tracks;
    RunStream *streams;
    EntryBinding bindings[ENTRY_KIND_COUNT];
};

/* file.c: a container's calls. `build` makes the index, unless another capture has it. */
typedef EntryIndex *IndexBuilder(const Source *source, const CaptureOptions *options, Error *error);
bool sorted_open(Capture *capture, OpenFile *opened, IndexBuilder *build, Error *error);
void sorted_close(OpenFile *opened);
bool sorted_seek(const Stream *stream, uint64_t offset, Worker *worker, Landmark *found);
ChunkAnswer sorted_next_chunk(Stream *stream, Chunk *chunk, Error *error);
void sorted_describe(Capture *capture, const OpenFile *opened, Trace *trace);

/* decode.c */
void sorted_bind(SortedFile *file, const Capture *capture);
void sorted_decode(const Stream *stream, const Chunk *chunk, Worker *worker, Batch *batch);

/* ids.c */
void ids_assign(Capture *capture, SortedFile *file);
void ids_describe(const Capture *capture, const SortedFile *file, Trace *trace);

/* text.c. An entry's event as a JSON object: the file's own where it has one. Valid until `room` changes. */
StrView entry_text(const SortedFile *file, const EntryRun *run, const Entry *entry, Bytes *room);
void entry_list_fields(Text *out, StrView json);
/* The caller closes the object. */
void entry_open_event(Json *json, const SortedFile *file, const char *phase, uint32_t track,
                      const char *name);

/* cut.c */
bool sorted_cut(const Capture *capture, const CarriedList *carried, Output *output, Error *error);

#define SORTED_CONTAINER_CALLS                                                                               \
    .is_indexed_whole = true, .close = sorted_close, .seek = sorted_seek, .next_chunk = sorted_next_chunk,   \
    .decode = sorted_decode, .describe = sorted_describe, .cut = sorted_cut, .cut_clips = true,              \
    .cut_format = "Trace Event JSON"

#endif
