/*
 * Each reader's pages, without their empty ends, are gathered into runs of about RUN_BYTES: u32 length |
 * page, and so on. Saving merges a CPU's markers into its events, so that the file has the one buffer that
 * every tool shows. It goes through them twice: to count the new pages for the header, and to write them.
 */
#include "gpugantt/recorder/page_spool.h"

#include "kernel_names.h"
#include "processes.h"

#include "input/formats/dat/used.h"
#include "input/ftrace/page_writer.h"
#include "recorded.h"

#include "gpugantt/base/io.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <unistd.h>

enum { RUN_BYTES = 128 << 10, BLOCK_BYTES = 4096, LENGTH_BYTES = 4, PID_OFFSET = 4, PID_BYTES = 4 };

typedef struct {
    uint64_t offset;
    size_t size;
} Run;

typedef struct {
    VEC(Run) runs;
    Text latest; /* the run that is not yet in the file */
} Strand;

struct PageSpool {
    const TracingFacts *facts;
    Output *output;
    PageLayout layout;
    Source file;
    Strand *strands; /* by reader */
};

/* Goes through one strand's events. */
typedef struct {
    const Strand *strand;
    size_t next_run;
    Text buffer;
    StrView rest; /* of the run */
    PageWalk walk;
    StrView event;  /* at `walk.time`; its start is NULL after the last */
    int64_t missed; /* before it */
} Cursor;

typedef struct {
    PageSpool *spool;
    bool writes; /* the second pass */
    bool unreadable;
    uint64_t events;
    KernelNames known; /* with the task names too */
    const Format *marker;
    uint64_t marker_address;
    Map named;
    NamedTasks mentioned;
    DatOutline outline;
} Saving;

static bool fail_writing(const PageSpool *spool, int fault, Error *error)
{
    if (spool->output->path)
        return FAIL(error, "%s: cannot write: %s", spool->output->name, strerror(fault));
    return FAIL(error, "%s: cannot write a temporary copy: %s; set TMPDIR to a directory with room",
                spool->output->name, strerror(fault));
}

PageSpool *page_spool_new(const TracingFacts *facts, Output *output, Error *error)
{
    Text path = {0};
    text_add(&path, output->path ? output->path : "");
    text_string(&path);
    PageSpool *spool = allocate(1, sizeof *spool);
    *spool = (PageSpool){.facts = facts,
                         .output = output,
                         .layout = {BIG_ENDIAN_HOST, sizeof(uint64_t), facts->long_bytes, facts->data_offset},
                         .strands = allocate(facts->readers.count, sizeof(Strand))};
    spool->file.fd = open_scratch_file(output->path ? dirname(path.items) : NULL);
    int fault = errno;
    VEC_FREE(path);
    if (spool->file.fd >= 0)
        return spool;
    fail_writing(spool, fault, error);
    page_spool_free(spool);
    return NULL;
}

static uint64_t whole_blocks(uint64_t bytes)
{
    return (bytes + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
}

/* Runs share no blocks, so that each can be given back by itself. */
static bool store_run(PageSpool *spool, Strand *strand, Error *error)
{
    Run run = {spool->file.size, strand->latest.count};
    VEC_COVER(strand->latest, whole_blocks(run.size) - 1);
    int fault = write_all(spool->file.fd, strand->latest.items, strand->latest.count);
    VEC_PUSH(strand->runs, run);
    spool->file.size += strand->latest.count;
    strand->latest.count = 0;
    return !fault || fail_writing(spool, fault, error);
}

bool page_spool_add(PageSpool *spool, size_t reader, const Bytes *pages, Error *error)
{
    Strand *strand = &spool->strands[reader];
    size_t page_size = spool->facts->page_size;
    for (size_t at = 0; at + page_size <= pages->count; at += page_size) {
        const uint8_t *page = pages->items + at;
        PageWalk walk = page_open(&spool->layout, page, page_size);
        size_t length = MIN((size_t)(walk.end - page) + spool->layout.commit_size, page_size);
        store_number(&strand->latest, length, LENGTH_BYTES, BIG_ENDIAN_HOST);
        text_append(&strand->latest, (const char *)page, length);
        if (strand->latest.count >= RUN_BYTES && !store_run(spool, strand, error))
            return false;
    }
    return true;
}

/* The second pass frees the disk as fast as it fills it, where the file system can. */
static bool load_run(Saving *saving, Cursor *cursor)
{
    const Strand *strand = cursor->strand;
    size_t index = cursor->next_run++;
    if (index >= strand->runs.count) {
        cursor->rest =
            (StrView){strand->latest.items, index == strand->runs.count ? strand->latest.count : 0};
        return cursor->rest.length > 0;
    }
    const Source *file = &saving->spool->file;
    Run run = strand->runs.items[index];
    VEC_RESERVE(cursor->buffer, run.size);
    saving->unreadable |= source_read(file, run.offset, cursor->buffer.items, run.size) != run.size;
    if (saving->writes)
        (void)fallocate(file->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)run.offset,
                        (off_t)whole_blocks(run.size));
    cursor->rest = (StrView){cursor->buffer.items, run.size};
    return !saving->unreadable;
}

