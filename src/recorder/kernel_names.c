#include "kernel_names.h"

#include <stdio.h>

void kernel_names_init(KernelNames *names, const TracingFacts *facts, StringPool *pool)
{
    *names = (KernelNames){0};
    formats_init(&names->formats, pool, BIG_ENDIAN_HOST);
    names->formats.layout.commit_size = facts->long_bytes;
    VEC_EACH(const TracedEvent, event, facts->choice.events)
        formats_add(&names->formats, event->system, str_of(event->format));
    /* The library that parses them is not thread-safe, and a feed has a thread of its own. */
    VEC_EACH(Format, format, names->formats.events)
        format_parse(&names->formats, format);
    names->formats.kallsyms = kallsyms_of_file(RUNNING_KALLSYMS);
}

void kernel_names_note(KernelNames *names, StrView event)
{
    Formats *formats = &names->formats;
    if (event.length >= sizeof(uint16_t))
        used_symbols_add(
            &names->used, formats,
            &formats->events.items[formats_index_of(formats, (const uint8_t *)event.start, BIG_ENDIAN_HOST)],
            event);
}

void kernel_names_outline(KernelNames *names, DatOutline *outline)
{
    text_add(&outline->kallsyms, used_symbols_list(&names->used, names->formats.kallsyms));
}

void kernel_names_free(KernelNames *names)
{
    used_symbols_free(&names->used);
    formats_free(&names->formats);
}

/* Its lines have a major and a minor number, a size and a name. */
void add_disk_names(Text *out)
{
    enum { MINOR_BITS = 20 };
    FILE *file = fopen("/proc/partitions", "re");
    if (!file)
        return;
    for (char line[128]; fgets(line, sizeof line, file);) {
        char *rest;
        unsigned long major = strtoul(line, &rest, 10);
        unsigned long minor = strtoul(rest, &rest, 10);
        const char *name = strrchr(rest, ' ');
        if (major && name)
            text_format(out, "0x%lx : \"%.*s\"\n", major << MINOR_BITS | minor, (int)strcspn(name + 1, "\n"),
                        name + 1);
    }
    fclose(file);
}
