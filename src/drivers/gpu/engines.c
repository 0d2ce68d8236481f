/* What a block is for, by the name that its kernel driver gives it. */
#include "gpugantt/link/driver.h"

#include <strings.h>

static EngineKind engine_named(const char *name)
{
    static const char *const video[] = {"vcs",  "vecs",  "bsd",   "vcn",   "uvd",   "vce",
                                        "jpeg", "nvenc", "msenc", "nvdec", "nvjpg", "video"};
    static const char *const compute[] = {"ccs", "comp_", "compute", "v3d_csd", "dla",   "nvdla",
                                          "pva", "npu",   "ivpu",    "amdxdna", "rocket"};
    static const char *const copy[] = {"bcs", "blt", "sdma", "v3d_cache_clean", "v3d_tfu"};
    static const struct {
        const char *const *prefixes;
        size_t count;
    } kinds[ENGINE_KIND_COUNT] = {[ENGINE_VIDEO] = {video, COUNT_OF(video)},
                                  [ENGINE_COMPUTE] = {compute, COUNT_OF(compute)},
                                  [ENGINE_COPY] = {copy, COUNT_OF(copy)}};
    for (EngineKind kind = 0; kind < ENGINE_KIND_COUNT; kind++)
        for (size_t i = 0; i < kinds[kind].count; i++)
            if (strncasecmp(name, kinds[kind].prefixes[i], strlen(kinds[kind].prefixes[i])) == 0)
                return kind;
    return ENGINE_GRAPHICS;
}

static void annotate(Trace *trace)
{
    VEC_EACH(Block, block, trace->blocks)
        block->engine = block->device == NONE ? engine_named(block->name) : ENGINE_COMPUTE;
}

const Driver engine_driver = {.name = "engines", .annotate = annotate};
