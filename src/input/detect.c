/* Tells what a file is from its content, and peels off its wrappings until a reader can take it. */
#include "dat.h"
#include "spool.h"
#include "text_line.h"
#include "text_stream.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HEAD_BYTES = 64 << 10, MOST_WRAPPINGS = 6, MOST_ZIP_MEMBERS = 256 };

typedef struct {
    Capture *capture;
    Error *error;
    uint64_t limit; /* on what any wrapping may unpack to */
    int depth;
    bool in_archive; /* where other files may lie beside the trace */
} Opening;

typedef enum { OPENED, NOT_A_TRACE, OPEN_FAILED } Outcome;

typedef struct {
    void (*convert)(Spool *spool, Reader *input);
    uint64_t offset;
    bool big_endian;
} Wrapping;

static Outcome open_source(Opening opening, Source source);

static bool has_magic(Span head, size_t offset, const char *magic, size_t length)
{
    return head.length >= offset + length && memcmp(head.start + offset, magic, length) == 0;
}

/* A Perfetto trace is a run of length-prefixed packets, each in field 1. */
static bool is_protobuf_trace(Span head)
{
    const uint8_t *bytes = (const uint8_t *)head.start;
    size_t at = 0;
    int packets = 0;
    for (; at < head.length && packets < 8; packets++) {
        if (bytes[at++] != '\n')
            return false;
        size_t length = 0;
        for (unsigned shift = 0; at < head.length && shift <= 21; shift += 7) {
            length |= (size_t)(bytes[at] & 0x7f) << shift;
            if (!(bytes[at++] & 0x80))
                break;
        }
        at += length;
    }
    for (size_t i = 0; i < MIN(head.length, 256); i++)
        if (bytes[i] < '\t' || (bytes[i] > '\r' && bytes[i] < 0x1b) || bytes[i] >= 0xf8)
            return true;
    return packets > 1 && at == head.length && !span_starts_with(head, "\n\n");
}

/* An ETL file has no magic number, but names its logger in UTF-16 after a fixed header. */
static bool is_etl(Span head)
{
    enum { FIRST_EVENT = 72, SYSTEM_HEADER_MARK = 0xc0 };
    if (head.length < FIRST_EVENT + 4)
        return false;
    uint64_t buffer_size = load_number((const uint8_t *)head.start, 4, false);
    return buffer_size >= 1024 && buffer_size % 1024 == 0 && buffer_size <= 16 << 20 &&
           (uint8_t)head.start[FIRST_EVENT + 3] == SYSTEM_HEADER_MARK;
}

static const char *foreign_format(Span head, const char *name)
{
    static const struct {
        size_t offset, length;
        const char *magic, *advice;
    } formats[] = {
        {0, 8, "PERFILE2", "a perf.data file; convert it with: perf script --ns -i FILE > trace.txt"},
        {0, 8, "2ELIFREP", "a perf.data file; convert it with: perf script --ns -i FILE > trace.txt"},
        {0, 6, "\3757zXZ", "compressed with xz; open it with: xz -dc FILE | gpugantt -"},
        {0, 3, "BZh", "compressed with bzip2; open it with: bzip2 -dc FILE | gpugantt -"},
        {0, 4, "\x04\x22\x4d\x18", "compressed with lz4; open it with: lz4 -dc FILE | gpugantt -"},
        {0, 4, "7z\xbc\xaf", "a 7-Zip archive; unpack it with: 7z x FILE"},
        {257, 5, "ustar", "a tar archive; unpack it with: tar xf FILE"},
        {0, 4, "\177ELF", "a program (ELF), not a trace"},
        {0, 4, "\xc1\x1f\xfc\xc1", "a CTF (LTTng) stream; record with trace-cmd instead"},
        {0, 2, "{\"", "JSON, not ftrace events; open the capture that it was made from"},
        {0, 2, "[{", "JSON, not ftrace events; open the capture that it was made from"},
        {0, 10, "id,source,", "a table of jobs, not a trace; open the capture that it was made from"},
    };
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (has_magic(head, formats[i].offset, formats[i].magic, formats[i].length))
            return formats[i].advice;
    const char *extension = strrchr(name, '.');
    if (is_etl(head) || (extension && strcasecmp(extension, ".etl") == 0))
        return "a Windows ETL trace, which GPUView opens; nothing converts it to Linux events";
    if (is_protobuf_trace(head))
        return "a Perfetto protobuf trace; convert it with: traceconv systrace FILE trace.txt";
    return NULL;
}

static void remove_one_return(Spool *spool, Reader *input)
{
    spool_without_returns(spool, input, 1);
}

