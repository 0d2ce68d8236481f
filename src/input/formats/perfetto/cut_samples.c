/* What a cut keeps of samples. It writes tables of its own, which hold just their stacks, as they were named.
 */
#include "cut.h"
#include "samples.h"

#include "input/symbols/elf_file.h"

typedef struct {
    Cutting *cutting;
    const PerfettoIndex *index; /* the file's */
    uint32_t epoch;
} Tables;

/* An entry's id is its place in the index, from 1. */
static bool is_new(const Tables *tables, uint32_t table, uint32_t place)
{
    uint32_t *written = map_slot(&tables->cutting->kept_stacks, key_of_pair(table, tables->epoch), place);
    bool was_absent = *written == NONE;
    *written = 0;
    return was_absent;
}

/* Frees the entry. */
static void add_entry(const Tables *tables, uint32_t table, uint32_t place, Text *entry)
{
    wire_put_number(entry, INTERNED_ID, (uint64_t)place + 1);
    wire_put_message(&tables->cutting->interned, table, entry);
    VEC_FREE(*entry);
}

static void refer_to_text(const Tables *tables, Text *from, uint32_t field, uint32_t table, uint32_t place,
                          StrView text)
{
    Text entry = {0};
    wire_put_bytes(&entry, INTERNED_TEXT, text);
    add_entry(tables, table, place, &entry);
    wire_put_number(from, field, (uint64_t)place + 1);
}

static void add_file(const Tables *tables, uint32_t place)
{
    const SampledFile *file = &tables->index->sampled_files.items[place];
    const char *path = tables->index->names.items[file->path];
    Text entry = {0};
    Text id = {0};
    add_build_id_bytes(&id, tables->index->names.items[file->build_id]);
    if (id.count)
        refer_to_text(tables, &entry, MAPPING_BUILD_ID, TABLE_BUILD_IDS, place,
                      (StrView){id.items, id.count});
    if (*path)
        refer_to_text(tables, &entry, MAPPING_PATH, TABLE_PATHS, place, str_of(path + (*path == '/')));
    add_entry(tables, TABLE_MAPPINGS, place, &entry);
    VEC_FREE(id);
}

static void add_frame(const Tables *tables, uint32_t place)
{
    const SampledFrame *frame = &tables->index->sampled_frames.items[place];
    if (is_new(tables, TABLE_MAPPINGS, frame->file))
        add_file(tables, frame->file);
    Function function = function_of_label(tables->cutting->capture->strings,
                                          str_of(tables->index->names.items[frame->label]));
    Text entry = {0};
    if (function.is_named)
        refer_to_text(tables, &entry, FRAME_FUNCTION, TABLE_FUNCTIONS, place, str_of(function.name));
    wire_put_number(&entry, FRAME_MAPPING, (uint64_t)frame->file + 1);
    wire_put_number(&entry, FRAME_ADDRESS, frame->address);
    add_entry(tables, TABLE_FRAMES, place, &entry);
}

static void add_stack(const Tables *tables, uint32_t place)
{
    const CallStack *stacks = tables->index->sampled_stacks.items;
    IndexVec frames = {0};
    for (uint32_t at = place; at != NONE; at = stacks[at].caller)
        VEC_PUSH(frames, stacks[at].function);
    Text entry = {0};
    while (frames.count) {
        uint32_t frame = frames.items[--frames.count];
        if (is_new(tables, TABLE_FRAMES, frame))
            add_frame(tables, frame);
        wire_put_number(&entry, CALLSTACK_FRAMES, (uint64_t)frame + 1);
    }
    add_entry(tables, TABLE_CALLSTACKS, place, &entry);
    VEC_FREE(frames);
}

/* Every pass numbers the stacks alike, unless the file has changed between them. */
void keep_sample(Scan *scan, const Sequence *sequence, StrView bytes)
{
    Cutting *cutting = scan->cutting;
    Tables tables = {cutting, cutting->file->index, sequence->epoch};
    Message sample;
    message_read(&sample, bytes);
    if (!is_sample_of_stack(sequence, &sample))
        return;
    use_task(cutting, as_pid(message_number(&sample, PERF_TID)));
    wire_copy_fields(&cutting->payload, bytes,
                     FIELD(PERF_CPU) | FIELD(PERF_PID) | FIELD(PERF_TID) | FIELD(PERF_MODE), 0);
    uint32_t stack =
        sequence_lookup(sequence, (Table)TABLE_CALLSTACKS, message_number(&sample, PERF_CALLSTACK));
    bool has_stack = stack < tables.index->sampled_stacks.count;
    wire_put_number(&cutting->payload, has_stack ? PERF_CALLSTACK : PERF_SKIPPED,
                    has_stack ? (uint64_t)stack + 1 : 0);
    if (has_stack && is_new(&tables, TABLE_CALLSTACKS, stack))
        add_stack(&tables, stack);
}

/* A tracepoint's filter may say more than its name. */
void keep_sample_defaults(Text *out, StrView bytes)
{
    Message defaults;
    Message of_samples;
    Message timebase;
    if (!message_read(&defaults, bytes) || !message_has(&defaults, PERF_DEFAULTS) ||
        !message_read(&of_samples, message_bytes(&defaults, PERF_DEFAULTS)) ||
        !message_read(&timebase, message_bytes(&of_samples, PERF_TIMEBASE)))
        return;
    Text kept = {0};
    Text around = {0};
    wire_copy_fields(&kept, message_bytes(&of_samples, PERF_TIMEBASE), ALL_FIELDS, 0);
    if (message_has(&timebase, TIMEBASE_TRACEPOINT))
        wire_copy_message(&kept,
                          (WireField){.number = TIMEBASE_TRACEPOINT,
                                      .bytes = message_bytes(&timebase, TIMEBASE_TRACEPOINT)},
                          0, FIELD(TRACEPOINT_NAME));
    wire_put_message(&around, PERF_TIMEBASE, &kept);
    wire_put_message(out, PERF_DEFAULTS, &around);
    VEC_FREE(kept);
    VEC_FREE(around);
}
