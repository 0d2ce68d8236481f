/* A compressed packet: a zlib stream or a zstd frame, whose unpacked size is not announced. */
#ifndef GPUGANTT_INPUT_FORMATS_PERFETTO_UNPACKER_H
#define GPUGANTT_INPUT_FORMATS_PERFETTO_UNPACKER_H

#include "gpugantt/base/text.h"

enum { MOST_UNPACKED_MIB = 64 };

typedef struct {
    Bytes plain;
    void *zstd;
} Unpacker;

/* Fills `plain`, and pads it. It stops a little past the limit. False on damage. */
bool unpack_packets(Unpacker *unpacker, StrView packed, bool is_zstd);
void unpacker_free(Unpacker *unpacker);

#endif