static void advance(Saving *saving, Cursor *cursor)
{
    cursor->missed = 0;
    for (;;) {
        cursor->event.start = (const char *)page_next(&cursor->walk, &cursor->event.length);
        if (cursor->event.start)
            return;
        if (cursor->walk.damaged)
            cursor->missed = UNKNOWN;
        if (!cursor->rest.length && !load_run(saving, cursor))
            return;
        const uint8_t *stored = (const uint8_t *)cursor->rest.start;
        size_t length = (size_t)load_number(stored, LENGTH_BYTES, BIG_ENDIAN_HOST);
        cursor->walk = page_open(&saving->spool->layout, stored + LENGTH_BYTES, length);
        cursor->missed = both_losses(cursor->missed, cursor->walk.missed);
        cursor->rest = (StrView){cursor->rest.start + LENGTH_BYTES + length,
                                 cursor->rest.length - LENGTH_BYTES - length};
    }
}

/* The kernel remembers only so many names, 128 unless told otherwise. */
static void name_task(Saving *saving, StrView event)
{
    int32_t pid = (int32_t)load_number((const uint8_t *)event.start + PID_OFFSET, PID_BYTES, BIG_ENDIAN_HOST);
    if (pid <= 0 || !is_first_use(&saving->named, (uint32_t)pid))
        return;
    const char *remembered =
        formats_lookup(&saving->known.formats, &saving->known.formats.comm_of_pid, (uint32_t)pid);
    Label running = remembered || !saving->spool->facts->has_kernel_ids ? (Label){""} : task_name(pid);
    if (remembered || *running.text)
        text_format(&saving->outline.cmdlines, "%" PRId32 " %s\n", pid,
                    remembered ? remembered : running.text);
}

static void note_marker(Saving *saving, const Format *format, StrView event)
{
    const Field *address =
        format == saving->marker && !saving->marker_address ? format_field(format, str_of("ip")) : NULL;
    if (field_is_scalar(address) && address->offset + address->size <= event.length)
        saving->marker_address = field_number(&saving->known.formats, address, event);
}

static void note_uses(Saving *saving, StrView event)
{
    Formats *known = &saving->known.formats;
    if (event.length < PID_OFFSET + PID_BYTES)
        return;
    Format *format =
        &known->events.items[formats_index_of(known, (const uint8_t *)event.start, BIG_ENDIAN_HOST)];
    named_tasks_add(&saving->mentioned, known, format, event);
    name_task(saving, event);
    note_marker(saving, format, event);
    kernel_names_note(&saving->known, event);
}

static Cursor *earliest(Cursor *cursors, size_t count)
{
    Cursor *first = NULL;
    for (Cursor *cursor = cursors; cursor < cursors + count; cursor++)
        if (cursor->event.start && (!first || cursor->walk.time < first->walk.time))
            first = cursor;
    return first;
}

