#ifndef GPUGANTT_INPUT_TEXT_STREAM_H
#define GPUGANTT_INPUT_TEXT_STREAM_H

#include "stream.h"

/* Adds the lines between two offsets of a source, which must outlive the capture, as one stream. */
void text_open(Capture *capture, const Source *source, uint64_t begin, uint64_t end);

#endif