static void remove_two_returns(Spool *spool, Reader *input)
{
    spool_without_returns(spool, input, 2);
}

/* `atrace -z` writes a zlib stream after a line that says "TRACE:". */
static Wrapping atrace_wrapping(Span head)
{
    const char *mark = span_find((Span){head.start, MIN(head.length, 4096)}, "TRACE:");
    if (!mark)
        return (Wrapping){0};
    size_t at = (size_t)(mark - head.start) + strlen("TRACE:");
    size_t returns = 0;
    for (; at < head.length && head.start[at] == '\r'; at++)
        returns++;
    if (!has_magic(head, at, "\nx", 2) || at + 2 >= head.length ||
        load_number((const uint8_t *)head.start + at + 1, 2, true) % 31 != 0)
        return (Wrapping){0};
    if (returns)
        return (Wrapping){.convert = returns == 1 ? remove_one_return : remove_two_returns};
    return (Wrapping){.convert = spool_zlib, .offset = at + 1};
}

static bool is_html(Span head)
{
    static const char *const openings[] = {"<!DOCTYPE",        "<!doctype", "<html", "<HTML",
                                           "<!-- BEGIN TRACE", "<script",   "<head", "var linuxPerfData"};
    size_t at = has_magic(head, 0, "\xef\xbb\xbf", 3) ? 3 : 0;
    at += strspn(head.start + at, " \t\r\n");
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        if (has_magic(head, at, openings[i], strlen(openings[i])))
            return true;
    return false;
}

/* Without a byte-order mark: ASCII with a zero beside every byte. */
static bool is_bare_utf16(Span head, size_t zero_at)
{
    enum { CHECKED_BYTES = 32 };
    for (size_t at = 0; at < CHECKED_BYTES; at++)
        if (at >= head.length || (head.start[at] == '\0') != (at % 2 == zero_at))
            return false;
    return true;
}

static Wrapping wrapping_of(Span head)
{
    if (has_magic(head, 0, "\x1f\x8b", 2))
        return (Wrapping){.convert = spool_gzip};
    if (has_magic(head, 0, "\x28\xb5\x2f\xfd", 4) || has_magic(head, 1, "\x2a\x4d\x18", 3))
        return (Wrapping){.convert = spool_zstd};
    if (has_magic(head, 0, "\xff\xfe", 2) || is_bare_utf16(head, 1))
        return (Wrapping){.convert = spool_utf16};
    if (has_magic(head, 0, "\xfe\xff", 2) || is_bare_utf16(head, 0))
        return (Wrapping){.convert = spool_utf16, .big_endian = true};
    if (is_html(head))
        return (Wrapping){.convert = spool_html};
    if (span_find(head, "\r") && !span_find(head, "\n") && !memchr(head.start, '\0', head.length))
        return (Wrapping){.convert = spool_lone_returns};
    return atrace_wrapping(head);
}

static Outcome open_spooled(Opening opening, Spool *spool)
{
    if (!spool_close(spool))
        return OPEN_FAILED;
    const char *name = spool->result.name;
    opening.depth++;
    Outcome outcome = open_source(opening, spool->result);
    if (!spool->damage)
        return outcome;
    if (outcome != OPENED) {
        error_set(opening.error, "%s: offset %" PRIu64 ": the compressed data %s", name, spool->damage_offset,
                  spool->damage);
        return OPEN_FAILED;
    }
    trace_note(&opening.capture->findings, NOTE_WARNING,
               "%s: offset %" PRIu64 ": the compressed data %s; what it held up to there was read", name,
               spool->damage_offset, spool->damage);
    return OPENED;
}

static Outcome open_wrapped(Opening opening, const Source *source, Wrapping wrapping)
{
    Spool spool = spool_open(source->name, opening.limit, &opening.capture->options, opening.error);
    Reader input = reader_at(source, wrapping.offset);
    input.big_endian = wrapping.big_endian;
    wrapping.convert(&spool, &input);
    reader_free(&input);
    return open_spooled(opening, &spool);
}

static Outcome open_zip(Opening opening, const Source *source)
{
    Reader input = reader_at(source, 0);
    Outcome outcome = NOT_A_TRACE;
    opening.in_archive = true;
    for (int members = 0; outcome != OPEN_FAILED && zip_find_member(&input); members++) {
        if (members == MOST_ZIP_MEMBERS) {
            error_set(opening.error, "%s: has over %d members; unpack the trace first", source->name,
                      members);
            outcome = OPEN_FAILED;
            break;
        }
        char member[256];
        Spool spool = spool_open(source->name, opening.limit, &opening.capture->options, opening.error);
        spool_zip_member(&spool, &input, member, sizeof member);
        spool.result.name = intern_format(opening.capture->strings, "%s:%s", source->name, member);
        opening.limit -= MIN(opening.limit, spool.result.size);
        Outcome opened = open_spooled(opening, &spool);
        outcome = opened == NOT_A_TRACE ? outcome : opened;
    }
    reader_free(&input);
    if (outcome == NOT_A_TRACE)
        error_set(opening.error, "%s: a zip archive with no trace in it", source->name);
    return outcome;
}

