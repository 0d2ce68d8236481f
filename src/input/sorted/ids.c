/*
 * A trace has one table of threads, as one kernel does. Ranks on two hosts or in two containers may have the
 * same ids, and some tools number each process's threads from 1. The first to use an id keeps it. The next
 * adds CLASH_STEP, which is above any id of Linux's and leaves its own to be read in the last digits.
 */
#include "file.h"

#include <inttypes.h>

enum { CLASH_STEP = 10000000 };

typedef struct {
    CaptureIds *ids;
    SortedFile *file;
    int64_t host; /* a rank; NO_RANK for all files without one; or below that, for a file that is its own */
} Assigning;

static int32_t take_id(CaptureIds *ids, TaskId task, int64_t shift)
{
    bool is_usable =
        !task.name && task.number != NO_PID && task.number > INT32_MIN && task.number < FIRST_STAND_IN_TID;
    for (int64_t id = is_usable ? task.number + (task.number < 0 ? 0 : shift) : 0;
         is_usable && id < FIRST_STAND_IN_TID; id += CLASH_STEP) {
        uint32_t *taken = map_slot(&ids->taken, (uint64_t)id, 0);
        if (*taken == NONE) {
            *taken = 0;
            return (int32_t)id;
        }
        is_usable = id >= 0;
    }
    return FIRST_STAND_IN_TID + (int32_t)(ids->stand_ins++ % (INT32_MAX - FIRST_STAND_IN_TID));
}

/* The same in every file of the capture. */
static uint64_t key_of(const SortedFile *file, TaskId task)
{
    return task.name ? (uint64_t)INT64_MIN + key_of_address(file->names[task.name]) : (uint64_t)task.number;
}

static int32_t process_id(Assigning assigning, TaskId process)
{
    uint32_t *id =
        map_slot(&assigning.ids->processes, (uint64_t)assigning.host, key_of(assigning.file, process));
    if (*id == NONE)
        *id = (uint32_t)take_id(assigning.ids, process, 0);
    return (int32_t)*id;
}

static int32_t thread_id(Assigning assigning, const Track *track)
{
    int32_t process = process_id(assigning, track->process);
    if (task_key(track->thread) == task_key(track->process))
        return process;
    uint32_t *id =
        map_slot(&assigning.ids->threads, (uint32_t)process, key_of(assigning.file, track->thread));
    int64_t shift = process >= 0 && process < FIRST_STAND_IN_TID ? process - track->process.number : 0;
    if (*id == NONE)
        *id = (uint32_t)take_id(assigning.ids, track->thread, shift);
    return (int32_t)*id;
}

static uint32_t device_place(Assigning assigning, uint32_t number)
{
    const EntryIndex *index = assigning.file->index;
    CaptureIds *ids = assigning.ids;
    uint32_t *place = map_slot(&ids->device_places, (uint64_t)assigning.host, number);
    if (*place != NONE)
        return *place;
    Device device = {.number = (int32_t)number, .rank = index->rank, .ranks = index->ranks, .thread = NONE};
    NameId model = entry_index_model(index, number);
    device.model = model ? assigning.file->names[model] : NULL;
    *place = (uint32_t)ids->devices.count;
    VEC_PUSH(ids->devices, (HostedDevice){device, assigning.host});
    return *place;
}

static const char *first_name(const SortedFile *file, NameId name, NameId other)
{
    return name || other ? file->names[name ? name : other] : NULL;
}

static void name_tracks(SortedFile *file)
{
    const Tables *tables = &file->index->tables;
    Map names = {0}; /* by process */
    VEC_EACH(const Track, track, tables->tracks)
        if (track->process_name)
            map_put(&names, task_key(track->process), 0, track->process_name);
    for (size_t i = 0; i < tables->tracks.count; i++) {
        const Track *track = &tables->tracks.items[i];
        uint32_t process = map_get(&names, task_key(track->process), 0);
        const char *comm = first_name(file, track->thread_name, track->thread.name);
        file->tracks[i].command = first_name(file, process == NONE ? 0 : process, track->process.name);
        file->tracks[i].comm = comm || track->device != NONE ? comm : file->tracks[i].command;
    }
    map_free(&names);
}

