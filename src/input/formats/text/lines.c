/* Reads the lines that a chunk owns. */
#include "lines.h"

#include "input/core/state.h"

/* Whether it holds the end of the line that it starts in, and no call chain goes on after that. */
static bool suffices(StrView overhang)
{
    const char *end = overhang.start + overhang.length;
    const char *newline = memchr(overhang.start, '\n', overhang.length);
    Lines rest = {newline ? newline + 1 : end, end, end, false};
    StrView next;
    bool is_cut;
    return newline && lines_next(&rest, &next, &is_cut) && !is_cut && !is_call_chain_frame(next);
}

/* Reads to the end of the chunk's last line and its call chain, or until those have proved too long. */
Lines lines_of(const Stream *stream, const Chunk *chunk, Bytes *room)
{
    /* The byte before the chunk says whether a line starts with it. */
    uint64_t first = chunk->offset - (chunk->offset > stream->begin);
    size_t owned = (size_t)(chunk->offset + chunk->size - first);
    StrView text;
    size_t wanted;
    for (size_t overhang = USUAL_OVERHANG;; overhang = MAX_LINE_BYTES + 2) {
        wanted = (size_t)MIN(owned + overhang, stream->end - first);
        text = read_padded(stream->buffer->source, first, wanted, room);
        if (text.length < owned + overhang || overhang > USUAL_OVERHANG ||
            suffices((StrView){text.start + owned - 1, overhang + 1}))
            break;
    }
    Lines lines = {text.start, text.start + MIN(text.length, owned), text.start + text.length,
                   text.length < wanted && stream->end != OPEN_END};
    if (first < chunk->offset) {
        const char *newline = memchr(text.start, '\n', text.length);
        lines.at = newline ? newline + 1 : lines.end;
    }
    return lines;
}
