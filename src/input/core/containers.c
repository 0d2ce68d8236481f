/* Every kind of file that can be opened. The first that recognises a file takes it. */
#include "container.h"

#define CONTAINERS(ROW)                                                                                      \
    ROW(dat_container)                                                                                       \
    ROW(perf_container)                                                                                      \
    ROW(i915_perf_container)                                                                                 \
    ROW(xe_perf_container)                                                                                   \
    ROW(zip_container)                                                                                       \
    ROW(gzip_container)                                                                                      \
    ROW(zlib_container)                                                                                      \
    ROW(zstd_container)                                                                                      \
    ROW(perfetto_container)                                                                                  \
    ROW(utf16_container)                                                                                     \
    ROW(json_container)                                                                                      \
    ROW(nsight_container)                                                                                    \
    ROW(swprofile_container)                                                                                 \
    ROW(html_container)            /* systrace */                                                            \
    ROW(lone_returns_container)    /* text whose lines end in CR */                                          \
    ROW(atrace_container)          /* atrace -z */                                                           \
    ROW(no_break_spaces_container) /* text from a mail or a web page */                                      \
    ROW(text_container)            /* last: it has no magic number */

#define DECLARE(name) extern const Container name;
#define ADDRESS(name) &(name),

CONTAINERS(DECLARE)

const Container *container_of(StrView head)
{
    static const Container *const containers[] = {CONTAINERS(ADDRESS)};
    for (size_t i = 0; i < COUNT_OF(containers); i++)
        if (containers[i]->recognises(head))
            return containers[i];
    return NULL;
}
