/* The interactive view. */
#ifndef GPUGANTT_UI_UI_H
#define GPUGANTT_UI_UI_H

#include "gpugantt/analysis/analysis.h"
#include "gpugantt/analysis/trigger.h"
#include "gpugantt/session/live.h"

typedef enum { COLOR_AUTO, COLOR_ALWAYS, COLOR_NEVER } ColorChoice;

/* What the command line can say about the view. Times count from the start of the trace. */
typedef struct {
    const char *filter, *marker, *baseline; /* NULL when not given */
    const char *measure;                    /* or a profile's checkpoint */
    Interval range, zoom;                   /* an end is UNKNOWN when not given */
    uint32_t job;                           /* NONE when not given */
    uint32_t frame;                         /* its id; 0 when not given */
    const char *series;                     /* NULL when not given */
    Nanos target;                           /* 0 when not given */
    const char *const *commands;            /* of the prompt, to run at the start */
    size_t command_count;
    const char *sort;        /* a column of the listed rows; NULL when not given */
    const char *group;       /* fields of the listed rows; likewise */
    const RowSchema *listed; /* jobs, or NULL, stand for the first kind that the trace has */
    bool descending, flat, by_context, logarithmic, per_stage;
    bool ascii, mouse;
    ColorChoice color;
} ViewOptions;

#define DEFAULT_VIEW_OPTIONS                                                                                 \
    ((ViewOptions){.range = {UNKNOWN, UNKNOWN}, .zoom = {UNKNOWN, UNKNOWN}, .job = NONE})

/* A recording that goes on. */
typedef struct {
    Live *live;
    Nanos keep;
    Trigger *trigger;                               /* armed, or NULL */
    void (*describe_end)(void *context, Text *out); /* "the replay has ended" */
    const char *(*file_name)(void *context);        /* to offer for saving */
    /* Called when `fd` can be read; false ends the view. */
    bool (*attend)(void *context);
    int fd;
    void *context;
} LiveInput;

typedef struct {
    const char *const *paths;
    size_t path_count;
    LoadOptions load;
    Recording *recording; /* replaced when the user reloads */
    bool is_head;         /* it is only the file's first moments, and the view is to load the whole */
    const char *baseline_path;
    Recording *baseline; /* NULL when there is no such path */
    LiveInput *live;     /* NULL for files; else `recording` is a look at it */
} Inputs;

/* False where the view has to wait for the whole input. See recording_load_head(). */
bool ui_load_head(Inputs *inputs, const ViewOptions *options, uint64_t bytes);
/* Returns when the user leaves, with the terminal restored. A signal that ends it is then raised again. */
bool ui_run(Inputs *inputs, const ViewOptions *options, Error *error);
void ui_restore_terminal(void); /* for leaving in a hurry; harmless when the view is not open */

/* Where an end that was not given is the trace's own. */
static inline Interval range_in_trace(const Trace *trace, Interval from_start)
{
    return (Interval){
        known(from_start.begin) ? time_shifted(trace_origin(trace), from_start.begin) : ALL_TIME.begin,
        known(from_start.end) ? time_shifted(trace_origin(trace), from_start.end) : ALL_TIME.end};
}

#endif
