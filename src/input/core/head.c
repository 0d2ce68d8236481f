#include "head.h"

/* A file of fewer heads than this is loaded before its head could be looked at. */
enum { LEAST_HEADS = 8, USUAL_PACKING = 16 };

bool head_take(Capture *capture, const Container *container, Source *source, bool is_unpacked)
{
    uint64_t bytes = capture->options.head_bytes;
    if (is_unpacked)
        return container->is_chronological;
    if (source->size <= bytes * LEAST_HEADS / USUAL_PACKING || container->unpack_members ||
        container->import || container->is_indexed_whole)
        return false;
    bool is_wrapping = container->open_stream || container->unwrap;
    capture->is_long = is_wrapping || source->size > bytes * LEAST_HEADS;
    if (is_wrapping)
        source->size = bytes / USUAL_PACKING;
    else if (container->is_chronological)
        source->size = MIN(source->size, bytes);
    return true;
}

bool capture_has_long_rest(const Capture *capture)
{
    return capture->is_long || capture_bytes(capture) > capture->options.head_bytes * LEAST_HEADS;
}
