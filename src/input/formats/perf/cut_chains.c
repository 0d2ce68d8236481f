#include "cut_chains.h"

#include "input/formats/dat/used.h"
#include "input/symbols/elf_file.h"

#include <inttypes.h>
#include <limits.h>
#include <sys/mman.h>

static ChainWalk walk_of(const ChainCut *cut, const Sample *sample)
{
    return chain_walk(sample, cut->file->index->attributes.big_endian);
}

static int32_t process_of(const Sample *sample, const ChainWalk *walk)
{
    return walk->mode == PERF_RECORD_MISC_KERNEL ? KERNEL_PROCESS : MAX(sample->tgid, 0);
}

static const Mapping *mapping_in(const Spaces *spaces, const Sample *sample, const ChainWalk *walk)
{
    int32_t process = process_of(sample, walk);
    if (!process || (walk->mode != PERF_RECORD_MISC_KERNEL && walk->mode != PERF_RECORD_MISC_USER))
        return NULL;
    return space_mapping(spaces,
                         space_at(spaces, process, process == KERNEL_PROCESS ? TIME_LIMIT : sample->time),
                         walk->address);
}

/* An address with no name is listed as data, or the function before it would seem to reach that far. */
void chain_cut_note_symbols(ChainCut *cut, const Sample *sample, Text *kallsyms)
{
    for (ChainWalk walk = walk_of(cut, sample); chain_next(&walk);) {
        uint64_t address = walk.address - walk.is_return;
        if (walk.mode != PERF_RECORD_MISC_KERNEL || !is_first_use(&cut->noted, address))
            continue;
        KernelSymbols symbols = perf_kernel_symbols(cut->file);
        KernelFunction function =
            kernel_function(symbols, mapping_in(&cut->file->index->mappings.spaces, sample, &walk), address);
        uint32_t *listed = function.name ? map_slot(&cut->noted, function.address, 1) : NULL;
        if (listed && *listed == NONE) {
            *listed = 0;
            text_format(kallsyms, "%" PRIx64 " t %s", function.address, function.name);
            text_format(kallsyms, function.module.length ? "\t[%.*s]\n" : "%.*s\n",
                        (int)function.module.length, function.module.start);
        } else if (!listed && symbols.table) {
            text_format(kallsyms, "%" PRIx64 " d unknown\n", address);
        }
    }
}

static bool is_same(const Mapping *a, const Mapping *b)
{
    return a->start == b->start && a->size == b->size && a->offset == b->offset &&
           a->file.path == b->file.path && a->file.build_id == b->file.build_id &&
           a->file.inode == b->file.inode;
}

static void add_identity(Text *body, const char *build_id, uint64_t inode, bool big_endian)
{
    enum { IDENTITY_BYTES = 3 * WORD };
    size_t end = body->count + IDENTITY_BYTES;
    if (build_id) {
        store_number(body, strlen(build_id) / 2, 4, false);
        add_build_id_bytes(body, build_id);
    } else {
        store_number(body, 0, WORD, big_endian);
        store_number(body, inode, WORD, big_endian);
    }
    VEC_COVER(*body, end - 1);
}

bool chain_cut_add_mapping(ChainCut *cut, const Sample *sample, Text *body, uint16_t *misc)
{
    const Mappings *mappings = &cut->file->index->mappings;
    for (ChainWalk walk = walk_of(cut, sample); chain_next(&walk);) {
        const Mapping *mapping = mapping_in(&mappings->spaces, sample, &walk);
        const Mapping *written = mapping ? mapping_in(&cut->written, sample, &walk) : NULL;
        if (!mapping || (written && is_same(written, mapping)))
            continue;
        int32_t process = process_of(sample, &walk);
        spaces_map(&cut->written, -TIME_LIMIT, process, *mapping);
        spaces_index(&cut->written);
        const char *path = mapping->file.path;
        const char *build_id =
            starts_with(path, KERNEL_IMAGE) ? mappings->kernel.build_id : mapping->file.build_id;
        *misc = (uint16_t)(walk.mode | (build_id ? MISC_MAPPED_BUILD_ID : 0));
        store_number(body, (uint32_t)process, 4, walk.big_endian);
        store_number(body, (uint32_t)MAX(process, 0), 4, walk.big_endian);
        store_number(body, mapping->start, WORD, walk.big_endian);
        store_number(body, mapping->size, WORD, walk.big_endian);
        store_number(body, mapping->offset, WORD, walk.big_endian);
        add_identity(body, build_id, mapping->file.inode, walk.big_endian);
        store_number(body, PROT_READ | PROT_EXEC, 4, walk.big_endian);
        store_number(body, MAP_PRIVATE, 4, walk.big_endian);
        text_append(body, path, strnlen(path, PATH_MAX));
        VEC_COVER(*body, body->count / WORD * WORD + WORD - 1);
        return true;
    }
    return false;
}

/* Without frame pointers, a chain runs on through whatever the stack held. Those words are left out. */
uint64_t chain_cut_add_chain(const ChainCut *cut, const Sample *sample, Text *field)
{
    enum { NOWHERE = 1 };
    ChainWalk walk = walk_of(cut, sample);
    VEC(uint64_t) words = {0};
    uint64_t innermost = 0;
    for (size_t count = 0; count < LONGEST_CHAIN && chain_next(&walk); count++) {
        bool is_kernels = walk.mode == PERF_RECORD_MISC_KERNEL;
        bool is_code = is_kernels || mapping_in(&cut->file->index->mappings.spaces, sample, &walk);
        if (!walk.is_return)
            VEC_PUSH(words, is_kernels ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER);
        VEC_PUSH(words, is_code ? walk.address : NOWHERE);
        innermost = count ? innermost : VEC_LAST(words);
    }
    store_number(field, words.count, WORD, walk.big_endian);
    VEC_EACH(const uint64_t, word, words)
        store_number(field, *word, WORD, walk.big_endian);
    VEC_FREE(words);
    return innermost;
}

void chain_cut_free(ChainCut *cut)
{
    spaces_free(&cut->written);
    map_free(&cut->noted);
}
