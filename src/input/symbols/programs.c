#include "programs.h"

#include "elf_file.h"

#include "gpugantt/input/source.h"

#include <pthread.h>
#include <stdio.h>
#include <zlib.h>

#define DEBUG_FOLDER "/usr/lib/debug"

typedef enum { FILE_USED, FILE_DAMAGED, FILE_OF_OTHER_BUILD, FILE_UNPROVEN } Verdict;

typedef struct {
    ElfFile code, debug; /* either may be empty */
    bool is_found;       /* the first is not */
    Verdict verdict;     /* on the first file that was not used */
    const char *refused; /* that one */
} Program;

struct Programs {
    pthread_mutex_t lock;
    StringPool *strings;
    const char *symfs;
    Map places; /* (path, build id or inode) -> in `all` */
    VEC(Program) all;
    Text path; /* that is being tried */
};

Programs *programs_new(StringPool *strings, const char *symfs)
{
    Programs *programs = allocate(1, sizeof *programs);
    programs->strings = strings;
    programs->symfs = symfs;
    pthread_mutex_init(&programs->lock, NULL);
    return programs;
}

void programs_free(Programs *programs)
{
    if (!programs)
        return;
    VEC_EACH(Program, program, programs->all) {
        elf_file_free(&program->code);
        elf_file_free(&program->debug);
    }
    pthread_mutex_destroy(&programs->lock);
    map_free(&programs->places);
    VEC_FREE(programs->all);
    VEC_FREE(programs->path);
    free(programs);
}

bool build_id_cache_path(Text *path, const char *symfs, const char *build_id, const char *entry,
                         unsigned attempt)
{
    const char *chosen = getenv("PERF_BUILDID_DIR");
    const char *home = getenv("HOME");
    path->count = 0;
    if (attempt == 0 && symfs)
        text_format(path, "%s/.debug", symfs);
    else if (attempt == (symfs != NULL) && (chosen || home))
        text_format(path, chosen ? "%s" : "%s/.debug", chosen ? chosen : home);
    else
        return false;
    text_format(path, "/.build-id/%.2s/%s/%s", build_id, build_id + 2, entry);
    return true;
}

static const char *path_to_try(Programs *programs, const char *format, ...) PRINTF_LIKE(2, 3);

static const char *path_to_try(Programs *programs, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    programs->path.count = 0;
    text_vformat(&programs->path, format, arguments);
    va_end(arguments);
    return text_string(&programs->path);
}

static bool refuse(Programs *programs, Program *program, ElfFile *file, const char *path, Verdict verdict)
{
    if (!program->refused && verdict != FILE_USED) {
        program->verdict = verdict;
        program->refused = intern(programs->strings, path, strlen(path));
    }
    elf_file_free(file);
    return false;
}

static bool read_if_built_as(Programs *programs, Program *program, ElfFile *file, const char *path,
                             const char *build_id)
{
    ElfResult result = elf_file_read(file, path, programs->strings);
    if (result != ELF_READ)
        return refuse(programs, program, file, path, result == ELF_DAMAGED ? FILE_DAMAGED : FILE_USED);
    return !build_id || (file->build_id && strcmp(file->build_id, build_id) == 0) ||
           refuse(programs, program, file, path, FILE_OF_OTHER_BUILD);
}

static bool read_from_cache(Programs *programs, Program *program, ElfFile *file, const char *build_id,
                            const char *entry)
{
    for (unsigned attempt = 0;
         build_id_cache_path(&programs->path, programs->symfs, build_id, entry, attempt); attempt++)
        if (read_if_built_as(programs, program, file, text_string(&programs->path), build_id))
            return true;
    return false;
}

/* With no build id, only the inode says that a file here is the one that ran. With --symfs, the user does. */
static bool read_mapped(Programs *programs, Program *program, const MappedFile *mapped, const char *path)
{
    if (!read_if_built_as(programs, program, &program->code, path, mapped->build_id))
        return false;
    return mapped->build_id || programs->symfs || !mapped->inode || mapped->inode == program->code.inode ||
           refuse(programs, program, &program->code, path, FILE_UNPROVEN);
}

static bool find_code(Programs *programs, Program *program, const MappedFile *mapped)
{
    const char *root = programs->symfs ? programs->symfs : "";
    const char *id = mapped->build_id;
    if (mapped->path[0] == '/') {
        /* A process in a container has files of its own. */
        if (mapped->process &&
            read_if_built_as(programs, program, &program->code,
                             path_to_try(programs, "/proc/%d/root%s", (int)mapped->process, mapped->path),
                             id))
            return true;
        if (read_mapped(programs, program, mapped, path_to_try(programs, "%s%s", root, mapped->path)))
            return true;
        if (id && programs->symfs &&
            read_mapped(programs, program, mapped,
                        path_to_try(programs, "%s%s", root, strrchr(mapped->path, '/'))))
            return true;
    }
    return id && read_from_cache(programs, program, &program->code, id,
                                 strcmp(mapped->path, "[vdso]") == 0 ? "vdso" : "elf");
}

static bool has_checksum(const char *path, uint32_t wanted)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    uLong sum = crc32(0, NULL, 0);
    uint8_t block[BUFSIZ];
    for (size_t length; (length = fread(block, 1, sizeof block, file)) > 0;)
        sum = crc32(sum, block, (uInt)length);
    fclose(file);
    return sum == wanted;
}

static bool read_debug_link(Programs *programs, Program *program, const char *prefix, StrView folder,
                            const char *within)
{
    const ElfFile *code = &program->code;
    const char *path = path_to_try(programs, "%s%s%.*s%s/%s", programs->symfs ? programs->symfs : "", prefix,
                                   (int)folder.length, folder.start, within, code->debug_link);
    if (!read_if_built_as(programs, program, &program->debug, path, code->build_id))
        return false;
    if (!program->debug.has_all_symbols) /* the link may have the program's own name */
        return refuse(programs, program, &program->debug, path, FILE_USED);
    return code->build_id || has_checksum(path, code->debug_checksum) ||
           refuse(programs, program, &program->debug, path, FILE_OF_OTHER_BUILD);
}

