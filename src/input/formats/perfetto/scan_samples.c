/* PerfSample packets, the tables that their stacks are in, and the symbols that traceconv may have appended.
 */
#include "envelope.h"
#include "samples.h"
#include "scan.h"

#include "input/symbols/elf_file.h"
#include "input/symbols/programs.h"

bool is_table_of_stacks(uint32_t number)
{
    return number == TABLE_BUILD_IDS || number == TABLE_PATHS || number == TABLE_FUNCTIONS ||
           number == TABLE_MAPPINGS || number == TABLE_FRAMES || number == TABLE_CALLSTACKS;
}

/* Of a field that repeats, packed or not. */
static bool read_numbers(StrView message, uint32_t number, Words *numbers)
{
    Wire wire = wire_of(message);
    numbers->count = 0;
    for (WireField field; wire_find(&wire, number, &field);) {
        Wire packed = wire_of(field.bytes);
        if (field.type != WIRE_BYTES)
            VEC_PUSH(*numbers, field.value);
        for (uint64_t value; wire_next_number(&packed, &value);)
            VEC_PUSH(*numbers, value);
        if (packed.is_damaged)
            return false;
    }
    return !wire.is_damaged;
}

static NameId name_in(const Sequence *sequence, uint32_t table, uint64_t id)
{
    uint32_t name = sequence_lookup(sequence, (Table)table, id);
    return name == NONE ? 0 : name;
}

/* Some writers give it in hex. */
static NameId name_build_id(Scan *scan, StrView id)
{
    enum { SHORTEST_HEX = 32 };
    const char *text = id.length >= SHORTEST_HEX ? intern(scan->index->strings, id.start, id.length) : "";
    Text bytes = {0};
    if (strspn(text, "0123456789abcdef") == id.length)
        add_build_id_bytes(&bytes, text);
    const char *hex =
        build_id_in_hex(scan->index->strings, bytes.count ? (StrView){bytes.items, bytes.count} : id);
    VEC_FREE(bytes);
    return scan_name(scan, str_of(hex ? hex : ""));
}

static uint32_t file_of(Scan *scan, NameId path, NameId build_id)
{
    PerfettoIndex *index = scan->index;
    uint32_t *place = map_slot(&scan->sampling.files, path, build_id);
    if (*place == NONE) {
        *place = (uint32_t)index->sampled_files.count;
        VEC_PUSH(index->sampled_files, (SampledFile){path, build_id});
    }
    return *place;
}

static uint32_t take_mapping(Scan *scan, const Sequence *sequence, const Message *mapping, const Words *parts)
{
    Text path = {0};
    for (size_t i = 0; i < parts->count && path.count < MAX_MESSAGE_BYTES; i++) {
        const char *part = scan->index->names.items[name_in(sequence, TABLE_PATHS, parts->items[i])];
        text_add(&path, *part == '/' || (*part == '[' && i == 0) ? "" : "/");
        text_add(&path, part);
    }
    NameId name = scan_name(scan, str_of(text_string(&path)));
    VEC_FREE(path);
    return file_of(scan, name, name_in(sequence, TABLE_BUILD_IDS, message_number(mapping, MAPPING_BUILD_ID)));
}

static uint32_t take_frame(Scan *scan, const Sequence *sequence, const Message *message)
{
    PerfettoIndex *index = scan->index;
    SampledFrame frame = {
        .address = message_number(message, FRAME_ADDRESS),
        .file = sequence_lookup(sequence, (Table)TABLE_MAPPINGS, message_number(message, FRAME_MAPPING)),
        .function = name_in(sequence, TABLE_FUNCTIONS, message_number(message, FRAME_FUNCTION))};
    frame.file = frame.file == NONE ? file_of(scan, 0, 0) : frame.file;
    frame.address = frame.function ? 0 : frame.address;
    uint32_t *place =
        map_slot(&scan->sampling.frames, key_of_pair(frame.file, frame.function), frame.address);
    if (*place == NONE) {
        *place = (uint32_t)index->sampled_frames.count;
        VEC_PUSH(index->sampled_frames, frame);
    }
    return *place;
}

