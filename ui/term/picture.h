/* A part of the screen as SVG, in its colours on a dark ground. */
#ifndef GPUGANTT_UI_TERM_PICTURE_H
#define GPUGANTT_UI_TERM_PICTURE_H

#include "layout.h"

#include "gpugantt/base/text.h"

typedef struct {
    const char *title;            /* above it */
    const char *caption, *remark; /* paragraphs below it; either may be empty */
} PictureText;

void add_picture(Text *out, Rect area, PictureText text); /* of what is drawn there now */

#endif
