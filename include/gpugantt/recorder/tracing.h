/*
 * The running kernel's events, from a tracefs instance of our own, and a command that runs meanwhile.
 *
 *   tracing_open, tracing_start
 *   tracing_check, tracing_read...   again and again
 *   tracing_stop, tracing_read...
 *   tracing_close
 *
 * Other people's tracing is left alone. However the program ends, what it changed is put back: by
 * tracing_close(), else by a process that outlives it, else by the next run.
 */
#ifndef GPUGANTT_RECORDER_TRACING_H
#define GPUGANTT_RECORDER_TRACING_H

#include "gpugantt/base/intern.h"
#include "gpugantt/base/nanos.h"
#include "gpugantt/base/output.h"
#include "gpugantt/input/live_buffer.h"
#include "gpugantt/input/task_rows.h"

#include <signal.h>
#include <sys/types.h>

enum { MIN_BUFFER_KB = 8, MAX_BUFFER_KB = 4 << 20 };
/* Out of step with the tick and with every display. A board's slow core can afford it. */
enum { DEFAULT_PROFILE_HZ = 499 };

/* State D. A stack at every switch would cost several times as much, and other sleeps show who ended them. */
#define STACK_TRIGGER "stacktrace if prev_state & 2"

typedef VEC(const char *) Strings;

typedef struct {
    const char *tracefs; /* NULL for $GPUGANTT_TRACEFS, or else the usual places */
    bool without_cpu;    /* no switches or wake-ups, and nothing that only explains those */
    Strings added;       /* SYSTEM:EVENT, SYSTEM or EVENT, with the shell's wildcards */
    uint32_t buffer_kb;  /* for each CPU; 0 for a size that suits the machine's memory */
    bool profiles;       /* sample call chains too */
    uint32_t profile_hz; /* 0 for the default */
} TracingOptions;

typedef struct {
    const char *system, *name;
    const char *format; /* its format file; set by tracing_open() */
} TracedEvent;

typedef struct {
    VEC(TracedEvent) events; /* those of one system together */
    bool has_jobs, has_display;
    bool has_stacks; /* sched_switch has STACK_TRIGGER */
} EventChoice;

/* choice.c. These change nothing. Their strings are in the pool, or static. */
const char *find_tracefs(const TracingOptions *options, bool to_write, Error *error); /* NULL on failure */
/* With no `tracefs`, those of every kernel, and the added ones as they were given, with no system. */
bool choose_events(EventChoice *choice, const char *tracefs, const TracingOptions *options, StringPool *pool,
                   Error *error);
bool offers_record_clock(const char *tracefs);

/* One CPU's share of one ring buffer. A CPU has more for markers from the top-level buffer, and for a
 * profile. */
typedef struct {
    uint32_t cpu;
    bool of_markers;
    int fd; /* for poll(); -1 once given up. Old kernels wake at every event, so a timer costs less. */
    bool of_samples; /* it has no descriptor */
} TracingReader;

typedef struct {
    const char *header_page, *printk_formats;    /* as in tracefs, and the disks' names */
    const char *clock;                           /* "mono" where the kernel has it */
    const char *uname;                           /* "Linux (none) RELEASE MACHINE" */
    uint32_t page_size, long_bytes, data_offset; /* what header_page says */
    uint32_t cpus, buffer_kb;
    bool has_kernel_ids; /* /proc does */
    EventChoice choice;  /* with the tracer's own events, of the system "ftrace" */
    VEC(TracingReader) readers;
    Text stacks; /* as tracing_list_stacks() left them */
} TracingFacts;

typedef struct Tracing Tracing;

/* It forks, so call it before starting threads. Nothing is recorded until tracing_start(). NULL on failure.
 */
Tracing *tracing_open(const TracingOptions *options, Error *error);
const TracingFacts *tracing_facts(const Tracing *tracing);
bool tracing_start(Tracing *tracing, Error *error);
/* Call before each round of reads. It notices, and gives way to, whoever else has started to use tracing. */
void tracing_check(Tracing *tracing);
/*
 * Appends the reader's waiting pages, whole and oldest first, and never blocks. It stops once it has
 * `most_pages` or more, and more may then wait. Each page marks the events that were lost before it.
 */
bool tracing_read(Tracing *tracing, size_t reader, size_t most_pages, Bytes *pages, Error *error);
uint64_t tracing_lost(const Tracing *tracing, size_t reader);    /* events, since the start */
void tracing_task_names(const Tracing *tracing, Text *cmdlines); /* adds saved_cmdlines as it is now */
/* Adds what is known of threads' processes, and forgets what ended before `from`. The names are its own. */
void tracing_processes(Tracing *tracing, Nanos from, TaskTable *tasks);
void tracing_list_stacks(Tracing *tracing, Nanos from); /* the profile's, that events from then on refer to */
void tracing_stop(Tracing *tracing);                    /* what was recorded can still be read */
/* The next thing that the user should be told, such as why there are no markers; NULL when there is none. */
const char *tracing_next_warning(Tracing *tracing);
/* Frees it. False when something could not be put back. */
bool tracing_close(Tracing *tracing, Error *error);

/* kernel_feed.c. Starts the tracing, which must outlive the feed, and is the feed's alone to use until then.
 */
Feed *kernel_feed_start(Tracing *tracing, Error *error);

/* child.c. Ending signals, and SIGCHLD, are held back and come through a descriptor instead. */
typedef struct {
    int fd; /* for poll() */
    sigset_t before;
    int ending;         /* the first ending signal; 0 until one has come */
    bool from_terminal; /* which then sent it to the command too */
} Signals;

bool signals_hold(Signals *signals, Error *error); /* threads that are started later inherit this */
bool signals_ended(Signals *signals);              /* takes those that have come; never blocks */
void signals_release(Signals *signals);            /* drops those that have come */

/* It stays in our process group, so it has the terminal, and Ctrl-C and Ctrl-Z reach it. */
typedef struct {
    pid_t pid;  /* 0 when none runs */
    int status; /* as from waitpid(), once it has ended */
} Child;

typedef struct {
    int input, output, errors; /* the descriptors that it gets as 0, 1 and 2 */
} ChildFiles;

/* `command` has at least one word. */
bool child_start(Child *child, const Strings *command, ChildFiles files, const Signals *signals,
                 Error *error);
bool child_ended(Child *child); /* never blocks */
/* Sends it and its descendants our SIGINT or SIGHUP, or else SIGTERM, unless the terminal has told them. */
void child_interrupt(const Child *child, const Signals *signals);
bool child_wait(Child *child); /* for a few seconds; false if it still runs */

#endif
