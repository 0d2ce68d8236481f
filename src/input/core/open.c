/* Peels off a file's wrappings until a container can take it. What it is, only its content decides. */
#include "foreign.h"
#include "head.h"
#include "input/formats/perf/directory.h"
#include "input/formats/text/lines.h"
#include "streaming.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HEAD_BYTES = 64 << 10, MOST_WRAPPINGS = 6 };

typedef struct {
    Capture *capture;
    Error *error;
    uint64_t limit; /* on what any wrapping may unpack to */
    int depth;
    bool in_archive; /* where other files may lie beside the trace */
} Opening;

typedef enum { OPENED, NOT_A_TRACE, OPEN_FAILED } Outcome;

static Outcome open_source(Opening opening, Source source);

static Outcome open_spooled(Opening opening, Spool *spool)
{
    if (!spool_close(spool))
        return OPEN_FAILED;
    const char *name = spool->result.name;
    opening.depth++;
    Outcome outcome = open_source(opening, spool->result);
    if (outcome == OPENED)
        capture_warn_of_damage(opening.capture, name, spool->damage);
    if (outcome == OPENED || !spool->damage.cause)
        return outcome;
    error_set(opening.error, "%s: offset %" PRIu64 ": the compressed data %s", name, spool->damage.offset,
              spool->damage.cause);
    return OPEN_FAILED;
}

static Outcome open_wrapped(Opening opening, const Source *source, const Container *wrapping, StrView head)
{
    Spool spool = spool_open(source->name, opening.limit, &opening.capture->options, opening.error);
    Reader input = reader_at(source, 0);
    wrapping->unwrap(&spool, &input, head);
    reader_free(&input);
    return open_spooled(opening, &spool);
}

typedef struct {
    Opening opening;
    const Source *source;
    Spool member;
    Outcome outcome;
} Archive;

static Spool *begin_member(void *context, const char *name)
{
    Archive *archive = context;
    Capture *capture = archive->opening.capture;
    archive->member = spool_open(intern_format(capture->strings, "%s:%s", archive->source->name, name),
                                 archive->opening.limit, &capture->options, archive->opening.error);
    return &archive->member;
}

static bool end_member(void *context)
{
    Archive *archive = context;
    archive->opening.limit -= MIN(archive->opening.limit, archive->member.result.size);
    Outcome outcome = open_spooled(archive->opening, &archive->member);
    if (outcome != NOT_A_TRACE)
        archive->outcome = outcome;
    return outcome != OPEN_FAILED;
}

static Outcome open_archive(Opening opening, const Source *source, const Container *container)
{
    opening.in_archive = true;
    Archive archive = {.opening = opening, .source = source, .outcome = NOT_A_TRACE};
    if (!container->unpack_members(source, (MemberSink){begin_member, end_member, &archive}, opening.error))
        return OPEN_FAILED;
    if (archive.outcome == NOT_A_TRACE)
        error_set(opening.error, "%s: a %s with no trace in it", source->name, container->name);
    return archive.outcome;
}

static bool open_file(Capture *capture, Source source, const Container *container, const void *earlier,
                      Error *error)
{
    OpenFile *file = capture_add_file(capture, source, container->name);
    file->container = container;
    file->earlier = earlier;
    return !container->open || container->open(capture, file, error);
}

static Outcome refuse(const char *name, const char *cause, Error *error)
{
    error_set(error, "%s: %s", name, cause);
    return NOT_A_TRACE;
}

static const char *why_unknown(StrView head)
{
    const char *foreign = foreign_format(head);
    return foreign ? foreign
                   : "not a trace: it has NUL bytes, and is in no known binary format; if it is UTF-16 with "
                     "no byte-order mark, recode it with: iconv -f UTF-16LE -t UTF-8";
}

static Source take_source(Source *source)
{
    Source taken = *source;
    *source = (Source){.fd = -1};
    return taken;
}

/* Whether it begins with text, and is worth parsing as it comes. */
static bool may_flow(const Capture *capture, StrView head)
{
    return !capture->options.head_bytes && capture->files.count == 0 && head.length == HEAD_BYTES &&
           container_of(head) == &text_container;
}

static bool open_streaming(Capture *capture, Flow *flow, Source *source, bool with_copy, Error *error)
{
    if (with_copy)
        flow_start_copy(flow, &capture->options);
    capture->flow = flow;
    return open_file(capture, take_source(source), &text_container, NULL, error);
}

static Outcome open_packed(Opening opening, Source packed, const Container *wrapping)
{
    Flow *flow = flow_new(packed, wrapping->open_stream, opening.limit);
    Source source = flow_source(flow);
    Bytes room = {0};
    bool flows = opening.depth == 0 && may_flow(opening.capture, read_padded(&source, 0, HEAD_BYTES, &room));
    VEC_FREE(room);
    uint64_t uncopied_from = opening.capture->options.uncopied_from_bytes;
    bool with_copy = uncopied_from == 0 || packed.size < uncopied_from;
    if (flows)
        return open_streaming(opening.capture, flow, &source, with_copy, opening.error) ? OPENED
                                                                                        : OPEN_FAILED;
    Spool spool = flow_spool_to_file(flow, &opening.capture->options, opening.error);
    source_close(&source);
    return open_spooled(opening, &spool);
}

