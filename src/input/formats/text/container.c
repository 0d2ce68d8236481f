/* Text as a container: telling it from other files, dividing it into chunks, and finding a time in it. */
#include "lines.h"
#include "process_dump.h"
#include "syntax.h"

#include "input/core/cut.h"
#include "input/core/foreign.h"

enum { PROBE_BYTES = 2 << 10, MOST_PROBED_BYTES = 256 << 10 };

/* trace_pipe prints each CPU's events as they come, so a few are always out of order. */
enum { SLACK_BYTES = 2 * CHUNK_BYTES };

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static bool seek_line(const Stream *stream, uint64_t offset, Worker *worker, Landmark *found)
{
    uint64_t limit = MIN(stream->end, offset + MOST_PROBED_BYTES);
    for (; offset < limit; offset += PROBE_BYTES) {
        Lines lines = lines_of(stream, &(Chunk){.offset = offset, .size = MIN(PROBE_BYTES, limit - offset)},
                               &worker->stored);
        bool unterminated;
        EventLine line;
        for (StrView text; lines_next(&lines, &text, &unterminated);)
            if (text_parse_event(worker->capture, text, &line)) {
                *found = (Landmark){offset, line.time};
                return true;
            }
    }
    return false;
}

static ChunkAnswer next_chunk(Stream *stream, Chunk *chunk, Error *error)
{
    (void)error;
    if (stream->end == OPEN_END)
        return CHUNK_NOT_YET;
    chunk->offset = stream->position;
    chunk->size = MIN(CHUNK_BYTES, stream->stop - stream->position);
    return CHUNK_READY;
}

void text_add_lines(Capture *capture, const Source *source, uint64_t begin, uint64_t end)
{
    Buffer *buffer = capture_add_buffer(capture, source, "");
    buffer->is_text = true;
    if (!capture->syntax)
        capture->syntax = text_syntax_new(capture->catalog);
    capture_add_stream(capture, (Stream){.container = &text_container,
                                         .buffer = buffer,
                                         .begin = begin,
                                         .end = end,
                                         .unpacked_bytes = end == OPEN_END ? 0 : end - begin,
                                         .slack = SLACK_BYTES});
}

static bool has_trace_line(Lines lines)
{
    bool unterminated;
    EventLine line;
    for (StrView text; lines_next(&lines, &text, &unterminated);)
        if (text.start &&
            (parse_event_line(text, &(Columns){0}, &line) ? !line.from_log
                                                          : classify_line(text).kind == LINE_HEADER))
            return true;
    return false;
}

bool text_holds_a_trace(const Source *source)
{
    Stream stream = {.buffer = &(Buffer){.source = source}, .end = source->size};
    Bytes room = {0};
    bool found = false;
    for (uint64_t offset = 0; offset < source->size && !found; offset += CHUNK_BYTES)
        found = has_trace_line(lines_of(
            &stream, &(Chunk){.offset = offset, .size = MIN(CHUNK_BYTES, source->size - offset)}, &room));
    VEC_FREE(room);
    return found;
}

bool text_starts_a_trace(StrView head)
{
    const char *end = head.start + head.length;
    return has_trace_line((Lines){head.start, end, end, false});
}

/* A serial console's log may hold a few NUL bytes. */
static bool is_text(StrView head)
{
    return !foreign_format(head) && (!memchr(head.start, '\0', head.length) || text_starts_a_trace(head));
}

/* A cut has these among the comments that it starts with. */
static void read_carried(Capture *capture, const Stream *stream)
{
    const Source *source = stream->buffer->source;
    uint64_t limit = stream->end == OPEN_END ? MOST_STREAMED_DUMP_BYTES : stream->end;
    Text comments = {0};
    Bytes room = {0};
    bool is_comment = true;
    for (uint64_t offset = stream->begin; is_comment && offset < limit; offset += PROBE_BYTES) {
        Lines lines =
            lines_of(stream, &(Chunk){.offset = offset, .size = MIN(PROBE_BYTES, limit - offset)}, &room);
        bool unterminated;
        for (StrView line; is_comment && lines_next(&lines, &line, &unterminated);) {
            is_comment = line.start && str_starts_with(line, "#") && !unterminated;
            if (is_comment && str_starts_with(line, CARRIED_PREFIX))
                text_format(&comments, "%.*s\n", (int)line.length, line.start);
        }
    }
    carried_read(capture, source->name, (StrView){comments.items, comments.count});
    VEC_FREE(comments);
    VEC_FREE(room);
}

static bool open_text(Capture *capture, OpenFile *file, Error *error)
{
    (void)error;
    char mark[sizeof BYTE_ORDER_MARK] = "";
    source_read(&file->source, 0, mark, sizeof mark - 1);
    uint64_t begin = strcmp(mark, BYTE_ORDER_MARK) == 0 ? strlen(mark) : 0;
    text_add_lines(capture, &file->source, begin, file->source.size);
    read_carried(capture, &VEC_LAST(capture->streams));
    file->state = allocate(1, sizeof(ProcessDump));
    dump_read_head(file->state, &file->source, begin, capture->strings);
    return true;
}

static void close_text(OpenFile *file)
{
    ProcessDump *dump = file->state;
    VEC_FREE(dump->tasks);
    free(dump);
}

void text_read_flows_end(Capture *capture, uint64_t size)
{
    const OpenFile *file = capture->files.items[0];
    Source ended = file->source;
    ended.size = size;
    dump_read_tail(file->state, &ended, MOST_STREAMED_DUMP_BYTES, capture->strings);
}

static void describe_text(Capture *capture, const OpenFile *file, Trace *trace)
{
    ProcessDump *dump = file->state;
    if (!capture->flow)
        dump_read_tail(dump, &file->source, MOST_DUMP_BYTES, capture->strings);
    task_table_describe(&dump->tasks, capture, trace);
}

const Container text_container = {
    .name = "ftrace text",
    .recognises = is_text,
    .is_chronological = true,
    .open = open_text,
    .close = close_text,
    .seek = seek_line,
    .next_chunk = next_chunk,
    .decode = text_decode,
    .describe = describe_text,
    .cut = text_cut,
    .cut_format = "ftrace text",
};
