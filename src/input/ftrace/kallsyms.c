#include "kallsyms.h"

#include "gpugantt/base/sort.h"

#include <pthread.h>
#include <stdatomic.h>
#include <zlib.h>

/* The table gives no sizes. Without this bound, its last symbol would name everything above it. */
enum { LONGEST_FUNCTION = 64 << 10 };

struct Kallsyms {
    void (*read)(const void *context, Text *out);
    const void *context;
    pthread_mutex_t lock;
    atomic_bool is_read;
    Text text;        /* with a terminator after each name */
    KeyedVec symbols; /* address -> where its name starts; NONE for data */
};

/* Keeps the order of addresses. */
static int64_t key_of(uint64_t address)
{
    return (int64_t)(address ^ UINT64_C(1) << 63);
}

/* Lines of: ffffffff81234567 t name [module]. A kernel that hides its addresses gives zeros. */
static void parse(Kallsyms *table)
{
    text_string(&table->text);
    char *end = table->text.items + MIN(table->text.count, (size_t)INT32_MAX);
    size_t mark = starts_with(table->text.items, "\xef\xbb\xbf") ? 3 : 0; /* of the byte order */
    for (char *line = table->text.items + mark, *next; line < end; line = next) {
        next = line + strcspn(line, "\n") + 1;
        char *kind;
        uint64_t address = strtoull(line, &kind, 16);
        if (!address || kind + strlen(" t ") >= next - 1 || kind[0] != ' ' || kind[2] != ' ')
            continue;
        char *name = kind + strlen(" t ");
        name[strcspn(name, " \t\r\n")] = '\0';
        /* Arm's mapping symbols, and the padding before each function. */
        if (*name != '$' && !starts_with(name, "__pfx_") && !starts_with(name, "__cfi_"))
            VEC_PUSH(table->symbols,
                     (Keyed){key_of(address),
                             strchr("tTwW", kind[1]) ? (uint32_t)(name - table->text.items) : NONE});
    }
    sort_keyed(table->symbols.items, table->symbols.count);
}

Kallsyms *kallsyms_new(void (*read)(const void *context, Text *out), const void *context)
{
    Kallsyms *table = allocate(1, sizeof *table);
    table->read = read;
    table->context = context;
    pthread_mutex_init(&table->lock, NULL);
    return table;
}

void kallsyms_add_file(const char *path, Text *out)
{
    enum { BLOCK_BYTES = 64 << 10, MOST_BYTES = 1 << 30 };
    gzFile file = gzopen(path, "rbe");
    for (int length = 1; file && length > 0 && out->count < MOST_BYTES;
         out->count += (size_t)MAX(length, 0)) {
        VEC_RESERVE(*out, out->count + BLOCK_BYTES + 1);
        length = gzread(file, out->items + out->count, BLOCK_BYTES);
    }
    if (file)
        gzclose(file);
}

static void read_file(const void *path, Text *out)
{
    kallsyms_add_file(path, out);
}

Kallsyms *kallsyms_of_file(const char *path)
{
    return kallsyms_new(read_file, path);
}

void kallsyms_free(Kallsyms *table)
{
    if (!table)
        return;
    pthread_mutex_destroy(&table->lock);
    VEC_FREE(table->text);
    VEC_FREE(table->symbols);
    free(table);
}

static void read_once(Kallsyms *table)
{
    pthread_mutex_lock(&table->lock);
    if (!table->is_read) {
        table->read(table->context, &table->text);
        parse(table);
        table->is_read = true;
    }
    pthread_mutex_unlock(&table->lock);
}

KernelFunction kallsyms_function(Kallsyms *table, uint64_t address)
{
    if (!table || address == UINT64_MAX)
        return (KernelFunction){0};
    if (!table->is_read)
        read_once(table);
    size_t below = VEC_COUNT_BELOW(table->symbols, key_of(address + 1));
    const Keyed *symbol = below ? &table->symbols.items[below - 1] : NULL;
    uint64_t start = symbol ? (uint64_t)key_of((uint64_t)symbol->key) : 0;
    if (!symbol || symbol->index == NONE || address - start >= LONGEST_FUNCTION)
        return (KernelFunction){0};
    const char *name = table->text.items + symbol->index;
    const char *rest = name + strlen(name) + 1;
    bool has_module = rest < table->text.items + table->text.count && *rest == '[';
    return (KernelFunction){start, name, {rest + has_module, has_module ? strcspn(rest + 1, "]\r\n") : 0}};
}

bool kallsyms_is_empty(Kallsyms *table)
{
    read_once(table);
    return table->symbols.count == 0;
}

uint64_t kallsyms_address(Kallsyms *table, const char *name)
{
    if (!table)
        return 0;
    if (!table->is_read)
        read_once(table);
    VEC_EACH(const Keyed, symbol, table->symbols)
        if (symbol->index != NONE && strcmp(table->text.items + symbol->index, name) == 0)
            return (uint64_t)key_of((uint64_t)symbol->key);
    return 0;
}
