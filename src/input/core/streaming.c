#include "streaming.h"

#include "input/formats/text/lines.h"

bool streaming_add_chunk(Capture *capture)
{
    Stream *stream = capture->streams.items;
    if (!capture->flow || stream->position >= flow_size(capture->flow))
        return false;
    VEC_PUSH(capture->chunks, (Chunk){.offset = stream->position, .size = CHUNK_BYTES, .range = NO_TIME});
    stream->position += CHUNK_BYTES;
    stream->chunk_count++;
    return true;
}

static void end_stream(Capture *capture, uint64_t size, Damage damage)
{
    Stream *stream = capture->streams.items;
    if (stream->end != OPEN_END)
        return;
    capture->files.items[0]->source.size = stream->end = stream->stop = size;
    stream->unpacked_bytes = size - stream->begin;
    while (capture->chunks.count && VEC_LAST(capture->chunks).offset >= size)
        capture->chunks.count--;
    VEC_EACH(Chunk, chunk, capture->chunks)
        chunk->size = MIN(chunk->size, size - chunk->offset);
    stream->chunk_count = (uint32_t)capture->chunks.count;
    capture_warn_of_damage(capture, capture_name(capture), damage);
}

bool capture_read_once(Capture *capture)
{
    bool is_uncopied = capture->flow && !flow_has_copy(capture->flow);
    capture->options.with_on_demand |= is_uncopied;
    return is_uncopied;
}

bool capture_spool_to_file(Capture *capture, Error *error)
{
    if (!capture->flow)
        return true;
    Spool spool = flow_spool_to_file(capture->flow, &capture->options, error);
    Source *source = &capture->files.items[0]->source;
    bool is_spooled = spool_close(&spool);
    capture->flow = NULL;
    source_close(source);
    *source = spool.result;
    if (is_spooled)
        end_stream(capture, source->size, spool.damage);
    return is_spooled;
}

bool streaming_finish(Capture *capture, Error *error)
{
    if (!capture->flow || flow_has_copy(capture->flow))
        return capture_spool_to_file(capture, error);
    text_read_flows_end(capture, flow_size(capture->flow));
    Damage damage;
    if (!flow_finish(capture->flow, &damage, error))
        return false;
    end_stream(capture, flow_size(capture->flow), damage);
    return true;
}
