/* ftrace text, as the kernel, trace-cmd, perf script and Perfetto's converter print it. */
#ifndef GPUGANTT_INPUT_FORMATS_TEXT_LINES_H
#define GPUGANTT_INPUT_FORMATS_TEXT_LINES_H

#include "line.h"

#include "input/core/container.h"
#include "input/symbols/chain.h"

extern const Container text_container;

/* Adds the lines between two offsets of a source, which must outlive the capture, as one stream. */
void text_add_lines(Capture *capture, const Source *source, uint64_t begin, uint64_t end);
bool text_starts_a_trace(StrView head);
bool text_holds_a_trace(const Source *source);             /* in any line of it */
void text_read_flows_end(Capture *capture, uint64_t size); /* while a flow with no copy still holds it */

/* decode.c */
bool text_parse_event(const Capture *capture, StrView text,
                      EventLine *line); /* with its time in nanoseconds */
void text_decode(const Stream *stream, const Chunk *chunk, Worker *worker, Batch *batch);

/* cut.c */
bool text_cut(const Capture *capture, const CarriedList *carried, Output *output, Error *error);

enum { MAX_LINE_BYTES = 64 << 10, USUAL_OVERHANG = 4 << 10 /* of a chunk's last line, or stack */ };

/* A chunk is a fixed range of bytes, and owns the lines that start within it. */
typedef struct {
    const char *at, *owned_end, *end;
    bool is_short; /* the file has shrunk */
} Lines;

Lines lines_of(const Stream *stream, const Chunk *chunk, Bytes *room);

/* chains.c */
ChainKind text_sample_kind(const EventLine *line); /* NO_CHAIN unless it is a CPU sample */
/* Takes the frames that follow the line. With a chain, it names them, or else what the line itself shows. */
void text_take_chain(Worker *worker, Batch *batch, const EventLine *line, Lines *lines, Chain *chain);

/*
 * The next line, with no trailing blanks. One that is too long has no start. `unterminated` says that the
 * input ends with it, with no line end.
 */
static ALWAYS_INLINE bool lines_next(Lines *lines, StrView *line, bool *unterminated)
{
    if (lines->at >= lines->owned_end)
        return false;
    const char *newline = memchr(lines->at, '\n', (size_t)(lines->end - lines->at));
    *line = str_between(lines->at, newline ? newline : lines->end);
    *unterminated = !newline;
    lines->at = newline ? newline + 1 : lines->end;
    if (line->length > MAX_LINE_BYTES)
        *line = (StrView){0};
    for (; line->length && (uint8_t)line->start[line->length - 1] <= ' '; line->length--)
        *unterminated &= line->start[line->length - 1] != '\r';
    return true;
}

#endif
