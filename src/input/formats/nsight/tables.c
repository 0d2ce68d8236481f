/*
 * A global id holds the thread in its low 24 bits and the process in the next 24. Entries get the categories
 * and the names that PyTorch has for the same things, so that a cut opens again and two tools' runs compare.
 */
#include "tables.h"

#include <inttypes.h>

/* Every table of events is asked for these columns first. */
enum { START, END, OWNER, CORRELATION, FIRST_OWN };
enum { DEVICE = FIRST_OWN, STREAM, FIRST_OF_GPU };

/* Above the 24 bits of a thread's id, for the tracks of streams. */
enum { FIRST_STREAM_TID = 1 << 24, TIDS_PER_DEVICE = 1 << 16, MOST_DEVICES = 1 << 14 };

static int64_t number_at(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_INTEGER ? sqlite3_column_int64(row, column) : UNKNOWN;
}

static uint32_t id_at(sqlite3_stmt *row, int column)
{
    int64_t number = number_at(row, column);
    return number >= 0 && number <= INT32_MAX ? (uint32_t)number : NONE;
}

static StrView text_at(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return str_of(text ? text : "");
}

static StrView string_at(const NsightReader *reader, sqlite3_stmt *row, int column)
{
    uint32_t name = map_get(&reader->string_of_id, (uint64_t)number_at(row, column), 0);
    return reader->strings.names.items[name == NONE ? 0 : name];
}

static int64_t process_at(sqlite3_stmt *row, int column)
{
    return (int64_t)((uint64_t)number_at(row, column) >> 24 & 0xffffff);
}

static uint32_t track_of(NsightReader *reader, int64_t process, int64_t thread)
{
    return tables_track(&reader->writer.tables, (TaskId){.number = process}, (TaskId){.number = thread});
}

static uint32_t thread_at(NsightReader *reader, sqlite3_stmt *row, int column)
{
    return track_of(reader, process_at(row, column), number_at(row, column) & 0xffffff);
}

static NameId name_of(NsightReader *reader, StrView text)
{
    return tables_name(&reader->writer.tables, text);
}

static NameId name_of_text(NsightReader *reader)
{
    return name_of(reader, (StrView){reader->text.items, reader->text.count});
}

static void read_string(NsightReader *reader, sqlite3_stmt *row)
{
    map_put(&reader->string_of_id, (uint64_t)number_at(row, 0), 0,
            tables_name(&reader->strings, text_at(row, 1)));
}

static void read_session(NsightReader *reader, sqlite3_stmt *row)
{
    Nanos epoch = number_at(row, 0);
    reader->writer.index->epoch = epoch > 0 && epoch < TIME_LIMIT ? epoch : UNKNOWN;
}

static void read_gpu(NsightReader *reader, sqlite3_stmt *row)
{
    EntryIndex *index = reader->writer.index;
    if (index->models.count < MAX_BLOCKS)
        VEC_PUSH(index->models, (DeviceModel){id_at(row, 0), tables_name(&index->tables, text_at(row, 1))});
}

/* With CUDA_VISIBLE_DEVICES, every process may call its GPU device 0. */
static void read_device(NsightReader *reader, sqlite3_stmt *row)
{
    map_put(&reader->gpu_of_device, (uint64_t)number_at(row, 0), id_at(row, 1), id_at(row, 2));
}

static void read_process(NsightReader *reader, sqlite3_stmt *row)
{
    uint32_t track = track_of(reader, process_at(row, 0), process_at(row, 0));
    reader->writer.tables.tracks.items[track].process_name = name_of(reader, text_at(row, 1));
}

static void read_thread(NsightReader *reader, sqlite3_stmt *row)
{
    uint32_t track = thread_at(reader, row, 0);
    reader->writer.tables.tracks.items[track].thread_name = name_of(reader, string_at(reader, row, 1));
}

/* Gives it the row's times and correlation. */
static void add_entry(NsightReader *reader, sqlite3_stmt *row, const char *category, Entry entry)
{
    Nanos start = number_at(row, START);
    Nanos end = entry.kind < ENTRY_SPAN ? start : number_at(row, END);
    if (start < -TIME_LIMIT / 2 || end < start || end > TIME_LIMIT / 2 || entry.track == NONE) {
        reader->skipped++;
        return;
    }
    entry.time = start;
    entry.duration = end - start;
    entry.category = name_of(reader, str_of(category));
    if (number_at(row, CORRELATION) >= 0) {
        entry.id = (uint64_t)number_at(row, CORRELATION);
        entry.flags |= ENTRY_HAS_ID;
    }
    writer_add(&reader->writer, &entry, 0, 0);
}

