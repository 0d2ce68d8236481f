#include "process_dump.h"

#include "lines.h"

#include <inttypes.h>

#define TITLE "PROCESS DUMP"

enum { STEP_BYTES = 16 << 10, MOST_COLUMNS = 16, PID_COLUMN = 1 };

/* Places among a row's words; 0 for a column that the table lacks. */
typedef struct {
    size_t tid, parent, size, wait_channel, name;
    bool names_programs; /* rather than threads */
    bool may_mix;        /* threads follow their process, and have it as their parent */
} Heading;

typedef struct {
    TaskTable *tasks;
    StringPool *pool;
    Map row_of_tid;
    Heading heading; /* its `name` is 0 outside a table */
    bool has_title;
    unsigned tables;
    int64_t process, process_size; /* the last, in a table that may mix */
} DumpReader;

static StrView next_word(StrView *rest)
{
    const char *end = rest->start + rest->length;
    const char *start = rest->start;
    while (start < end && *start == ' ')
        start++;
    const char *blank = memchr(start, ' ', (size_t)(end - start));
    *rest = str_between(blank ? blank : end, end);
    return str_between(start, rest->start);
}

/* -1 for any other word. */
static int64_t number_in(StrView word)
{
    enum { MOST_DIGITS = 18 };
    bool is_number =
        word.length && word.length <= MOST_DIGITS && strspn(word.start, "0123456789") >= word.length;
    return is_number ? strtoll(word.start, NULL, 10) : -1;
}

static bool is_heading(StrView line)
{
    return str_is(next_word(&line), "USER") && str_is(next_word(&line), "PID");
}

bool is_process_dump_line(StrView line)
{
    if (str_is(line, TITLE) || is_heading(line))
        return true;
    return is_identifier_char(*line.start) && next_word(&line).length && number_in(next_word(&line)) >= 0 &&
           number_in(next_word(&line)) >= 0 && next_word(&line).length;
}

static void read_heading(DumpReader *reader, StrView line)
{
    Heading heading = {0};
    bool has_state = false;
    StrView word;
    for (size_t i = 0; i < MOST_COLUMNS && !heading.name && (word = next_word(&line)).length; i++) {
        heading.tid = str_is(word, "TID") ? i : heading.tid;
        heading.parent = str_is(word, "PPID") ? i : heading.parent;
        heading.size = str_is(word, "VSIZE") ? i : heading.size;
        heading.wait_channel = str_is(word, "WCHAN") ? i : heading.wait_channel;
        has_state |= str_is(word, "S");
        heading.names_programs = str_is(word, "NAME");
        heading.name = heading.names_programs || str_is(word, "CMD") ? i : 0;
    }
    /* systrace runs ps for the processes, and then again for the threads. */
    bool is_first_of_two = reader->has_title && reader->tables++ % 2 == 0;
    heading.may_mix = heading.parent && heading.size && !has_state && !heading.tid && !is_first_of_two;
    reader->heading = heading;
    reader->process = -1;
}

static TaskRow *row_of(DumpReader *reader, int32_t tid, int32_t tgid)
{
    uint32_t *place = map_slot(&reader->row_of_tid, (uint32_t)tid, 0);
    if (*place == NONE) {
        *place = (uint32_t)reader->tasks->count;
        VEC_PUSH(*reader->tasks, (TaskRow){.tid = tid, .tgid = tgid, .when = ALL_TIME, .is_undated = true});
    }
    TaskRow *row = &reader->tasks->items[*place];
    /* An id that went to another process says nothing sure of either. */
    if (row->tgid != tgid)
        row->tgid = NO_PID;
    return row;
}

static const char *interned(const DumpReader *reader, StrView name)
{
    return name.length ? intern(reader->pool, name.start, MIN(name.length, MAX_NAME_BYTES)) : NULL;
}

/* A kernel thread's name is in brackets, and is no program's. Any further word may be an argument. */
static const char *program_in(const DumpReader *reader, StrView name)
{
    StrView word = next_word(&name);
    if (str_starts_with(word, "[") || str_starts_with(word, "<"))
        return NULL;
    const char *slash = memrchr(word.start, '/', word.length);
    bool is_path = str_starts_with(word, "/") || str_starts_with(word, ".");
    return interned(reader, is_path && slash ? str_between(slash + 1, word.start + word.length) : word);
}

static bool is_state(StrView word)
{
    return word.length == 1 && strchr("RSDTtZXIPW", *word.start);
}

static bool is_listed_as_process(const DumpReader *reader, int64_t pid)
{
    uint32_t place = map_get(&reader->row_of_tid, (uint64_t)pid, 0);
    return place != NONE && reader->tasks->items[place].tgid == pid;
}

static bool is_id(int64_t number)
{
    return number > 0 && number <= INT32_MAX;
}

