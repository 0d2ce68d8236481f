/* A capture, as the readers see it. */
#ifndef GPUGANTT_INPUT_CORE_STATE_H
#define GPUGANTT_INPUT_CORE_STATE_H

#include "container.h"
#include "ids.h"

typedef struct {
    TaskName first_seen;
    uint32_t next; /* of the same thread */
} KnownName;

struct Capture {
    const Catalog *catalog;
    StringPool *strings;
    CaptureOptions options;
    Map event_of_name;         /* interned name -> index in the catalog */
    const char *sched_switch;  /* interned */
    struct TextSyntax *syntax; /* made for the first text */

    /* From opening the files. */
    VEC(OpenFile *) files;
    VEC(Buffer *) buffers;
    VEC(Stream) streams;
    Flow *flow;                      /* behind its only file, or NULL: see streaming.h */
    VEC(const char *) format_names;  /* of all files that number their events */
    Map opened;                      /* (device, inode) */
    Trace findings;                  /* notes from headers, kept until there is a trace to give them to */
    VEC(const char *) file_warnings; /* those that opening the unpacked files again would not repeat */
    CarriedList carried;
    CaptureIds ids;
    bool is_long; /* against its head */

    /* From reading the stretch. */
    Interval stretch;
    VEC(Chunk) chunks;
    PageStarts page_starts;
    bool indexed; /* every chunk's span is known */
    VEC(EventCount) counts;
    Map counter_of_name;
    Map name_index; /* (pid, name) -> index in thread_names; (pid, 0) -> the first of its list */
    VEC(KnownName) thread_names;
};

static inline bool capture_is_whole(const Capture *capture)
{
    return capture->stretch.begin == ALL_TIME.begin && capture->stretch.end == ALL_TIME.end;
}

/* False, with the error set, when the user has cancelled. */
bool report_progress(const CaptureOptions *options, const char *stage, uint64_t done, uint64_t total,
                     Error *error);
bool capture_tally(Capture *capture, Error *error); /* reads its stretch for the facts alone */
size_t capture_file_count(const Capture *capture);  /* less the parts that a container has unpacked */
void capture_warn_of_damage(Capture *capture, const char *file, Damage damage); /* if there is any */
uint8_t capture_event_named(const Capture *capture, const char *interned); /* UNDECLARED when there is none */
const char *capture_thread_name(const Capture *capture, int32_t pid, const char *comm, Nanos time);

#endif