static void read_range(NsightReader *reader, sqlite3_stmt *row)
{
    enum { TYPE = FIRST_OWN, TEXT, TEXT_ID };
    enum {
        MARK = 34,
        PUSH_POP = 59,
        START_END = 60,
        TEXT_MARK = 69,
        TEXT_PUSH_POP = 70,
        TEXT_START_END = 71
    };
    int64_t type = number_at(row, TYPE);
    bool is_mark = type == MARK || type == TEXT_MARK;
    if (!is_mark && type != PUSH_POP && type != START_END && type != TEXT_PUSH_POP && type != TEXT_START_END)
        return;
    StrView name = known(number_at(row, TEXT_ID)) ? string_at(reader, row, TEXT_ID) : text_at(row, TEXT);
    /* PyTorch's emit_nvtx() numbers each call of an operator. */
    const char *numbers = str_find(name, ", seq = ");
    numbers = numbers ? numbers : str_find(name, ", op_id = ");
    EntryKind kind = is_mark                       ? ENTRY_INSTANT
                     : !known(number_at(row, END)) ? ENTRY_BEGIN
                     : numbers                     ? ENTRY_OPERATOR
                                                   : ENTRY_SPAN;
    add_entry(reader, row, numbers ? "cpu_op" : "nvtx",
              (Entry){.kind = (uint8_t)kind,
                      .name = name_of(reader, numbers ? str_between(name.start, numbers) : name),
                      .track = thread_at(reader, row, OWNER),
                      .extra = NONE});
}

/* "cudaLaunchKernel_v7000" ends in the version of CUDA that brought it. */
static void read_call(NsightReader *reader, sqlite3_stmt *row)
{
    enum { LEAST_VERSION_DIGITS = 4 };
    StrView name = string_at(reader, row, FIRST_OWN);
    const char *version = strrchr(name.start, '_');
    if (version && version[1] == 'v' && strspn(version + 2, "0123456789") >= LEAST_VERSION_DIGITS)
        name = str_between(name.start, version);
    add_entry(reader, row, "cuda_runtime",
              (Entry){.kind = ENTRY_CALL,
                      .name = name_of(reader, name),
                      .track = thread_at(reader, row, OWNER),
                      .extra = NONE});
}

static Entry gpu_entry(NsightReader *reader, sqlite3_stmt *row, EntryKind kind, NameId name)
{
    Tables *tables = &reader->writer.tables;
    uint32_t device = map_get(&reader->gpu_of_device, (uint64_t)process_at(row, OWNER), id_at(row, DEVICE));
    uint32_t stream = id_at(row, STREAM);
    device = device == NONE ? id_at(row, DEVICE) : device;
    Entry entry = {.kind = (uint8_t)kind, .name = name, .track = NONE, .extra = NONE};
    if (device >= MOST_DEVICES)
        return entry;
    uint32_t track = track_of(reader, process_at(row, OWNER),
                              FIRST_STREAM_TID + device * TIDS_PER_DEVICE + stream % TIDS_PER_DEVICE);
    if (!tables->tracks.items[track].thread_name) {
        reader->text.count = 0;
        text_format(&reader->text, "gpu%" PRIu32, device);
        if (stream != NONE)
            text_format(&reader->text, "/stream%" PRIu32, stream);
        tables->tracks.items[track].thread_name = name_of_text(reader);
    }
    entry.track = tables_stream(tables, track, device, stream);
    return entry;
}

static void read_kernel(NsightReader *reader, sqlite3_stmt *row)
{
    add_entry(reader, row, "kernel",
              gpu_entry(reader, row, ENTRY_KERNEL, name_of(reader, string_at(reader, row, FIRST_OF_GPU))));
}

/* Unless it is given --cuda-graph-trace=node, Nsight times a graph as a whole. */
static void read_graph(NsightReader *reader, sqlite3_stmt *row)
{
    reader->text.count = 0;
    text_format(&reader->text, "Graph %" PRIu32, id_at(row, FIRST_OF_GPU));
    add_entry(reader, row, "kernel", gpu_entry(reader, row, ENTRY_KERNEL, name_of_text(reader)));
}

static const char *word_at(sqlite3_stmt *row, int column, const char *const *words, size_t count)
{
    uint32_t word = id_at(row, column);
    return word < count ? words[word] : "Unknown";
}

static const char *memory_at(sqlite3_stmt *row, int column)
{
    static const char *const kinds[] = {"Pageable", "Pinned",        "Device",        "Array",
                                        "Managed",  "Device Static", "Managed Static"};
    return word_at(row, column, kinds, COUNT_OF(kinds));
}

static void add_transfer(NsightReader *reader, sqlite3_stmt *row, EntryKind kind, const char *category)
{
    Entry entry = gpu_entry(reader, row, kind, name_of_text(reader));
    int64_t bytes = number_at(row, FIRST_OF_GPU);
    entry.value = (uint64_t)MAX(bytes, 0);
    entry.flags = bytes >= 0 ? ENTRY_HAS_VALUE : 0;
    add_entry(reader, row, category, entry);
}

static void read_copy(NsightReader *reader, sqlite3_stmt *row)
{
    enum { DIRECTION = FIRST_OF_GPU + 1, FROM, TO };
    /* The last three are unified memory's. */
    static const char *const directions[] = {"Unknown", "HtoD", "DtoH", "HtoA", "AtoH", "AtoA", "AtoD",
                                             "DtoA",    "DtoD", "HtoH", "PtoP", "HtoD", "DtoH", "DtoD"};
    reader->text.count = 0;
    text_format(&reader->text, "Memcpy %s (%s -> %s)",
                word_at(row, DIRECTION, directions, COUNT_OF(directions)), memory_at(row, FROM),
                memory_at(row, TO));
    add_transfer(reader, row, ENTRY_COPY, "gpu_memcpy");
}