static bool is_thread(const Track *track)
{
    return track->is_linked && track->device == NONE;
}

void ids_assign(Capture *capture, SortedFile *file)
{
    const EntryIndex *index = file->index;
    const Tables *tables = &index->tables;
    CaptureIds *ids = &capture->ids;
    ids->files++;
    Assigning assigning = {ids, file,
                           index->ids_are_per_process ? NO_RANK - (int64_t)ids->files : index->rank};
    file->tracks = allocate(tables->tracks.count, sizeof *file->tracks);
    name_tracks(file);
    /* Processes first, since a main thread must have its process's id. */
    VEC_EACH(const Track, track, tables->tracks)
        if (is_thread(track))
            process_id(assigning, track->process);
    Map scopes = {0};
    for (size_t i = 0; i < tables->tracks.count; i++) {
        const Track *track = &tables->tracks.items[i];
        TrackIds *own = &file->tracks[i];
        uint32_t *scope = map_slot(&scopes, index->ids_are_per_process ? task_key(track->process) : 0, 0);
        if (*scope == NONE)
            *scope = ids->scopes++;
        own->scope = *scope;
        own->tid = is_thread(track) ? thread_id(assigning, track) : NO_PID;
        own->tgid = is_thread(track) ? MAX(process_id(assigning, track->process), 0) : 0;
        own->device = track->has_jobs ? device_place(assigning, track->device) : NONE;
    }
    map_free(&scopes);
    for (size_t i = 0; i < tables->tracks.count; i++)
        if (tables->tracks.items[i].device != NONE)
            file->tracks[i].device =
                map_get(&ids->device_places, (uint64_t)assigning.host, tables->tracks.items[i].device);
}

static void add_devices(const CaptureIds *ids, Trace *trace)
{
    bool has_several_hosts = false;
    VEC_EACH(const HostedDevice, entry, ids->devices)
        has_several_hosts |= entry->host != ids->devices.items[0].host;
    VEC_EACH(const HostedDevice, entry, ids->devices) {
        Device device = entry->device;
        if (has_several_hosts && entry->host != NO_RANK)
            device.label =
                intern_format(trace->strings, "%s%" PRId64 "/gpu%" PRId32, entry->host < 0 ? "file" : "rank",
                              entry->host < 0 ? NO_RANK - entry->host : entry->host, device.number);
        else
            device.label = intern_format(trace->strings, "gpu%" PRId32, device.number);
        VEC_PUSH(trace->compute.devices, device);
    }
}

void ids_describe(const Capture *capture, const SortedFile *file, Trace *trace)
{
    if (trace->compute.devices.count == 0)
        add_devices(&capture->ids, trace);
    for (size_t i = 0; i < file->index->tables.tracks.count; i++) {
        const TrackIds *track = &file->tracks[i];
        if (track->tid == NO_PID)
            continue;
        uint32_t thread = thread_find(trace, track->tid, TIME_LIMIT);
        if (thread == NONE)
            thread = thread_seen(trace, track->tid, track->comm, trace->range.begin);
        thread_set_process(trace, thread, track->tgid, PROCESS_CERTAIN);
        if (!track->tgid || !track->command)
            continue;
        uint32_t main = thread_find(trace, track->tgid, TIME_LIMIT);
        if (main == NONE)
            main = thread_seen(trace, track->tgid, NULL, trace->range.begin);
        thread_set_process(trace, main, track->tgid, PROCESS_CERTAIN);
        trace->threads.items[main].command = track->command;
    }
    /* A main thread with no events of its own has its process's name. */
    VEC_EACH(const Thread, thread, trace->threads)
        if (!thread->comm && thread->command)
            thread_named(trace, (uint32_t)(thread - trace->threads.items), thread->command, false);
}
