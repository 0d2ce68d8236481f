/* The input files: opened whatever their wrapping, read as one stream of records, and re-read on demand. */
#ifndef GPUGANTT_INPUT_CAPTURE_H
#define GPUGANTT_INPUT_CAPTURE_H

#include "gpugantt/base/output.h"
#include "gpugantt/input/record.h"
#include "gpugantt/input/source.h"
#include "gpugantt/model/trace.h"

typedef struct {
    VEC(const EventSpec *) events;
} Catalog;

typedef struct {
    unsigned threads;    /* 0 for one per CPU */
    uint64_t clock_rate; /* in Hz, for a trace clock that does not count nanoseconds; 0 when unknown */
    const char *kallsyms, *symfs; /* symbols for a trace from another machine; NULL for none */
    bool with_on_demand;          /* capture_read() hands over ROLE_ON_DEMAND events too */
    /* Unless 0, opening goes through about this much of a file at most, and the rest may seem cut off. It
     * fails for a small file, and for one whose start says nothing by itself. */
    uint64_t head_bytes;
    /* Unless 0, compressed text of this size or more gets no temporary copy until capture_spool_to_file(). */
    uint64_t uncopied_from_bytes;
    /* Called now and then, on the calling thread; false cancels. `total` is 0 when unknown. May be NULL. */
    bool (*progress)(void *context, const char *stage, uint64_t done, uint64_t total);
    void *progress_context;
} CaptureOptions;

typedef struct Capture Capture;

/* The catalog and the pool must outlive the capture. */
Capture *capture_new(const Catalog *catalog, StringPool *strings, CaptureOptions options);
void capture_free(Capture *capture);
void capture_forget_progress(Capture *capture); /* whose context may not outlive the load */
bool capture_add(Capture *capture, const char *path, Error *error);     /* "-" is standard input */
bool capture_add_source(Capture *capture, Source source, Error *error); /* which it takes */
/* Whether the input has no copy to read again. If so, capture_read() then hands over on-demand events too. */
bool capture_read_once(Capture *capture);
/* With `uncopied_from_bytes`, this must come before any re-read, cut or capture_add_same(). */
bool capture_spool_to_file(Capture *capture, Error *error);
/* Adds the files of another capture, as they were unpacked, and what was learned of them as a whole. */
bool capture_add_same(Capture *capture, const Capture *other, Error *error);
uint64_t capture_bytes(const Capture *capture);     /* of events once unpacked, roughly */
bool capture_has_long_rest(const Capture *capture); /* after `head_bytes` */

/* The times of the first event and the last, found by reading as little as the input allows. */
bool capture_survey(Capture *capture, Interval *whole, Error *error);
/* Confines what follows to a stretch, and forgets earlier reads. All but ALL_TIME need a survey first. */
void capture_seek(Capture *capture, Interval stretch);
uint64_t capture_stretch_bytes(const Capture *capture); /* that a read will go through, roughly */
const char *capture_name(const Capture *capture);       /* of its first file */

/* It is called in order, by one thread at a time, and may ask the capture about chunks only for a loss. */
typedef struct {
    bool (*take)(void *context, const Record *record, uint32_t chunk); /* false stops the read */
    void *context;
} RecordSink;

typedef enum {
    READ_DONE,
    READ_STOPPED, /* by the sink */
    READ_FAILED,  /* or cancelled */
    READ_AGAIN,   /* the input is out of order: forget the records so far; the next read sorts it */
} ReadResult;

/* Hands over every declared event and every loss, in time order. */
ReadResult capture_read(Capture *capture, RecordSink sink, Error *error);
/* Whether its buffer has shown any so far. What another buffer lost was never part of a job. */
bool capture_chunk_has_job_events(const Capture *capture, uint32_t chunk);
/* After a read: adds the range, counts, losses and notes. Fails when a file held no trace after all. */
bool capture_describe(Capture *capture, Trace *trace, Error *error);

/* After a read of the whole: gives the trace the counts of the events in its window. */
bool capture_count_window(Capture *capture, Trace *trace, Error *error);

bool capture_import(Capture *capture, Trace *trace, Error *error);

/*
 * After a read: hands over in time order the events that are read on demand, and every buffer's losses. They
 * are those within the stretches, and maybe some between them.
 */
bool capture_reread(Capture *capture, const Coverage *stretches, RecordSink sink, Error *error);
const EventSpec *capture_spec(const Capture *capture, const Record *record); /* NULL for a loss */

typedef VEC(Loss) Losses;

/* Those of buffers that hold no job events, which a trace leaves out. The caller frees the vector. */
Losses capture_background_losses(const Capture *capture);

/* Fails unless the capture is one file of a kind that can be cut. */
bool capture_check_cut(const Capture *capture, Error *error);
/* Whether its cut holds the stretch alone. Others reach as far as the jobs in it do. */
bool capture_cut_clips(const Capture *capture);
/* After a read is described: writes its stretch as a file of its own, and names that file's format. */
bool capture_cut(const Capture *capture, const CarriedList *carried, Output *output, const char **format,
                 Error *error);
CarriedList capture_carried(const Capture *capture); /* of a cut that is read from its start; borrowed */

/* Any event, declared or not, as text. */
typedef struct {
    Nanos time;
    EventPlace place;
    int32_t cpu, pid; /* -1 when unknown */
    const char *comm; /* "" when unknown */
    const char *name;
    const char *fields; /* name=value pairs; of text, the line's own. Valid until the cursor moves. */
    const char *text;   /* as the kernel prints it after the name. Likewise. */
} Event;

typedef struct EventCursor EventCursor;

/* Re-reads, in time order, only those chunks of a capture that hold events within `range`. */
EventCursor *events_open(Capture *capture, Interval range);
/* Re-reads the events at these places, in the order given. The places must outlive the cursor. */
EventCursor *events_open_at(Capture *capture, const EventPlace *places, size_t count);
bool events_next(EventCursor *cursor, Event *event);
/* Names a file that no longer holds what it did when it was opened; NULL when all do. */
const char *events_changed_file(const EventCursor *cursor);
void events_close(EventCursor *cursor);

#endif