static bool has_trace_line(Span head)
{
    const char *end = head.start + head.length;
    for (const char *start = head.start, *stop; start < end; start = stop + 1) {
        stop = memchr(start, '\n', (size_t)(end - start));
        stop = stop ? stop : end;
        EventLine line;
        if (parse_event_line(span_between(start, stop), &line) ||
            classify_line(span_between(start, stop)).kind == LINE_HEADER)
            return true;
    }
    return false;
}

/* Takes the source when it returns OPENED for a format that has no wrapping. */
static Outcome open_by_head(Opening opening, Source *source, Span head)
{
    Capture *capture = opening.capture;
    if (head.length == 0 || opening.depth > MOST_WRAPPINGS) {
        error_set(opening.error, "%s: %s", source->name,
                  head.length     ? "is wrapped in too many layers"
                  : opening.depth ? "holds nothing"
                                  : "is empty");
        return NOT_A_TRACE;
    }
    const Importer *importer = NULL;
    for (size_t i = 0; i < capture->catalog->importer_count; i++)
        if (capture->catalog->importers[i]->recognises(head))
            importer = capture->catalog->importers[i];
    bool is_dat = has_magic(head, 0, "\x17\x08\x44tracing", 10);
    if (!importer && !is_dat) {
        Wrapping wrapping = wrapping_of(head);
        if (has_magic(head, 0, "PK\3\4", 4))
            return open_zip(opening, source);
        if (wrapping.convert)
            return open_wrapped(opening, source, wrapping);
        const char *foreign = foreign_format(head, source->name);
        bool doubtful = opening.in_archive || memchr(head.start, '\0', head.length);
        if (foreign || (doubtful && !has_trace_line(head))) {
            error_set(opening.error, "%s: %s", source->name,
                      foreign ? foreign
                              : "not a trace: neither trace.dat, ftrace text nor a known recording");
            return NOT_A_TRACE;
        }
    }
    OpenFile *file = capture_add_file(capture, *source, importer ? importer->format : "ftrace text");
    source->fd = -1;
    file->importer = importer;
    if (is_dat)
        return dat_open(capture, file, opening.error) ? OPENED : OPEN_FAILED;
    if (!importer)
        text_open(capture, &file->source, has_magic(head, 0, "\xef\xbb\xbf", 3) ? 3 : 0, file->source.size);
    return OPENED;
}

static Outcome open_source(Opening opening, Source source)
{
    Bytes room = {0};
    Outcome outcome = open_by_head(opening, &source, read_padded(&source, 0, HEAD_BYTES, &room));
    VEC_FREE(room);
    source_close(&source);
    return outcome;
}

bool capture_add(Capture *capture, const char *path, Error *error)
{
    bool is_stdin = strcmp(path, "-") == 0;
    Source source = {.fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC),
                     .name = intern_format(capture->strings, "%s", is_stdin ? "standard input" : path)};
    struct stat status;
    if (source.fd < 0 || fstat(source.fd, &status) != 0)
        return FAIL(error, "%s: %s", source.name, strerror(errno));
    if (S_ISDIR(status.st_mode)) {
        source_close(&source);
        return FAIL(error, "%s: a directory; name a trace in it (in tracefs, the file 'trace')", source.name);
    }
    uint32_t *seen = map_slot(&capture->opened, status.st_dev, status.st_ino);
    if (*seen != NONE) {
        trace_note(&capture->findings, NOTE_WARNING, "%s: given twice, and read once", source.name);
        source_close(&source);
        return true;
    }
    *seen = 0;
    source.size = (uint64_t)status.st_size;
    /* Files in tracefs and debugfs claim to be regular and empty. */
    if (!S_ISREG(status.st_mode) || source.size == 0 || lseek(source.fd, 0, SEEK_CUR) != 0) {
        Spool spool = spool_open(source.name, UINT64_MAX, &capture->options, error);
        spool_pipe(&spool, source.fd);
        source_close(&source);
        if (!spool_close(&spool))
            return false;
        source = spool.result;
    }
    return open_source((Opening){capture, error, expansion_limit(source.size), 0, false}, source) == OPENED;
}
