#include "kernel.h"

#include "elf_file.h"

#include "gpugantt/input/source.h"

#include <elf.h>
#include <errno.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

/* It is read again for each window, which a pipe cannot be. */
bool check_kallsyms(const char *path, Error *error)
{
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        return FAIL(error, "--kallsyms %s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return FAIL(error, "--kallsyms %s: not a regular file", path);
    Kallsyms *table = kallsyms_of_file(path);
    bool is_empty = kallsyms_is_empty(table);
    kallsyms_free(table);
    return !is_empty ||
           FAIL(error, "--kallsyms %s: has no symbol with an address; copy " RUNNING_KALLSYMS " as root",
                path);
}

bool kernel_symbols_fit(KernelSymbols *symbols, Kallsyms *table, const KernelIdentity *kernel)
{
    uint64_t address = kernel->anchor && kernel->anchor_address ? kallsyms_address(table, kernel->anchor) : 0;
    if (address)
        *symbols = (KernelSymbols){table, address - kernel->anchor_address};
    return address != 0;
}

/* The file is the kernel's ELF notes, whose parts are padded to four bytes. */
static const char *running_build_id(StringPool *strings)
{
    Text notes = {0};
    kallsyms_add_file("/sys/kernel/notes", &notes);
    const char *id = NULL;
    Elf32_Nhdr note;
    for (uint64_t at = 0; at + sizeof note <= notes.count;) {
        memcpy(&note, notes.items + at, sizeof note);
        uint64_t name = at + sizeof note;
        uint64_t value = name + ((uint64_t)note.n_namesz + 3) / 4 * 4;
        at = value + ((uint64_t)note.n_descsz + 3) / 4 * 4;
        if (at <= notes.count && note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(notes.items + name, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0)
            id = build_id_in_hex(strings, (StrView){notes.items + value, note.n_descsz});
    }
    VEC_FREE(notes);
    return id;
}

/* With no build id, it must be the same release on the same host, and lie where it did. */
static Kallsyms *running_symbols(const KernelIdentity *kernel, StringPool *strings)
{
    if (kernel->build_id) {
        const char *running = running_build_id(strings);
        return running && strcmp(running, kernel->build_id) == 0 ? kallsyms_of_file(RUNNING_KALLSYMS) : NULL;
    }
    struct utsname system;
    if (!kernel->release || !kernel->host || uname(&system) != 0 ||
        strcmp(system.release, kernel->release) != 0 || strcmp(system.nodename, kernel->host) != 0)
        return NULL;
    Kallsyms *table = kallsyms_of_file(RUNNING_KALLSYMS);
    KernelSymbols symbols;
    if (kernel_symbols_fit(&symbols, table, kernel) && symbols.shift == 0)
        return table;
    kallsyms_free(table);
    return NULL;
}

Kallsyms *kernel_symbols_find(const KernelIdentity *kernel, const char *symfs, StringPool *strings)
{
    Kallsyms *running = running_symbols(kernel, strings);
    KernelSymbols symbols;
    bool fits = kernel_symbols_fit(&symbols, running, kernel);
    if (fits && symbols.shift == 0)
        return running;
    Text path = {0};
    Kallsyms *cached = NULL;
    for (unsigned attempt = 0; kernel->build_id && !cached &&
                               build_id_cache_path(&path, symfs, kernel->build_id, "kallsyms", attempt);
         attempt++)
        if (access(text_string(&path), R_OK) == 0)
            cached = kallsyms_of_file(intern(strings, path.items, path.count));
    VEC_FREE(path);
    bool prefers_cached = kernel_symbols_fit(&symbols, cached, kernel);
    kallsyms_free(prefers_cached ? running : cached);
    return prefers_cached ? cached : running;
}

static bool is_same_module(StrView of_file, StrView of_symbol)
{
    for (size_t i = 0; i < MIN(of_file.length, of_symbol.length); i++)
        if ((of_file.start[i] == '-' ? '_' : of_file.start[i]) != of_symbol.start[i])
            return false;
    return of_file.length == of_symbol.length;
}

static Module module_of(const Mapping *mapping)
{
    return module_of_path(str_of(mapping ? mapping->file.path : ""), true);
}

KernelFunction kernel_function(KernelSymbols symbols, const Mapping *mapping, uint64_t address)
{
    Module module = module_of(mapping);
    bool is_in_module = mapping && !str_is(module.name, "kernel");
    /* Modules lie elsewhere after each boot, each by its own amount. */
    if (symbols.shift && (is_in_module || !mapping))
        return (KernelFunction){0};
    KernelFunction function = kallsyms_function(symbols.table, address + symbols.shift);
    function.address -= symbols.shift;
    bool is_another =
        is_in_module && (function.address < mapping->start ||
                         (function.module.length && !is_same_module(module.name, function.module)));
    return is_another ? (KernelFunction){0} : function;
}

const char *kernel_label(StringPool *strings, KernelSymbols symbols, const Mapping *mapping, uint64_t address,
                         bool is_return)
{
    Module module = module_of(mapping);
    KernelFunction function = kernel_function(symbols, mapping, address - is_return);
    if (function.name)
        return label_of_symbol(strings, function.name,
                               function.module.length ? (Module){function.module, true} : module);
    return mapping ? label_of_offset(strings, address - mapping->start, module)
                   : label_of_address(strings, address, module);
}