/* The wait channel may be blank, so where there is one, the name is found by the state before it. */
static bool read_row(DumpReader *reader, StrView line)
{
    const Heading *heading = &reader->heading;
    int64_t numbers[MOST_COLUMNS] = {0};
    for (size_t i = 0; i < (heading->wait_channel ? heading->wait_channel : heading->name); i++)
        numbers[i] = number_in(next_word(&line));
    while (heading->wait_channel && line.length && !is_state(next_word(&line)))
        continue;
    int64_t tgid = numbers[PID_COLUMN];
    int64_t tid = heading->tid ? numbers[heading->tid] : tgid;
    if (!is_id(tid) || !is_id(tgid))
        return tgid == 0;
    /* A thread has its process's memory. A child has its own, and a kernel thread has none. */
    if (heading->may_mix && numbers[heading->parent] == reader->process && reader->process > 0 &&
        numbers[heading->size] == reader->process_size && reader->process_size > 0 &&
        !is_listed_as_process(reader, tid)) {
        tgid = reader->process;
    } else {
        reader->process = tgid;
        reader->process_size = numbers[heading->size];
    }
    TaskRow *row = row_of(reader, (int32_t)tid, (int32_t)tgid);
    StrView name =
        str_between(MIN(skip_blanks(line.start), line.start + line.length), line.start + line.length);
    bool is_program = heading->names_programs && (tid == tgid || heading->tid);
    if (is_program && tid == tgid)
        row->program = program_in(reader, name);
    else if (!is_program)
        row->comm = interned(reader, (StrView){name.start, MIN(name.length, COMM_LENGTH)});
    return true;
}

static void read_line(DumpReader *reader, StrView line)
{
    if (line.length > 1 && str_starts_with(line, "# "))
        line = (StrView){line.start + 2, line.length - 2};
    if (str_is(line, TITLE))
        reader->has_title = true;
    else if (is_heading(line))
        read_heading(reader, line);
    else if (line.length && reader->heading.name && !read_row(reader, line))
        reader->heading.name = 0;
}

static bool is_event(StrView line)
{
    EventLine event;
    return line.start && parse_event_line(line, &(Columns){0}, &event);
}

/* Reads the lines that start in one step, with `reader` unless it is NULL. Says whether any is an event. */
static bool read_step(const Stream *stream, uint64_t offset, DumpReader *reader, Bytes *room)
{
    Lines lines =
        lines_of(stream, &(Chunk){.offset = offset, .size = MIN(STEP_BYTES, stream->end - offset)}, room);
    bool has_event = false;
    bool unterminated;
    /* A last line with no line end may have lost the end of a number or of a name. */
    for (StrView line; lines_next(&lines, &line, &unterminated);) {
        bool is_of_event = is_event(line);
        has_event |= is_of_event;
        if (reader && is_of_event)
            reader->heading.name = 0;
        else if (reader && line.start && !unterminated)
            read_line(reader, line);
    }
    return has_event;
}

static DumpReader start_reading(ProcessDump *dump, StringPool *pool)
{
    DumpReader reader = {.tasks = &dump->tasks, .pool = pool};
    for (uint32_t i = 0; i < dump->tasks.count; i++)
        map_put(&reader.row_of_tid, (uint32_t)dump->tasks.items[i].tid, 0, i);
    return reader;
}

static void finish_reading(DumpReader *reader)
{
    size_t kept = 0;
    VEC_EACH(const TaskRow, row, *reader->tasks)
        if (row->tgid != NO_PID)
            reader->tasks->items[kept++] = *row;
    reader->tasks->count = kept;
    map_free(&reader->row_of_tid);
}

void dump_read_head(ProcessDump *dump, const Source *source, uint64_t begin, StringPool *pool)
{
    Stream stream = {.buffer = &(Buffer){.source = source}, .begin = begin, .end = source->size};
    uint64_t limit = source->size == OPEN_END ? MOST_STREAMED_DUMP_BYTES : MIN(source->size, MOST_DUMP_BYTES);
    DumpReader reader = start_reading(dump, pool);
    Bytes room = {0};
    dump->head_end = begin;
    while (dump->head_end < limit && !read_step(&stream, dump->head_end, &reader, &room))
        dump->head_end += STEP_BYTES;
    VEC_FREE(room);
    finish_reading(&reader);
}

void dump_read_tail(ProcessDump *dump, const Source *source, uint64_t most_bytes, StringPool *pool)
{
    if (dump->has_tail || dump->head_end >= source->size)
        return;
    dump->has_tail = true;
    Stream stream = {.buffer = &(Buffer){.source = source}, .end = source->size};
    uint64_t least = MAX(dump->head_end, source->size - MIN(source->size, most_bytes));
    Bytes room = {0};
    uint64_t offset = source->size;
    do
        offset -= MIN(offset - least, STEP_BYTES);
    while (offset > least && !read_step(&stream, offset, NULL, &room));
    DumpReader reader = start_reading(dump, pool);
    for (; offset < source->size; offset += STEP_BYTES)
        read_step(&stream, offset, &reader, &room);
    VEC_FREE(room);
    finish_reading(&reader);
}

void dump_write(const TaskTable *tasks, Text *out)
{
    if (tasks->count == 0)
        return;
    text_add(out, "# " TITLE "\n# USER PID NAME\n");
    VEC_EACH(const TaskRow, row, *tasks)
        if (row->program)
            text_format(out, "# - %" PRId32 " %s\n", row->tid, row->program);
    text_add(out, "# USER PID TID CMD\n");
    VEC_EACH(const TaskRow, row, *tasks)
        text_format(out, "# - %" PRId32 " %" PRId32 " %s\n", row->tgid, row->tid, row->comm ? row->comm : "");
    text_add(out, "#\n");
}
