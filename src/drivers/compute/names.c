#include "names.h"

#include "gpugantt/input/source.h"

CallKind call_kind_of(const char *name)
{
    /* After the runtime's own prefix. The first that fits holds. */
    static const struct {
        const char *prefixes;
        CallKind kind;
    } kinds[] = {
        {"DeviceSynchronize|CtxSynchronize|ThreadSynchronize", CALL_DEVICE_SYNC},
        {"StreamSynchronize", CALL_STREAM_SYNC},
        {"EventSynchronize", CALL_EVENT_SYNC},
        {"StreamWaitEvent|StreamWaitValue", CALL_STREAM_WAIT},
        {"Launch|GraphLaunch|ModuleLaunch|ExtLaunch|ExtModuleLaunch|HccModuleLaunch|DrvLaunch|Memset",
         CALL_LAUNCH},
        {"Memcpy", CALL_BLOCKING_COPY},
        {"FreeAsync|MemFreeAsync|Malloc|MemAlloc|HostAlloc|HostMalloc|MemHostAlloc|MemCreate|MemMap|MemUnmap|"
         "MemRelease",
         CALL_ALLOCATE},
        {"Free|MemFree|HostFree", CALL_FREE},
    };
    const char *verb = name + strspn(name, "abcdefghijklmnopqrstuvwxyz_");
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (starts_with_any(verb, kinds[i].prefixes))
            return kinds[i].kind == CALL_BLOCKING_COPY && strstr(verb, "Async") ? CALL_ASYNC_COPY
                                                                                : kinds[i].kind;
    return CALL_OTHER;
}

/* CUTLASS and CK have one entry point for all their kernels, and its first argument says which. */
static bool is_entry_point(StrView name)
{
    return str_is(name, "Kernel") || str_is(name, "Kernel2") || str_is(name, "device_kernel") ||
           str_is(name, "kentry");
}

/* Where the demangler gave up: the last of the names, each after its length, that follow "_ZN". */
static StrView mangled_name(const char *name)
{
    StrView last = str_of(name);
    const char *end = name + last.length;
    const char *at = name + strlen("_Z");
    bool is_nested = *at == 'N';
    for (at += strspn(at, "NKL"); is_digit(*at);) {
        char *start;
        unsigned long length = strtoul(at, &start, 10);
        if (length == 0 || length > (size_t)(end - start))
            break;
        last = (StrView){start, length};
        at = is_nested ? start + length : end;
        if (is_entry_point(last) && *at == 'I')
            at += strspn(at, "INS_");
    }
    return last;
}

/* The function's own name in "void ns::(anonymous namespace)::name<...>(...)". It ends at `*rest`. */
static StrView function_name(const char *name, const char **rest)
{
    static const char anonymous[] = "(anonymous namespace)";
    const char *start = name;
    const char *stop = NULL; /* of the name, once its template's arguments have begun */
    size_t depth = 0;
    const char *at = name;
    for (; *at; at++) {
        if (depth == 0 && starts_with(at, anonymous)) {
            at += strlen(anonymous) - 1;
        } else if (*at == '<') {
            stop = depth++ || stop ? stop : at;
        } else if (depth) {
            depth -= *at == '>';
        } else if (strchr("(,>", *at) || starts_with(at, " [") ||
                   (starts_with(at, " (") && !starts_with(at + 1, anonymous))) {
            break;
        } else if ((*at == ' ' || *at == ':') && at[1]) {
            start = at + 1;
            stop = NULL;
        }
    }
    *rest = stop ? stop : at;
    return str_between(start, *rest);
}

/* Tensile spells out a hundred settings. The operation, the types and the tile come first. */
static StrView without_settings(StrView name)
{
    const char *tile = str_starts_with(name, "Cijk_") ? str_find(name, "_MT") : NULL;
    const char *end = tile ? memchr(tile + 1, '_', (size_t)(name.start + name.length - tile - 1)) : NULL;
    return end ? str_between(name.start, end) : name;
}

StrView kernel_short_name(const char *name)
{
    if (starts_with(name, "_Z"))
        return mangled_name(name);
    /* A name that is no C++ may have blanks of its own. */
    if (!strpbrk(name, "(<:"))
        return without_settings(str_of(name));
    const char *rest;
    StrView found = function_name(name, &rest);
    if (is_entry_point(found) && *rest == '<') {
        StrView argument = function_name(rest + 1, &rest);
        found = argument.length > found.length ? argument : found;
    }
    /* Only its namespace tells one from another. */
    if (str_is(found, "kernel") && found.start - name > 2 && found.start[-1] == ':') {
        const char *start = found.start - 2;
        while (start > name && is_identifier_char(start[-1]))
            start--;
        found = str_between(start, found.start + found.length);
    }
    return found.length ? without_settings(found) : str_of(name);
}

/* NCCL and its ports, NVSHMEM, DeepEP, and the all-reduces of vLLM and of PyTorch's symmetric memory. */
bool kernel_communicates(const char *name)
{
    StrView own = kernel_short_name(name);
    StrView qualified = str_between(name, own.start + own.length);
    return starts_with_any(own.start, "nccl|rccl|msccl|nvshmem|cross_device_reduce|one_shot_all_reduce|two_"
                                      "shot_all_reduce|multimem_all_") ||
           str_find(qualified, "deep_ep::") || str_find(qualified, "mscclpp::");
}
