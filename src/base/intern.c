#include "gpugantt/base/intern.h"

#include "gpugantt/base/map.h"
#include "gpugantt/base/text.h"

#include <pthread.h>

struct StringPool {
    pthread_mutex_t lock;
    Arena arena;
    VEC(StrView) strings;
    Map by_hash; /* (hash, how many strings had that hash before) -> index in strings */
};

StringPool *pool_new(void)
{
    StringPool *pool = allocate(1, sizeof *pool);
    pthread_mutex_init(&pool->lock, NULL);
    return pool;
}

void pool_free(StringPool *pool)
{
    if (!pool)
        return;
    pthread_mutex_destroy(&pool->lock);
    arena_free(&pool->arena);
    VEC_FREE(pool->strings);
    map_free(&pool->by_hash);
    free(pool);
}

static const char *look_up(StringPool *pool, const char *text, size_t length, bool add)
{
    length = strnlen(text, length);
    uint64_t hash = length;
    for (size_t i = 0; i < length; i += sizeof(uint64_t)) {
        uint64_t word = 0;
        if (length - i >= sizeof word)
            memcpy(&word, text + i, sizeof word);
        else
            memcpy(&word, text + i, length - i);
        hash = (hash ^ hash >> 32 ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    }

    const char *found = NULL;
    pthread_mutex_lock(&pool->lock);
    for (uint64_t clashes = 0; !found; clashes++) {
        uint32_t index = map_get(&pool->by_hash, hash, clashes);
        if (index == NONE) {
            if (!add)
                break;
            found = arena_copy(&pool->arena, text, length);
            map_put(&pool->by_hash, hash, clashes, (uint32_t)pool->strings.count);
            VEC_PUSH(pool->strings, (StrView){found, length});
        } else if (pool->strings.items[index].length == length &&
                   memcmp(pool->strings.items[index].start, text, length) == 0) {
            found = pool->strings.items[index].start;
        }
    }
    pthread_mutex_unlock(&pool->lock);
    return found;
}

const char *intern(StringPool *pool, const char *text, size_t length)
{
    return look_up(pool, text, length, true);
}

bool pool_holds(StringPool *pool, const char *text, size_t length)
{
    return look_up(pool, text, length, false) != NULL;
}

const char *intern_format(StringPool *pool, const char *format, ...)
{
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&text, format, arguments);
    va_end(arguments);
    const char *interned = intern(pool, text_string(&text), text.count);
    VEC_FREE(text);
    return interned;
}
