/* Where a report goes: a descriptor, or a file that is written whole or not at all. */
#ifndef GPUGANTT_BASE_OUTPUT_H
#define GPUGANTT_BASE_OUTPUT_H

#include "gpugantt/base/error.h"
#include "gpugantt/base/text.h"

typedef struct {
    Text text; /* append here, and call output_drain() now and then */
    int fd;    /* -1 keeps everything in `text` */
    int fault; /* the first errno */
    uint64_t written;
    const char *name;
    char *path;      /* set while a file is being replaced */
    char *temporary; /* the name of its replacement, where the file system has no unnamed files */
    bool in_place;   /* renaming would lose the file's owner or its other names, so the result is copied in */
    /* Asked after each write; false fails the output with ECANCELED. May be NULL. */
    bool (*goes_on)(void *context, uint64_t written);
    void *context;
} Output;

Output output_to_descriptor(int fd, const char *name);
/* Refuses to replace any of the inputs. The path must outlive the output. */
bool output_to_file(Output *output, const char *path, const char *const *inputs, size_t input_count,
                    Error *error);
bool output_drain(Output *output); /* false once a write has failed */
bool output_finish(Output *output, Error *error);
void output_abandon(Output *output);

#endif
