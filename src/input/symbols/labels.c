#include "labels.h"

#include "gpugantt/input/source.h"

#include <inttypes.h>
/* Debian and Arch keep this header in a folder; Fedora does not. */
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif
#include <setjmp.h>

/* A template's name can double with each few bytes of its symbol. */
enum { LONGEST_NAME = 1000 };

static StrView without_suffix(StrView text, const char *suffix)
{
    size_t length = strlen(suffix);
    bool ends_so = text.length >= length && memcmp(text.start + text.length - length, suffix, length) == 0;
    return (StrView){text.start, text.length - (ends_so ? length : 0)};
}

Module module_of_path(StrView path, bool is_kernel)
{
    path = without_suffix(path, " (deleted)");
    if (str_starts_with(path, KERNEL_IMAGE) || (is_kernel && str_find(path, "vmlinux")))
        return (Module){str_of("kernel"), true};
    if (path.length == 0 || str_is(path, UNKNOWN_FUNCTION))
        return (Module){str_of(is_kernel ? "kernel" : ""), is_kernel};
    if (path.start[0] == '[')
        return (Module){without_suffix((StrView){path.start + 1, path.length - 1}, "]"), is_kernel};
    const char *slash = memrchr(path.start, '/', path.length);
    StrView name = slash ? str_between(slash + 1, path.start + path.length) : path;
    const char *extension = is_kernel ? str_find(name, ".ko") : NULL;
    return (Module){extension ? str_between(name.start, extension) : name, is_kernel};
}

static void add_name(Text *out, StrView name)
{
    size_t start = out->count;
    text_append(out, name.start, MIN(name.length, LONGEST_NAME));
    for (char *c = out->items + start; c < out->items + out->count; c++)
        if (*c == ';' || (uint8_t)*c < ' ')
            *c = *c == ';' ? ':' : '?';
}

/* The kernel calls a module with '_' where its file has '-'. */
static void add_module(Text *out, Module module)
{
    size_t start = out->count;
    add_name(out, module.name);
    for (char *c = out->items + start; c < out->items + out->count; c++)
        if (*c == '(' || *c == '[' || (module.is_kernel && *c == '-'))
            *c = '_';
}

/* Frees the name. */
static const char *finish_label(StringPool *strings, Text *name, Module module)
{
    text_add(name, module.is_kernel ? " [" : " (");
    add_module(name, module);
    text_add_char(name, module.is_kernel ? ']' : ')');
    const char *label = intern(strings, name->items, name->count);
    VEC_FREE(*name);
    return label;
}

const char *label_of_name(StringPool *strings, StrView name, Module module)
{
    Text text = {0};
    add_name(&text, name.length ? name : str_of(UNKNOWN_FUNCTION));
    return finish_label(strings, &text, module);
}

typedef struct {
    char name[LONGEST_NAME];
    size_t length;
    jmp_buf is_full;
} Demangled;

static void take_demangled(const char *piece, size_t length, void *context)
{
    Demangled *demangled = context;
    size_t taken = MIN(length, LONGEST_NAME - demangled->length);
    memcpy(demangled->name + demangled->length, piece, taken);
    demangled->length += taken;
    if (taken < length)
        longjmp(demangled->is_full, 1);
}

/* Without parameters, as perf shows them. Rust's older symbols are valid C++ too, so it goes first. */
static bool demangle(const char *symbol, Demangled *demangled)
{
    if (setjmp(demangled->is_full))
        return true;
    if (rust_demangle_callback(symbol, DMGL_NO_OPTS, take_demangled, demangled))
        return true;
    demangled->length = 0;
    return cplus_demangle_v3_callback(symbol, DMGL_NO_OPTS, take_demangled, demangled);
}

const char *label_of_symbol(StringPool *strings, const char *symbol, Module module)
{
    Demangled demangled = {.length = 0};
    bool was_mangled = starts_with_any(symbol, "_Z|_R") && demangle(symbol, &demangled);
    return label_of_name(strings, was_mangled ? (StrView){demangled.name, demangled.length} : str_of(symbol),
                         module);
}

static const char *label_of_number(StringPool *strings, char mark, uint64_t number, Module module)
{
    if (module.name.length == 0)
        return label_of_name(strings, module.name, module);
    Text text = {0};
    add_module(&text, module);
    text_format(&text, "%c0x%" PRIx64, mark, number);
    return finish_label(strings, &text, module);
}

const char *label_of_offset(StringPool *strings, uint64_t offset, Module module)
{
    return label_of_number(strings, '+', offset, module);
}

const char *label_of_address(StringPool *strings, uint64_t address, Module module)
{
    return label_of_number(strings, '@', address, module);
}

Function function_of_label(StringPool *strings, StrView label)
{
    const char *last = label.start + label.length - (label.length > 0);
    bool is_kernel = label.length && *last == ']';
    const char *open = is_kernel || (label.length && *last == ')')
                           ? memrchr(label.start, is_kernel ? '[' : '(', label.length)
                           : NULL;
    bool has_module = open && open > label.start && open[-1] == ' ';
    StrView name = has_module ? str_between(label.start, open - 1) : label;
    name = name.length ? name : str_of(UNKNOWN_FUNCTION);
    Function function = {.name = intern(strings, name.start, name.length),
                         .module = has_module ? intern(strings, open + 1, (size_t)(last - open - 1))
                                              : intern(strings, "", 0),
                         .is_kernel = has_module && is_kernel};
    bool is_number = starts_with(function.name, function.module) &&
                     starts_with_any(function.name + strlen(function.module), "+0x|@0x");
    function.is_named = !is_number && !str_is(name, UNKNOWN_FUNCTION);
    return function;
}