static void read_fill(NsightReader *reader, sqlite3_stmt *row)
{
    text_set(&reader->text, "Memset");
    add_transfer(reader, row, ENTRY_FILL, "gpu_memset");
}

static void read_event_record(NsightReader *reader, sqlite3_stmt *row)
{
    uint32_t *place =
        map_slot(&reader->event_places, (uint64_t)process_at(row, 0), (uint64_t)number_at(row, 1));
    *place = MIN(*place, (uint32_t)reader->event_records.count);
    VEC_COVER(reader->event_records, *place);
    if (number_at(row, 2) >= 0)
        VEC_PUSH(reader->event_records.items[*place], (Keyed){number_at(row, 2), id_at(row, 3)});
}

/* An event is recorded again and again, and a wait is for the last record before it. */
static void find_record(NsightReader *reader, sqlite3_stmt *row, int column, Entry *entry)
{
    if (!reader->are_records_sorted)
        VEC_EACH(KeyedVec, records, reader->event_records)
            sort_keyed(records->items, records->count);
    reader->are_records_sorted = true;
    uint32_t place =
        map_get(&reader->event_places, (uint64_t)process_at(row, OWNER), (uint64_t)number_at(row, column));
    if (place == NONE)
        return;
    const KeyedVec records = reader->event_records.items[place];
    size_t before = VEC_COUNT_BELOW(records, number_at(row, CORRELATION));
    if (before == 0)
        return;
    entry->value = (uint64_t)records.items[before - 1].key;
    entry->extra = records.items[before - 1].index;
    entry->flags = ENTRY_HAS_VALUE;
}

static void read_sync(NsightReader *reader, sqlite3_stmt *row)
{
    enum { TYPE = FIRST_OF_GPU, EVENT };
    static const struct {
        EntryKind kind;
        const char *name;
    } types[] = {{ENTRY_EVENT_SYNC, "Event Sync"},
                 {ENTRY_STREAM_WAIT, "Stream Wait Event"},
                 {ENTRY_STREAM_SYNC, "Stream Sync"},
                 {ENTRY_DEVICE_SYNC, "Context Sync"}};
    uint32_t type = id_at(row, TYPE) - 1;
    if (type >= COUNT_OF(types))
        return;
    Entry entry = gpu_entry(reader, row, types[type].kind, name_of(reader, str_of(types[type].name)));
    if (entry.kind == ENTRY_EVENT_SYNC || entry.kind == ENTRY_STREAM_WAIT)
        find_record(reader, row, EVENT, &entry);
    add_entry(reader, row, "cuda_sync", entry);
}

#define ON_GPU "start, end, globalPid, correlationId, deviceId, streamId, "

const NsightTable nsight_tables[] = {
    {"StringIds", "id, value", read_string, NULL, false},
    {"TARGET_INFO_SESSION_START_TIME", "utcEpochNs", read_session, "utcEpochNs", false},
    {"TARGET_INFO_GPU", "id, name", read_gpu, "name", false},
    {"TARGET_INFO_CUDA_DEVICE", "pid, cudaId, gpuId", read_device, "pid", false},
    {"PROCESSES", "globalPid, name", read_process, "name", false},
    {"ThreadNames", "globalTid, nameId", read_thread, "nameId", false},
    {"CUPTI_ACTIVITY_KIND_CUDA_EVENT", "globalPid, eventId, correlationId, streamId", read_event_record,
     "eventId", false},
    {"NVTX_EVENTS", "start, end, globalTid, NULL, eventType, text, textId", read_range, NULL, true},
    {"CUPTI_ACTIVITY_KIND_RUNTIME", "start, end, globalTid, correlationId, nameId", read_call, NULL, true},
    {"CUPTI_ACTIVITY_KIND_KERNEL", ON_GPU "demangledName", read_kernel, NULL, true},
    {"CUPTI_ACTIVITY_KIND_GRAPH_TRACE", ON_GPU "graphId", read_graph, NULL, true},
    {"CUPTI_ACTIVITY_KIND_MEMCPY", ON_GPU "bytes, copyKind, srcKind, dstKind", read_copy, NULL, true},
    {"CUPTI_ACTIVITY_KIND_MEMSET", ON_GPU "bytes", read_fill, NULL, true},
    {"CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", ON_GPU "syncType, eventId", read_sync, "syncType", true},
};
const size_t nsight_table_count = COUNT_OF(nsight_tables);

void nsight_reader_free(NsightReader *reader)
{
    writer_free(&reader->writer);
    tables_free(&reader->strings);
    map_free(&reader->string_of_id);
    map_free(&reader->gpu_of_device);
    map_free(&reader->event_places);
    VEC_EACH(KeyedVec, records, reader->event_records)
        VEC_FREE(*records);
    VEC_FREE(reader->event_records);
    VEC_FREE(reader->text);
}
