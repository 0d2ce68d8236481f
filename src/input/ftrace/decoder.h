/* Turns one CPU's binary events into a batch, whichever container they came in. */
#ifndef GPUGANTT_INPUT_FTRACE_DECODER_H
#define GPUGANTT_INPUT_FTRACE_DECODER_H

#include "clock.h"
#include "formats.h"

#include "input/core/batch.h"

typedef struct {
    Formats *formats;
    PageClock clock;
    Worker *worker;
    Batch *batch;
    CpuRange *cpu; /* so a batch's decoders must be used one after the other */
} Decoder;

Decoder decoder_start(Formats *formats, PageClock clock, uint32_t cpu, Worker *worker, Batch *batch);
/* The bytes need CHUNK_PADDING after them. `offset` is only for messages. */
void decode_page(const Decoder *decoder, const uint8_t *page, size_t size, uint64_t offset);
/* An event that came in no page. It must cover its format's `fixed_size` and the `common_size`, and be padded
 * too. */
void decode_event(const Decoder *decoder, uint32_t format, StrView bytes, Nanos time);
void decode_damage(const Decoder *decoder, uint64_t offset, const char *cause);

#endif
