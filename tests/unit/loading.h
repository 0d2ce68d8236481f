/* Loads a trace with its schedule, for tests of the model. */
#ifndef GPUGANTT_TESTS_LOADING_H
#define GPUGANTT_TESTS_LOADING_H

#include "support.h"

#include "gpugantt/session/states.h"

#include <unistd.h>

typedef struct {
    Recording *recording;
    const Schedule *schedule;
} Loaded;

static inline Loaded load_with(const char *path, bool states)
{
    Loaded loaded = {0};
    LoadOptions options = DEFAULT_LOAD_OPTIONS;
    options.with_states = states;
    Error error;
    loaded.recording = recording_load(&path, 1, &options, &error);
    assert_non_null(loaded.recording);
    loaded.schedule = &loaded.recording->trace.schedule;
    return loaded;
}

static inline Loaded load_file(const char *path)
{
    return load_with(path, true);
}

static inline Loaded load_text(const char *text)
{
    char path[] = "/tmp/gpugantt-schedule-XXXXXX";
    int fd = mkstemp(path);
    assert_int_equal(write(fd, text, strlen(text)), strlen(text));
    close(fd);
    Loaded loaded = load_file(path);
    unlink(path);
    return loaded;
}

static inline void unload(Loaded *loaded)
{
    recording_free(loaded->recording);
}

/* Texts start at 1 s, and count in milliseconds. */
static inline Nanos ms(int64_t count)
{
    return SECOND + count * MILLISECOND;
}

/* A line at `time`, three digits of milliseconds, by thread `by`, which is named after its id. */
#define EVENT(cpu, time, by, text) " t" #by "-" #by " [00" #cpu "] 1." #time "000: " text "\n"
#define END(time) EVENT(0, time, 0, "other: x=1")

#endif
