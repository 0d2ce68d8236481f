/* libelf reads the files, and never maps them. libdwfl is left alone: it may ask debuginfod for more. */
#include "elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>
#include <unistd.h>

const char *build_id_in_hex(StringPool *strings, StrView bytes)
{
    enum { LONGEST_ID = 20 }; /* perf keeps no more, and its older versions pad a shorter one with zeros */
    size_t length = MIN(bytes.length, LONGEST_ID);
    while (length >= 4 && memcmp(bytes.start + length - 4, "\0\0\0", 4) == 0)
        length -= 4;
    Text hex = {0};
    for (size_t i = 0; i < length; i++)
        text_format(&hex, "%02x", (uint8_t)bytes.start[i]);
    const char *id = length > 1 ? intern(strings, hex.items, hex.count) : NULL;
    VEC_FREE(hex);
    return id;
}

void add_build_id_bytes(Text *out, const char *hex)
{
    for (; hex[0] && hex[1]; hex += 2)
        text_add_char(out, (char)strtoul((char[]){hex[0], hex[1], '\0'}, NULL, 16));
}

static bool read_segments(ElfFile *file, Elf *elf)
{
    size_t count;
    if (elf_getphdrnum(elf, &count) != 0)
        return false;
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr header;
        if (!gelf_getphdr(elf, (int)i, &header))
            return false;
        if (header.p_type == PT_LOAD)
            VEC_PUSH(file->segments, (Segment){header.p_offset, header.p_vaddr, header.p_memsz,
                                               (header.p_flags & PF_X) != 0});
    }
    return true;
}

/* `write` stands before `__write` and `__libc_write`. */
static uint32_t rank_of(const GElf_Sym *symbol, const char *name, size_t length)
{
    return (uint32_t)(symbol->st_size == 0) << 24 | (uint32_t)MIN(strspn(name, "_"), 7) << 20 |
           (uint32_t)(GELF_ST_BIND(symbol->st_info) == STB_LOCAL) << 16 | (uint32_t)MIN(length, UINT16_MAX);
}

/* Assembly may give a function no size. It then lasts until the next, within its section. */
static uint64_t size_of(const ElfFile *file, Elf *elf, const GElf_Sym *symbol)
{
    GElf_Shdr section;
    if (symbol->st_size || !file->has_all_symbols ||
        !gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section))
        return symbol->st_size;
    uint64_t into = symbol->st_value - section.sh_addr;
    return into < section.sh_size ? section.sh_size - into : 0;
}

static bool read_symbols(ElfFile *file, Elf *elf, Elf_Scn *table, bool marks_thumb)
{
    enum { LONGEST_SYMBOL = 4096 };
    GElf_Shdr header;
    Elf_Data *data = gelf_getshdr(table, &header) ? elf_getdata(table, NULL) : NULL;
    if (!data)
        return false;
    GElf_Sym symbol;
    for (int i = 0; i < INT32_MAX && gelf_getsym(data, i, &symbol); i++) {
        int type = GELF_ST_TYPE(symbol.st_info);
        if (symbol.st_shndx == SHN_UNDEF || (type != STT_FUNC && type != STT_GNU_IFUNC))
            continue;
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (!name)
            return false;
        size_t length = strnlen(name, LONGEST_SYMBOL);
        const char *version = memchr(name, '@', length);
        length = version ? (size_t)(version - name) : length;
        symbol.st_value &= ~(uint64_t)marks_thumb;
        if (length)
            VEC_PUSH(file->symbols, (ElfSymbol){.address = (int64_t)symbol.st_value,
                                                .size = size_of(file, elf, &symbol),
                                                .name = arena_copy(&file->names, name, length),
                                                .rank = rank_of(&symbol, name, length)});
    }
    return true;
}

/* The best of equal addresses comes last, where a search ends. */
static int compare_symbols(const void *a, const void *b)
{
    const ElfSymbol *left = a;
    const ElfSymbol *right = b;
    return left->address != right->address ? COMPARE(left->address, right->address)
           : left->rank != right->rank     ? COMPARE(right->rank, left->rank)
                                           : strcmp(right->name, left->name);
}

static void read_identity(ElfFile *file, Elf *elf, StringPool *strings)
{
    const void *id;
    ssize_t length = dwelf_elf_gnu_build_id(elf, &id);
    file->build_id = length > 0 ? build_id_in_hex(strings, (StrView){id, (size_t)length}) : NULL;
    const char *link = dwelf_elf_gnu_debuglink(elf, &file->debug_checksum);
    file->debug_link = link ? intern(strings, link, strlen(link)) : NULL;
}

static bool read_elf(ElfFile *file, Elf *elf, StringPool *strings)
{
    GElf_Ehdr header;
    size_t sections;
    /* libelf shows a file that is cut short as one with no sections. */
    if (!gelf_getehdr(elf, &header) || elf_getshdrnum(elf, &sections) != 0 || (header.e_shoff && !sections) ||
        !read_segments(file, elf))
        return false;
    Elf_Scn *table = NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) != NULL;) {
        GElf_Shdr about;
        if (!gelf_getshdr(section, &about))
            return false;
        file->has_code |= about.sh_flags & SHF_EXECINSTR && about.sh_type != SHT_NOBITS;
        file->has_all_symbols |= about.sh_type == SHT_SYMTAB;
        if (about.sh_type == SHT_SYMTAB || (about.sh_type == SHT_DYNSYM && !table))
            table = section;
    }
    /* Every linked file has some, and names them. */
    size_t names;
    if (sections && (elf_getshdrstrndx(elf, &names) != 0 || !elf_strptr(elf, names, 0)))
        return false;
    file->has_code |= sections == 0;
    read_identity(file, elf, strings);
    if (table && !read_symbols(file, elf, table, header.e_machine == EM_ARM))
        return false;
    VEC_SORT(file->symbols, compare_symbols);
    return true;
}

/* Wine maps Windows' libraries, and Android maps archives and bytecode. */
static bool is_other_code(int fd)
{
    char magic[5] = "";
    return pread(fd, magic, sizeof magic - 1, 0) > 0 && starts_with_any(magic, "MZ|PK|dex\n|vdex");
}

ElfResult elf_file_read(ElfFile *file, const char *path, StringPool *strings)
{
    *file = (ElfFile){0};
    /* The path is the trace's, and opening a device or a pipe may do something. */
    struct stat status;
    int fd = stat(path, &status) == 0 && S_ISREG(status.st_mode)
                 ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                 : -1;
    if (fd < 0)
        return ELF_ABSENT;
    file->inode = status.st_ino;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    ElfResult result = elf && read_elf(file, elf, strings) ? ELF_READ
                       : is_other_code(fd)                 ? ELF_ABSENT
                                                           : ELF_DAMAGED;
    elf_end(elf);
    close(fd);
    return result;
}

void elf_file_free(ElfFile *file)
{
    VEC_FREE(file->segments);
    VEC_FREE(file->symbols);
    arena_free(&file->names);
    *file = (ElfFile){0};
}

ElfSymbol *elf_file_symbol(const ElfFile *file, uint64_t address)
{
    size_t below = address == INT64_MAX ? 0 : VEC_COUNT_BELOW(file->symbols, (int64_t)(address + 1));
    ElfSymbol *symbol = below ? &file->symbols.items[below - 1] : NULL;
    return symbol && address - (uint64_t)symbol->address < symbol->size ? symbol : NULL;
}
