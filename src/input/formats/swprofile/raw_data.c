/* nvgpu's software profiler. Only its raw_data file holds the samples; the others hold flawed statistics. */
#include "input/core/container.h"
#include "input/formats/text/lines.h"

#include <errno.h>
#include <inttypes.h>

enum { MAX_ROW_BYTES = 4096, MAX_CHECKPOINTS = MAX_ROW_BYTES / 2, HEAD_BYTES = 1024 };

static const char raw_heading[] = "max samples:";

static bool head_has(StrView head, const char *text)
{
    return str_find((StrView){head.start, MIN(head.length, HEAD_BYTES)}, text) != NULL;
}

/* What the file is, where it is not raw_data. */
static const char *other_file(StrView head)
{
    if (head_has(head, "Samples: ") && head_has(head, "  Perc "))
        return "nvgpu's 'percentiles' table, which holds no samples; open 'raw_data' from the same directory";
    if (head_has(head, "SubSample") && head_has(head, "Sigma^2"))
        return "nvgpu's 'basic_stats' table, which holds no samples; open 'raw_data' from the same directory";
    if (head_has(head, "Number of kickoffs:"))
        return "nvgpu's old 'stats' table, which holds no samples; from L4T 35 on, open 'raw_data'";
    if (str_starts_with(head, "Profiler not enabled") || str_starts_with(head, "Profiling disabled"))
        return "nvgpu's profiler is off; write 1 to its 'enable' file, run the workload, and open 'raw_data'";
    return NULL;
}

/* A marker in a trace may say any of these words. */
static bool recognises(StrView head)
{
    return ((head_has(head, raw_heading) && head_has(head, "sample len:")) || other_file(head)) &&
           !text_starts_a_trace(head);
}

typedef struct {
    Profile profile;
    uint64_t unused_rows, unreached, unread, first_unread;
} Parse;

static void take_names(Trace *trace, Profile *profile, char *line)
{
    char *rest;
    for (char *word = strtok_r(line, " \t", &rest); word && profile->checkpoints.count < MAX_CHECKPOINTS;
         word = strtok_r(NULL, " \t", &rest))
        VEC_PUSH(profile->checkpoints, intern(trace->strings, word, MAX_NAME_BYTES));
}

/* A checkpoint that was not reached prints as a negative number that has wrapped. */
static bool take_row(Parse *parse, const char *line)
{
    int64_t row[MAX_CHECKPOINTS];
    size_t columns = parse->profile.checkpoints.count;
    bool used = false;
    for (size_t i = 0; i < columns; i++) {
        line += strspn(line, " \t");
        char *end;
        errno = 0;
        uint64_t value = strtoull(line, &end, 10);
        if (!is_digit(*line) || errno)
            return false;
        row[i] = value > TIME_LIMIT ? UNKNOWN : (int64_t)value;
        used |= value != 0;
        line = end;
    }
    if (line[strspn(line, " \t")])
        return false;
    parse->unused_rows += !used;
    for (size_t i = 0; i < columns && used; i++) {
        parse->unreached += !known(row[i]);
        VEC_PUSH(parse->profile.samples, row[i]);
    }
    return true;
}

static const char *profiler_name(const Profile *profile)
{
    static const char *const by_first_checkpoint[][2] = {
        {"ioctl_entry", "kickoff"}, {"acq_active_rl", "recovery"}, {"preamble", "eng_reset"}};
    for (size_t i = 0; i < COUNT_OF(by_first_checkpoint); i++)
        if (strcmp(profile->checkpoints.items[0], by_first_checkpoint[i][0]) == 0)
            return by_first_checkpoint[i][1];
    return "profile";
}

static void read_lines(Reader *reader, Trace *trace, Parse *parse)
{
    enum { ALIGNED_FIELD = 16 };
    bool after_heading = false;
    uint64_t number = 0;
    StrView span;
    bool whole;
    while (reader_line(reader, &span, &whole)) {
        char line[MAX_ROW_BYTES] = "";
        memcpy(line, span.start, MIN(span.length, sizeof line - 1));
        number++;
        /* Columns are aligned to the right, so a last line with no line end shows whether it was cut. */
        bool cut = !whole && span.length < ALIGNED_FIELD * parse->profile.checkpoints.count;
        if (!after_heading || !line[strspn(line, " \t")])
            after_heading |= strstr(line, raw_heading) != NULL;
        else if (parse->profile.checkpoints.count == 0)
            take_names(trace, &parse->profile, line);
        else if ((cut || !take_row(parse, line)) && parse->unread++ == 0)
            parse->first_unread = number;
    }
}

static bool import(const Source *source, Trace *trace, Error *error)
{
    char head[HEAD_BYTES];
    const char *other = other_file((StrView){head, source_read(source, 0, head, sizeof head)});
    if (other)
        return FAIL(error, "%s: %s", source->name, other);
    Parse parse = {0};
    Reader reader = reader_at(source, 0);
    read_lines(&reader, trace, &parse);
    reader_free(&reader);
    size_t columns = parse.profile.checkpoints.count;
    if (columns == 0)
        return FAIL(error, "%s: line 2: the names of the checkpoints are missing", source->name);
    parse.profile.name = profiler_name(&parse.profile);
    VEC_PUSH(trace->profiles, parse.profile);
    trace_note(trace, NOTE_INFO,
               "%s: %s samples of %zu checkpoints; skipped %s unused rows and %s unreached checkpoints",
               source->name, count_label(parse.profile.samples.count / columns).text, columns,
               count_label(parse.unused_rows).text, count_label(parse.unreached).text);
    trace_note_unread(trace, source->name, parse.unread, parse.first_unread);
    return true;
}

const Container swprofile_container = {.name = "nvgpu swprofile", .recognises = recognises, .import = import};