static uint32_t take_callstack(Scan *scan, const Sequence *sequence, const Words *frames)
{
    PerfettoIndex *index = scan->index;
    uint32_t stack = NONE;
    for (size_t i = frames->count - MIN(frames->count, LONGEST_CHAIN); i < frames->count; i++) {
        uint32_t frame = sequence_lookup(sequence, (Table)TABLE_FRAMES, frames->items[i]);
        frame = frame == NONE ? take_frame(scan, sequence, &(Message){.present = 0}) : frame;
        uint32_t *place = map_slot(&scan->sampling.stacks, stack, frame);
        if (*place == NONE) {
            *place = (uint32_t)index->sampled_stacks.count;
            VEC_PUSH(index->sampled_stacks, (CallStack){frame, stack});
        }
        stack = *place;
    }
    return stack;
}

static bool take_entry(Scan *scan, Sequence *sequence, WireField field)
{
    Words *numbers = &scan->sampling.numbers;
    Message entry;
    if (!message_read(&entry, field.bytes) ||
        (field.number == TABLE_MAPPINGS && !read_numbers(field.bytes, MAPPING_PATH, numbers)) ||
        (field.number == TABLE_CALLSTACKS && !read_numbers(field.bytes, CALLSTACK_FRAMES, numbers)))
        return false;
    StrView text = message_bytes(&entry, INTERNED_TEXT);
    uint32_t value = field.number == TABLE_BUILD_IDS    ? name_build_id(scan, text)
                     : field.number == TABLE_MAPPINGS   ? take_mapping(scan, sequence, &entry, numbers)
                     : field.number == TABLE_FRAMES     ? take_frame(scan, sequence, &entry)
                     : field.number == TABLE_CALLSTACKS ? take_callstack(scan, sequence, numbers)
                                                        : scan_name(scan, text);
    sequence_intern(scan, sequence, (Table)field.number, message_number(&entry, INTERNED_ID), value);
    scan_allows(scan, MAX(scan->index->sampled_stacks.count, scan->index->sampled_frames.count),
                (size_t)MOST_INTERNED * 8, "different stacks");
    return true;
}

bool scan_stack_tables(Scan *scan, Sequence *sequence, StrView data)
{
    static const uint32_t tables[] = {TABLE_BUILD_IDS, TABLE_PATHS,  TABLE_FUNCTIONS,
                                      TABLE_MAPPINGS,  TABLE_FRAMES, TABLE_CALLSTACKS};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        Wire wire = wire_of(data);
        for (WireField field; !scan->is_refused && wire_find(&wire, tables[i], &field);)
            if (!take_entry(scan, sequence, field))
                return false;
    }
    return true;
}

void scan_sample_defaults(Sequence *sequence, const Message *defaults)
{
    enum { UNSET, CPU_CLOCK, TASK_CLOCK = 3, SWITCHES, CYCLES = 10, REFERENCE_CYCLES = 19 };
    Message of_samples;
    Message timebase;
    Message tracepoint;
    sequence->chain = NO_CHAIN;
    if (!message_read(&of_samples, message_bytes(defaults, PERF_DEFAULTS)) ||
        !message_read(&timebase, message_bytes(&of_samples, PERF_TIMEBASE)) ||
        !message_read(&tracepoint, message_bytes(&timebase, TIMEBASE_TRACEPOINT)))
        return;
    uint64_t counter = message_number(&timebase, TIMEBASE_COUNTER);
    if (counter == SWITCHES || str_find(message_bytes(&tracepoint, TRACEPOINT_NAME), "sched_switch"))
        sequence->chain = CHAIN_OF_SWITCH;
    else if (!message_has(&timebase, TIMEBASE_TRACEPOINT) && !message_has(&timebase, TIMEBASE_RAW))
        sequence->chain = counter <= CPU_CLOCK                               ? CHAIN_OF_CPU_CLOCK
                          : counter == TASK_CLOCK                            ? CHAIN_OF_TASK_CLOCK
                          : counter == CYCLES || counter == REFERENCE_CYCLES ? CHAIN_OF_CYCLES
                                                                             : NO_CHAIN;
}

/* One that could not be unwound took its time all the same. */
bool is_sample_of_stack(const Sequence *sequence, const Message *sample)
{
    return sequence->chain != NO_CHAIN &&
           (message_has(sample, PERF_CALLSTACK) || message_has(sample, PERF_SKIPPED));
}

