#include "gpugantt/base/memory.h"

#include <sys/mman.h>
#include <unistd.h>

enum { ARENA_BLOCK_BYTES = 64 << 10, LARGE_BYTES = 4 << 20 };

/* Faulting in a large table 4 KiB at a time costs more than filling it. */
static void prefer_huge_pages(char *memory, size_t bytes)
{
    if (bytes < LARGE_BYTES)
        return;
    /* From the page's start: advice on part of a mapping splits it, and realloc() must then copy. */
    size_t into_page = (uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);
    (void)madvise(memory - into_page, bytes + into_page, MADV_HUGEPAGE);
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(MAX(count, 1), size);
    if (!memory)
        out_of_memory();
    prefer_huge_pages(memory, count * size);
    return memory;
}

void *reallocate(void *old, size_t count, size_t size)
{
    size_t bytes;
    void *memory = __builtin_mul_overflow(count, size, &bytes) ? NULL : realloc(old, MAX(bytes, 1));
    if (!memory)
        out_of_memory();
    prefer_huge_pages(memory, bytes);
    return memory;
}

void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t size)
{
    *capacity = MAX(MAX(wanted, *capacity * 2), 4);
    return reallocate(items, *capacity, size);
}

char *arena_copy(Arena *arena, const char *text, size_t length)
{
    if (arena->size - arena->used <= length) {
        arena->size = MAX(length + 1, ARENA_BLOCK_BYTES);
        arena->used = 0;
        VEC_PUSH(arena->blocks, reallocate(NULL, arena->size, 1));
    }
    char *copy = VEC_LAST(arena->blocks) + arena->used;
    memcpy(copy, text, length);
    copy[length] = '\0';
    arena->used += length + 1;
    return copy;
}

void arena_free(Arena *arena)
{
    VEC_EACH(char *, block, arena->blocks)
        free(*block);
    VEC_FREE(arena->blocks);
    arena->used = arena->size = 0;
}
