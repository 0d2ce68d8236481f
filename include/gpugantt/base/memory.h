/* Checked allocation, growable vectors and arenas. */
#ifndef GPUGANTT_BASE_MEMORY_H
#define GPUGANTT_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(value, low, high) MAX(low, MIN(value, high))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

#define ALWAYS_INLINE inline __attribute__((always_inline))
/* For what runs millions of times, and is made of many small calls into other files. */
#define INLINE_CALLS __attribute__((flatten))

/* An index that refers to nothing. */
#define NONE UINT32_MAX

/* Defined by the program that links this code: only it knows how to leave. */
_Noreturn void out_of_memory(void);

/* These never return NULL. Release with free(). */
__attribute__((returns_nonnull)) void *allocate(size_t count, size_t size); /* zeroed */
__attribute__((returns_nonnull)) void *reallocate(void *old, size_t count, size_t size);

/* A zeroed vector is empty. Growing it moves its items. */
#define VEC(type)                                                                                            \
    struct {                                                                                                 \
        type *items; /* NOLINT(bugprone-macro-parentheses): a type cannot be bracketed */                    \
        size_t count, capacity;                                                                              \
    }

__attribute__((returns_nonnull, cold, noinline)) void *vec_grow(void *items, size_t *capacity, size_t wanted,
                                                                size_t size);

#define VEC_RESERVE(vec, wanted)                                                                             \
    ((vec).items && (wanted) <= (vec).capacity                                                               \
         ? (void)0                                                                                           \
         : (void)((vec).items = vec_grow((vec).items, &(vec).capacity, wanted, sizeof *(vec).items)))
#define VEC_PUSH(vec, ...)                                                                                   \
    do {                                                                                                     \
        VEC_RESERVE(vec, (vec).count + 1);                                                                   \
        (vec).items[(vec).count] = (__VA_ARGS__);                                                            \
        (vec).count++;                                                                                       \
    } while (0)
/* Gives back a vector's spare room. In a large one, that holds the rest of a huge page. */
#define VEC_FIT(vec)                                                                                         \
    do {                                                                                                     \
        if ((vec).count)                                                                                     \
            (vec).items = reallocate((vec).items, (vec).capacity = (vec).count, sizeof *(vec).items);        \
    } while (0)
/* Lengthens the vector with zeroed items until `index` is valid. */
#define VEC_COVER(vec, index)                                                                                \
    do {                                                                                                     \
        size_t covered = (size_t)(index) + 1;                                                                \
        if (covered > (vec).count || !(vec).items) {                                                         \
            VEC_RESERVE(vec, covered);                                                                       \
            memset((vec).items + (vec).count, 0, (covered - (vec).count) * sizeof *(vec).items);             \
            (vec).count = covered;                                                                           \
        }                                                                                                    \
    } while (0)
#define VEC_LAST(vec) ((vec).items[(vec).count - 1])
#define VEC_FREE(vec) (free((void *)(vec).items), (vec).items = NULL, (vec).count = (vec).capacity = 0)
/* NOLINTBEGIN(bugprone-macro-parentheses): a declaration cannot be bracketed */
#define VEC_EACH(type, item, vec)                                                                            \
    for (type *item = (vec).items; item && item < (vec).items + (vec).count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */
#define VEC_SORT(vec, compare)                                                                               \
    ((vec).count > 1 ? qsort((vec).items, (vec).count, sizeof *(vec).items, compare) : (void)0)

typedef VEC(uint32_t) IndexVec;
typedef VEC(int64_t) Int64Vec;
typedef VEC(uint8_t) Bytes;

/* Storage that never moves and is released all at once. A zeroed arena is empty. */
typedef struct {
    VEC(char *) blocks;
    size_t used, size; /* of the last block */
} Arena;

char *arena_copy(Arena *arena, const char *text, size_t length); /* adds a terminator */
void arena_free(Arena *arena);

#endif