/* Returns how many pages it made. */
static uint64_t merge_cpu(Saving *saving, uint32_t cpu)
{
    PageSpool *spool = saving->spool;
    const TracingFacts *facts = spool->facts;
    VEC(Cursor) cursors = {0};
    for (size_t i = 0; i < facts->readers.count; i++)
        if (facts->readers.items[i].cpu == cpu) {
            VEC_PUSH(cursors, (Cursor){.strand = &spool->strands[i]});
            advance(saving, &VEC_LAST(cursors));
        }
    PageWriter pages = {.big_endian = BIG_ENDIAN_HOST,
                        .long_bytes = facts->long_bytes,
                        .page_size = facts->page_size,
                        .out = saving->writes ? &spool->output->text : NULL};
    for (Cursor *next;
         (next = earliest(cursors.items, cursors.count)) != NULL && output_drain(spool->output);) {
        bool added = page_add_event(&pages, next->walk.time, next->event, next->missed);
        if (added && !saving->writes) {
            note_uses(saving, next->event);
            saving->events++;
        }
        advance(saving, next);
    }
    int64_t missed = 0;
    VEC_EACH(Cursor, cursor, cursors) {
        missed = both_losses(missed, cursor->missed);
        VEC_FREE(cursor->buffer);
    }
    VEC_FREE(cursors);
    page_writer_finish(&pages, missed);
    return pages.pages;
}

static void outline_file(Saving *saving, const uint64_t *lost)
{
    const TracingFacts *facts = saving->spool->facts;
    DatOutline *outline = &saving->outline;
    dat_outline_recording(outline, facts);
    VEC_EACH(const Format, format, saving->known.formats.events)
        if (strcmp(format->name, "print") == 0 && strcmp(format->system, "ftrace") == 0)
            saving->marker = format;
    WrittenBuffer buffer = {.name = "", .clock = facts->clock};
    for (uint32_t cpu = 0; cpu < facts->cpus; cpu++) {
        uint64_t overrun = 0;
        for (size_t i = 0; i < facts->readers.count; i++)
            overrun += facts->readers.items[i].cpu == cpu ? lost[i] : 0;
        const char *stats =
            intern_format(saving->known.formats.pool, "overrun: %" PRIu64 "\ndropped events: 0\n", overrun);
        VEC_PUSH(buffer.cpus, (WrittenCpu){merge_cpu(saving, cpu), stats});
    }
    VEC_PUSH(outline->buffers, buffer);
    kernel_names_outline(&saving->known, outline);
    /* Tools know a marker by the name of the function that logged it, even where the kernel hides its
     * symbols. */
    if (saving->marker_address && outline->kallsyms.count == 0)
        text_format(&outline->kallsyms, "%" PRIx64 " t tracing_mark_write\n", saving->marker_address);
}

bool page_spool_save(PageSpool *spool, const uint64_t *lost, StrView task_names, const TaskTable *tasks,
                     uint64_t *events, Error *error)
{
    const TracingFacts *facts = spool->facts;
    Saving saving = {.spool = spool,
                     .outline = {.big_endian = BIG_ENDIAN_HOST,
                                 .long_bytes = facts->long_bytes,
                                 .page_size = facts->page_size}};
    StringPool *pool = pool_new();
    kernel_names_init(&saving.known, facts, pool);
    formats_add_comms(&saving.known.formats, task_names);
    outline_file(&saving, lost);
    saving.outline.tasks = task_table_select(tasks, &saving.mentioned.tids, ALL_TIME);
    dat_write_header(&saving.outline, &spool->output->text);
    saving.writes = true;
    for (uint32_t cpu = 0; cpu < facts->cpus; cpu++)
        merge_cpu(&saving, cpu);
    *events = saving.events;
    dat_outline_free(&saving.outline);
    map_free(&saving.named);
    named_tasks_free(&saving.mentioned);
    kernel_names_free(&saving.known);
    pool_free(pool);
    return !saving.unreadable ||
           FAIL(error, "%s: the temporary copy cannot be read back", spool->output->name);
}

void page_spool_free(PageSpool *spool)
{
    if (!spool)
        return;
    for (size_t i = 0; i < spool->facts->readers.count; i++) {
        VEC_FREE(spool->strands[i].runs);
        VEC_FREE(spool->strands[i].latest);
    }
    source_close(&spool->file);
    free(spool->strands);
    free(spool);
}
