#include "mappings.h"

#include "input/symbols/elf_file.h"

static StrView bytes_at(PerfRecord record, size_t at, size_t most)
{
    return (StrView){(const char *)record.start + at, MIN(record.size - at, most)};
}

static const char *path_at(Mappings *mappings, PerfRecord record, size_t at)
{
    return intern(mappings->strings, (const char *)record.start + at, record.size - at);
}

/*
 *   u32 pid | u32 tid | u64 start | u64 size | u64 offset | path
 *
 * The second kind has more before its path: (u32 major | u32 minor | u64 inode | u64 generation), or in their
 * place (u8 size | 3 unused | build id); and then u32 protection | u32 flags.
 */
static bool take_mapping(Mappings *mappings, PerfRecord record, Nanos time, bool big_endian)
{
    enum {
        START_AT = 2 * WORD,
        SIZE_AT = 3 * WORD,
        OFFSET_AT = 4 * WORD,
        FILE_AT = 5 * WORD,
        LATER_PATH_AT = 9 * WORD
    };
    bool has_identity = record.type == PERF_RECORD_MMAP2;
    size_t named_at = has_identity ? LATER_PATH_AT : FILE_AT;
    unsigned mode = record.misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (record.size <= named_at)
        return false;
    if (record.misc & PERF_RECORD_MISC_MMAP_DATA || mode > PERF_RECORD_MISC_USER)
        return true;
    Mapping mapping = {record_number(record, START_AT, WORD, big_endian),
                       record_number(record, SIZE_AT, WORD, big_endian),
                       record_number(record, OFFSET_AT, WORD, big_endian),
                       {.path = path_at(mappings, record, named_at)}};
    if (has_identity && record.misc & MISC_MAPPED_BUILD_ID)
        mapping.file.build_id =
            build_id_in_hex(mappings->strings, bytes_at(record, FILE_AT + 4, record.start[FILE_AT]));
    else if (has_identity)
        mapping.file.inode = record_number(record, FILE_AT + WORD, WORD, big_endian);
    int32_t process = mode == PERF_RECORD_MISC_KERNEL ? KERNEL_PROCESS
                                                      : (int32_t)record_number(record, WORD, 4, big_endian);
    VEC_PUSH(mappings->changes, (SpaceChange){.time = time, .process = process, .mapping = mapping});
    return true;
}

bool mappings_take(Mappings *mappings, PerfRecord record, Nanos time, bool big_endian)
{
    if (record.type == PERF_RECORD_MMAP || record.type == PERF_RECORD_MMAP2)
        return take_mapping(mappings, record, time, big_endian);
    int32_t process = (int32_t)record_number(record, WORD, 4, big_endian);
    int32_t parent = (int32_t)record_number(record, WORD + 4, 4, big_endian);
    if (record.type == PERF_RECORD_COMM && record.misc & PERF_RECORD_MISC_COMM_EXEC)
        VEC_PUSH(mappings->changes, (SpaceChange){.time = time, .process = process});
    /* perf makes one up for each process that already runs, and lists its mappings itself. */
    if (record.type == PERF_RECORD_FORK && process != parent && !(record.misc & MISC_FORK_OF_RUNNING))
        VEC_PUSH(mappings->changes, (SpaceChange){.time = time, .process = process, .parent = parent});
    return true;
}

