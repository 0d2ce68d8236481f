#include "foreign.h"

/* An ETL file has no magic number, but names its logger in UTF-16 after a fixed header. */
static bool is_etl(StrView head)
{
    enum { FIRST_EVENT = 72, SYSTEM_HEADER_MARK = 0xc0 };
    if (head.length < FIRST_EVENT + 4)
        return false;
    uint64_t buffer_size = load_number((const uint8_t *)head.start, 4, false);
    return buffer_size >= 1024 && buffer_size % 1024 == 0 && buffer_size <= 16 << 20 &&
           (uint8_t)head.start[FIRST_EVENT + 3] == SYSTEM_HEADER_MARK;
}

const char *foreign_format(StrView head)
{
    static const struct {
        size_t offset, length;
        const char *magic, *advice;
    } formats[] = {
        {0, 8, "PERFFILE", "a perf.data of version 1; convert it with: perf script --ns -i FILE > trace.txt"},
        {0, 6, "\3757zXZ", "compressed with xz; open it with: xz -dc FILE | gpugantt -"},
        {0, 3, "BZh", "compressed with bzip2; open it with: bzip2 -dc FILE | gpugantt -"},
        {0, 4, "\x04\x22\x4d\x18", "compressed with lz4; open it with: lz4 -dc FILE | gpugantt -"},
        {0, 4, "7z\xbc\xaf", "a 7-Zip archive; unpack it with: 7z x FILE"},
        {257, 5, "ustar", "a tar archive; unpack it with: tar xf FILE"},
        {0, 4, "\177ELF", "a program (ELF), not a trace"},
        {0, 4, "\xc1\x1f\xfc\xc1", "a CTF (LTTng) stream; record with trace-cmd instead"},
        {0, 28, "NVIDIA Tegra Profiler Report",
         "an Nsight Systems report; convert it with: nsys export --type sqlite FILE"},
        {0, 10, "id,source,", "a table of jobs, not a trace; open the capture that it was made from"},
    };
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (has_magic(head, formats[i].offset, formats[i].magic, formats[i].length))
            return formats[i].advice;
    if (is_etl(head))
        return "a Windows ETL trace, which GPUView opens; nothing converts it to Linux events";
    return NULL;
}