bool scan_sample(Scan *scan, const Packet *packet, StrView bytes)
{
    Message sample;
    if (!message_read(&sample, bytes))
        return false;
    scan->sampling.lost =
        saturating_add(scan->sampling.lost, (int64_t)MIN(message_number(&sample, PERF_LOST), INT32_MAX));
    if (!is_sample_of_stack(packet->sequence, &sample)) {
        if (!message_has(&sample, PERF_LOST))
            scan_unread(scan, PACKET_PERF_SAMPLE);
        return true;
    }
    Entry entry = {.tid = MAX(as_pid(message_number(&sample, PERF_TID)), 0),
                   .tgid = as_pid(message_number(&sample, PERF_PID)),
                   .kind = ENTRY_SAMPLE,
                   .present = 0x7};
    const uint64_t values[] = {
        [SAMPLED_CPU] = message_has(&sample, PERF_CPU) ? message_number(&sample, PERF_CPU) : UINT64_MAX,
        [SAMPLED_STACK] = sequence_lookup(packet->sequence, (Table)TABLE_CALLSTACKS,
                                          message_number(&sample, PERF_CALLSTACK)),
        [SAMPLED_KIND] = packet->sequence->chain};
    scan_add_entry(scan, packet, entry, values);
    return true;
}

/* An address has a line for each function that is inlined there, and last for the one that holds them. */
bool scan_module_symbols(Scan *scan, StrView bytes)
{
    enum { PATH = 1, BUILD_ID = 2, SYMBOLS = 3, ADDRESS = 1, LINES = 2, FUNCTION = 1 };
    Message module;
    if (!message_read(&module, bytes))
        return false;
    NameId path = scan_name(scan, message_bytes(&module, PATH));
    uint32_t file =
        map_get(&scan->sampling.files, path, name_build_id(scan, message_bytes(&module, BUILD_ID)));
    Wire wire = wire_of(bytes);
    for (WireField field; file != NONE && !scan->is_refused && wire_find(&wire, SYMBOLS, &field);) {
        Message symbol;
        Message line;
        if (!message_read(&symbol, field.bytes) || !message_read(&line, message_bytes(&symbol, LINES)))
            return false;
        uint32_t frame =
            map_get(&scan->sampling.frames, key_of_pair(file, 0), message_number(&symbol, ADDRESS));
        if (frame != NONE)
            scan->index->sampled_frames.items[frame].function =
                scan_name(scan, message_bytes(&line, FUNCTION));
    }
    return true;
}

static const char *label_of(const PerfettoIndex *index, Programs *programs, const SampledFrame *frame)
{
    const SampledFile *file = &index->sampled_files.items[frame->file];
    const char *path = index->names.items[file->path];
    bool is_kernel = strcmp(path, "/kernel") == 0 || starts_with(path, KERNEL_IMAGE);
    Module module = module_of_path(str_of(path), is_kernel);
    if (frame->function || is_kernel)
        return label_of_symbol(index->strings, index->names.items[frame->function], module);
    /* The unwinder has already stepped back from each return address. No file here has that inode. */
    MappedFile mapped = {path, file->build_id ? index->names.items[file->build_id] : NULL, UINT64_MAX, 0};
    return programs_label_linked(programs, &mapped, frame->address);
}

void scan_finish_samples(Scan *scan)
{
    PerfettoIndex *index = scan->index;
    Programs *programs = programs_new(index->strings, scan->options->symfs);
    VEC_EACH(SampledFrame, frame, index->sampled_frames)
        frame->label = scan_name(scan, str_of(label_of(index, programs, frame)));
    Trace findings = {0};
    trace_init(&findings, index->strings);
    programs_describe(programs, &findings);
    VEC_EACH(const Note, note, findings.notes)
        VEC_PUSH(index->notes, *note);
    trace_free(&findings);
    programs_free(programs);
    if (scan->sampling.lost)
        scan_note(scan, NOTE_WARNING, "the kernel lost %s sample%s",
                  count_label((uint64_t)scan->sampling.lost).text, plural((uint64_t)scan->sampling.lost));
}
