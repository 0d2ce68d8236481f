/* Bytes that can only be had from front to back: a pipe's, or what a compressed file holds. */
#ifndef GPUGANTT_INPUT_UNWRAP_TAP_H
#define GPUGANTT_INPUT_UNWRAP_TAP_H

#include "gpugantt/input/source.h"

enum { TAP_BYTES = 128 << 10 };

/* Why compressed data ended early. What came before it is kept. */
typedef struct {
    const char *cause; /* NULL when it is sound */
    uint64_t offset;
} Damage;

typedef struct Tap Tap;
struct Tap {
    size_t (*draw)(Tap *tap, void *room); /* up to TAP_BYTES, and none only at the end */
    void (*close)(Tap *tap);
    Damage damage;
    int fault; /* the errno of a failed read */
};

/* The source must outlive the tap. */
typedef Tap *TapOpener(const Source *source);

Tap *tap_pipe(const Source *source);

#endif