/* u32 pid | build id | u8 its size | 3 unused | path */
void mappings_take_build_id(Mappings *mappings, PerfRecord record)
{
    enum { ID_AT = WORD + 4, SIZE_AT = ID_AT + BUILD_ID_BYTES, PATH_AT = SIZE_AT + 4 };
    if (record.size <= PATH_AT || (record.misc & PERF_RECORD_MISC_CPUMODE_MASK) > PERF_RECORD_MISC_USER)
        return;
    const char *id = build_id_in_hex(
        mappings->strings,
        bytes_at(record, ID_AT, record.misc & MISC_BUILD_ID_SIZE ? record.start[SIZE_AT] : BUILD_ID_BYTES));
    const char *path = path_at(mappings, record, PATH_AT);
    if (!id)
        return;
    /* perf lists the kernel by its vmlinux where it has found one. */
    if ((record.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL &&
        str_is(module_of_path(str_of(path), true).name, "kernel"))
        mappings->kernel.build_id = id;
    uint32_t *place = map_slot(&mappings->build_id_of_path, key_of_address(path), 0);
    if (*place == NONE) {
        *place = (uint32_t)mappings->build_ids.count;
        VEC_PUSH(mappings->build_ids, id);
    } else if (mappings->build_ids.items[*place] != id) { /* it was replaced meanwhile */
        mappings->build_ids.items[*place] = NULL;
    }
}

/* The kernel's own mapping is named after a symbol, whose address stands in place of an offset. */
static void note_kernel(KernelIdentity *kernel, const Mapping *mapping)
{
    if (!starts_with(mapping->file.path, KERNEL_IMAGE))
        return;
    kernel->anchor = mapping->file.path + strlen(KERNEL_IMAGE);
    kernel->anchor_address = mapping->offset;
    kernel->build_id = mapping->file.build_id ? mapping->file.build_id : kernel->build_id;
}

void mappings_settle(Mappings *mappings)
{
    KeyedVec order = {0};
    for (uint32_t i = 0; i < mappings->changes.count; i++)
        VEC_PUSH(order, (Keyed){mappings->changes.items[i].time, i});
    sort_keyed(order.items, order.count);
    VEC_EACH(const Keyed, entry, order) {
        SpaceChange *change = &mappings->changes.items[entry->index];
        MappedFile *file = &change->mapping.file;
        if (!file->path) {
            spaces_begin(&mappings->spaces, change->time, change->process, change->parent);
            continue;
        }
        uint32_t place = map_get(&mappings->build_id_of_path, key_of_address(file->path), 0);
        if (!file->build_id && place != NONE)
            file->build_id = mappings->build_ids.items[place];
        if (change->process == KERNEL_PROCESS)
            note_kernel(&mappings->kernel, &change->mapping);
        spaces_map(&mappings->spaces, change->time, change->process, change->mapping);
    }
    spaces_index(&mappings->spaces);
    VEC_FREE(order);
    VEC_FREE(mappings->changes);
}

void mappings_free(Mappings *mappings)
{
    VEC_FREE(mappings->changes);
    VEC_FREE(mappings->build_ids);
    map_free(&mappings->build_id_of_path);
    spaces_free(&mappings->spaces);
}

static __attribute__((noinline)) const char *label_of(const ChainNamer *namer, const ChainWalk *walk,
                                                      SpaceAt space)
{
    const Mapping *mapping = space_mapping(namer->spaces, space, walk->address);
    if (walk->mode == PERF_RECORD_MISC_KERNEL)
        return kernel_label(namer->strings, namer->kernel_symbols(namer->context), mapping, walk->address,
                            walk->is_return);
    if (mapping && walk->mode == PERF_RECORD_MISC_USER)
        return programs_label(namer->programs, mapping, walk->address, walk->is_return);
    return label_of_name(namer->strings, str_of(""), (Module){str_of(""), false});
}

void name_chain(const ChainNamer *namer, const Sample *sample, Chain *chain)
{
    SpaceAt kernel = space_at(namer->spaces, KERNEL_PROCESS, TIME_LIMIT);
    SpaceAt user =
        sample->tgid > 0 ? space_at(namer->spaces, sample->tgid, sample->time) : (SpaceAt){NONE, 0};
    chain->count = 0;
    for (ChainWalk walk = chain_walk(sample, namer->big_endian); chain_next(&walk);) {
        SpaceAt space = walk.mode == PERF_RECORD_MISC_KERNEL ? kernel : user;
        /* No process has 2^28 mappings. */
        uint64_t key =
            key_of_pair(space.space, space.mappings << 4 | (uint32_t)walk.mode << 1 | walk.is_return);
        CachedLabel *cached = cached_label(namer->cache, namer->spaces, key, walk.address);
        if (!cached->label)
            cached->label = label_of(namer, &walk, space);
        chain_add(chain, cached->label);
    }
}
