/* The names and tracks that entries refer to. They belong to one thread, so nothing is locked. */
#include "index.h"

void tables_init(Tables *tables)
{
    *tables = (Tables){0};
    VEC_PUSH(tables->names, (StrView){"", 0});
}

void tables_free(Tables *tables)
{
    arena_free(&tables->arena);
    VEC_FREE(tables->names);
    VEC_FREE(tables->tracks);
    map_free(&tables->name_of_hash);
    map_free(&tables->track_of_task);
    map_free(&tables->track_of_stream);
}

/* Eight bytes at a time: a kernel's name has hundreds. */
static uint64_t hash_of(StrView text)
{
    const uint8_t *bytes = (const uint8_t *)text.start;
    uint64_t hash = text.length;
    for (size_t at = 0; at + 8 < text.length; at += 8) {
        hash = (hash ^ load_number(bytes + at, 8, false)) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 29;
    }
    if (text.length >= 8)
        return hash ^ load_number(bytes + text.length - 8, 8, false);
    for (size_t at = 0; at < text.length; at++)
        hash = hash << 8 | bytes[at];
    return hash;
}

NameId tables_name(Tables *tables, StrView text)
{
    if (text.length == 0)
        return 0;
    text.length = MIN(text.length, LONGEST_NAME_BYTES);
    uint64_t hash = hash_of(text);
    for (uint64_t clashes = 0;; clashes++) {
        uint32_t *id = map_slot(&tables->name_of_hash, hash, clashes);
        if (*id == NONE) {
            *id = (NameId)tables->names.count;
            VEC_PUSH(tables->names,
                     (StrView){arena_copy(&tables->arena, text.start, text.length), text.length});
            return *id;
        }
        StrView other = tables->names.items[*id];
        if (other.length == text.length && memcmp(other.start, text.start, text.length) == 0)
            return *id;
    }
}

uint32_t tables_track(Tables *tables, TaskId process, TaskId thread)
{
    uint32_t *track = map_slot(&tables->track_of_task, task_key(process), task_key(thread));
    if (*track == NONE) {
        *track = (uint32_t)tables->tracks.count;
        VEC_PUSH(tables->tracks,
                 (Track){.process = process, .thread = thread, .device = NONE, .stream = NONE});
    }
    return *track;
}

uint32_t tables_stream(Tables *tables, uint32_t track, uint32_t device, uint32_t stream)
{
    uint32_t *found = map_slot(&tables->track_of_stream, track, key_of_pair(device, stream));
    if (*found == NONE) {
        Track task = tables->tracks.items[track];
        *found = (uint32_t)tables->tracks.count;
        VEC_PUSH(tables->tracks,
                 (Track){.process = task.process, .thread = task.thread, .device = device, .stream = stream});
    }
    return *found;
}