/* Where GDB and perf look. */
static bool find_debug_file(Programs *programs, Program *program, const MappedFile *mapped)
{
    const char *id = program->is_found ? program->code.build_id : mapped->build_id;
    if (id && (read_if_built_as(programs, program, &program->debug,
                                path_to_try(programs, "%s" DEBUG_FOLDER "/.build-id/%.2s/%s.debug",
                                            programs->symfs ? programs->symfs : "", id, id + 2),
                                id) ||
               read_from_cache(programs, program, &program->debug, id, "debug")))
        return true;
    if (!program->code.debug_link || mapped->path[0] != '/')
        return false;
    StrView folder = str_between(mapped->path, strrchr(mapped->path, '/'));
    return read_debug_link(programs, program, "", folder, "") ||
           read_debug_link(programs, program, "", folder, "/.debug") ||
           read_debug_link(programs, program, DEBUG_FOLDER, folder, "");
}

static Program *program_of(Programs *programs, const MappedFile *mapped)
{
    uint32_t *place = map_slot(&programs->places, key_of_address(mapped->path),
                               mapped->build_id ? key_of_address(mapped->build_id) : mapped->inode);
    if (*place != NONE)
        return &programs->all.items[*place];
    *place = (uint32_t)programs->all.count;
    Program program = {0};
    program.is_found = find_code(programs, &program, mapped);
    bool is_complete = program.code.has_all_symbols || find_debug_file(programs, &program, mapped);
    if (is_complete && program.verdict != FILE_DAMAGED)
        program.verdict = FILE_USED;
    VEC_PUSH(programs->all, program);
    return &VEC_LAST(programs->all);
}

/* A debug file does not say where its code stood in the program. A mapping of just that size must be it. */
static bool address_by_size(const ElfFile *debug, const Mapping *mapping, uint64_t offset, uint64_t *address)
{
    enum { PAGE = 4096 };
    size_t found = 0;
    VEC_EACH(const Segment, segment, debug->segments)
        if (segment->is_code &&
            (segment->address % PAGE + segment->size + PAGE - 1) / PAGE * PAGE == mapping->size) {
            *address = segment->address / PAGE * PAGE + offset - mapping->offset;
            found++;
        }
    return found == 1;
}

static bool linked_address(const Program *program, const Mapping *mapping, uint64_t offset, uint64_t *address)
{
    if (!program->code.has_code)
        return address_by_size(program->is_found ? &program->code : &program->debug, mapping, offset,
                               address);
    VEC_EACH(const Segment, segment, program->code.segments)
        if (segment->is_code && offset - segment->offset < segment->size) {
            *address = offset - segment->offset + segment->address;
            return true;
        }
    return false;
}

static const char *label_in(Programs *programs, const Program *program, uint64_t address, Module module)
{
    ElfSymbol *symbol =
        elf_file_symbol(program->debug.symbols.count ? &program->debug : &program->code, address);
    if (symbol && !symbol->label)
        symbol->label = label_of_symbol(programs->strings, symbol->name, module);
    return symbol ? symbol->label : NULL;
}

const char *programs_label(Programs *programs, const Mapping *mapping, uint64_t address, bool is_return)
{
    Module module = module_of_path(str_of(mapping->file.path), false);
    uint64_t offset = address - mapping->start + mapping->offset;
    pthread_mutex_lock(&programs->lock);
    const Program *program = program_of(programs, &mapping->file);
    uint64_t linked = 0;
    const char *label = linked_address(program, mapping, offset - is_return, &linked)
                            ? label_in(programs, program, linked, module)
                            : NULL;
    pthread_mutex_unlock(&programs->lock);
    return label ? label : label_of_offset(programs->strings, offset, module);
}

const char *programs_label_linked(Programs *programs, const MappedFile *file, uint64_t address)
{
    Module module = module_of_path(str_of(file->path), false);
    pthread_mutex_lock(&programs->lock);
    const char *label = label_in(programs, program_of(programs, file), address, module);
    pthread_mutex_unlock(&programs->lock);
    return label ? label : label_of_offset(programs->strings, address, module);
}

/* The threads meet the files in no fixed order, so each note names the first by its path. */
void programs_describe(Programs *programs, Trace *trace)
{
    static const struct {
        NoteKind kind;
        const char *words;
    } notes[] = {
        [FILE_DAMAGED] = {NOTE_WARNING, "damaged, or not an ELF file, so its symbols are not used"},
        [FILE_OF_OTHER_BUILD] = {NOTE_WARNING, "its build id does not match the recorded one, so its symbols "
                                               "are not used; give the right one with --symfs"},
        [FILE_UNPROVEN] = {NOTE_INFO, "the trace has no build id to verify this file, so its symbols are not "
                                      "used; to trust it, give --symfs /"},
    };
    for (Verdict verdict = FILE_DAMAGED; verdict <= FILE_UNPROVEN; verdict++) {
        const char *first = NULL;
        size_t count = 0;
        VEC_EACH(const Program, program, programs->all)
            if (program->verdict == verdict) {
                first = !first || strcmp(program->refused, first) < 0 ? program->refused : first;
                count++;
            }
        if (count > 1)
            trace_note(trace, notes[verdict].kind, "%s, and %zu more: %s", first, count - 1,
                       notes[verdict].words);
        else if (count)
            trace_note(trace, notes[verdict].kind, "%s: %s", first, notes[verdict].words);
    }
}
