/* Interned strings: equal text is the same pointer, valid until the pool is freed. Thread-safe. */
#ifndef GPUGANTT_BASE_INTERN_H
#define GPUGANTT_BASE_INTERN_H

#include "gpugantt/base/memory.h"

typedef struct StringPool StringPool;

StringPool *pool_new(void);
void pool_free(StringPool *pool);
const char *intern(StringPool *pool, const char *text, size_t length); /* stops at a NUL */
const char *intern_format(StringPool *pool, const char *format, ...) PRINTF_LIKE(2, 3);
bool pool_holds(StringPool *pool, const char *text, size_t length);

#endif