/* May take the source. */
static Outcome open_by_head(Opening opening, Source *source, StrView head)
{
    if (head.length == 0)
        return refuse(source->name, opening.depth ? "is empty once unpacked" : "is empty", opening.error);
    if (opening.depth > MOST_WRAPPINGS)
        return refuse(source->name, "has too many layers of compression or archives", opening.error);
    const Container *container = container_of(head);
    if (!container)
        return refuse(source->name, why_unknown(head), opening.error);
    if (opening.capture->options.head_bytes &&
        !head_take(opening.capture, container, source, opening.depth > 0))
        return refuse(source->name, "can only be read whole", opening.error);
    if (container->open_stream)
        return open_packed(opening, take_source(source), container);
    if (container->unwrap)
        return open_wrapped(opening, source, container, head);
    if (container->unpack_members)
        return open_archive(opening, source, container);
    bool (*holds_a_trace)(const Source *) =
        container == &text_container ? text_holds_a_trace : container->holds_a_trace;
    if (opening.in_archive && holds_a_trace && !holds_a_trace(source))
        return refuse(source->name, "not a trace", opening.error);
    return open_file(opening.capture, take_source(source), container, NULL, opening.error) ? OPENED
                                                                                           : OPEN_FAILED;
}

static Outcome open_source(Opening opening, Source source)
{
    Bytes room = {0};
    Outcome outcome = open_by_head(opening, &source, read_padded(&source, 0, HEAD_BYTES, &room));
    VEC_FREE(room);
    source_close(&source);
    return outcome;
}

/* The rest is only copied once the head is of a known kind, since a device or a pipe may never end. */
static bool add_pipe(Capture *capture, Source pipe, Error *error)
{
    Flow *flow = flow_new(pipe, pipe_stream, UINT64_MAX);
    Source source = flow_source(flow);
    Bytes room = {0};
    StrView head = read_padded(&source, 0, HEAD_BYTES, &room);
    bool added = false;
    if (may_flow(capture, head)) {
        added = open_streaming(capture, flow, &source, true, error);
    } else if (head.length == HEAD_BYTES && !container_of(head)) {
        refuse(source.name, why_unknown(head), error);
    } else {
        Spool spool = flow_spool_to_file(flow, &capture->options, error);
        added = spool_close(&spool) && capture_add_source(capture, spool.result, error);
    }
    VEC_FREE(room);
    source_close(&source);
    return added;
}

/* `perf record --threads` and `--kcore` write a directory, with the header in this file. */
static bool add_directory(Capture *capture, const char *path, Error *error)
{
    const char *inside =
        intern_format(capture->strings, "%s%sdata", path, path[strlen(path) - 1] == '/' ? "" : "/");
    struct stat status;
    if (stat(inside, &status) == 0 && S_ISREG(status.st_mode) && perf_heads_directory(inside))
        return capture_add(capture, inside, error);
    return FAIL(error,
                "%s: a directory; name a trace in it (in tracefs, the file 'trace'), or each rank's file",
                path);
}

bool capture_add(Capture *capture, const char *path, Error *error)
{
    if (!capture_spool_to_file(capture, error))
        return false;
    bool is_stdin = strcmp(path, "-") == 0;
    Source source = {.fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC),
                     .name = intern_format(capture->strings, "%s", is_stdin ? "standard input" : path)};
    struct stat status;
    if (source.fd < 0 || fstat(source.fd, &status) != 0)
        return FAIL(error, "%s: %s", source.name, strerror(errno));
    if (S_ISDIR(status.st_mode)) {
        source_close(&source);
        return add_directory(capture, source.name, error);
    }
    uint32_t *seen = map_slot(&capture->opened, status.st_dev, status.st_ino);
    if (*seen != NONE) {
        VEC_PUSH(capture->file_warnings,
                 intern_format(capture->strings, "%s: given twice, and read once", source.name));
        source_close(&source);
        return true;
    }
    *seen = 0;
    source.size = (uint64_t)status.st_size;
    /* Files in tracefs and debugfs claim to be regular and empty. */
    bool seekable = S_ISREG(status.st_mode) && source.size > 0 && lseek(source.fd, 0, SEEK_CUR) == 0;
    return (seekable ? capture_add_source : add_pipe)(capture, source, error);
}

bool capture_add_source(Capture *capture, Source source, Error *error)
{
    source.name = intern_format(capture->strings, "%s", source.name);
    return open_source((Opening){capture, error, expansion_limit(source.size), 0, false}, source) == OPENED;
}

static bool copy_overviews(Capture *capture, const Capture *other)
{
    if (capture->buffers.count != other->buffers.count || capture->streams.count != other->streams.count)
        return false;
    for (size_t i = 0; i < other->buffers.count; i++) {
        const Overview *known_before = &other->buffers.items[i]->overview;
        Overview *overview = &capture->buffers.items[i]->overview;
        *overview = *known_before;
        overview->losses = (Losses){0};
        VEC_EACH(const Loss, loss, known_before->losses)
            VEC_PUSH(overview->losses, *loss);
    }
    for (size_t i = 0; i < other->streams.count; i++)
        capture->streams.items[i].is_unsorted = other->streams.items[i].is_unsorted;
    return true;
}

bool capture_add_same(Capture *capture, const Capture *other, Error *error)
{
    assert(!other->flow);
    const char *name = "";
    VEC_EACH(OpenFile *const, entry, other->files) {
        const OpenFile *file = *entry;
        if (!file->container)
            continue;
        name = intern_format(capture->strings, "%s", file->source.name);
        Source source;
        if (!source_share(&file->source, &source))
            return FAIL(error, "%s: %s", name, strerror(errno));
        source.name = name;
        if (!open_file(capture, source, file->container, file->state, error))
            return false;
    }
    VEC_EACH(const char *const, warning, other->file_warnings)
        VEC_PUSH(capture->file_warnings, intern_format(capture->strings, "%s", *warning));
    return copy_overviews(capture, other) ||
           FAIL(error, "%s: the file changed while it was being read", name);
}
