/* Cutting a label so that it can still be told from those around it. Knows nothing of curses. */
#ifndef GPUGANTT_UI_TERM_LABELS_H
#define GPUGANTT_UI_TERM_LABELS_H

#include "gpugantt/base/text.h"

typedef struct {
    VEC(const char *) labels;
    bool numbers_differ; /* false where "frame 7" and "frame 8" are the same thing */
} Siblings;

void siblings_add(Siblings *siblings, const char *label);
/* Adds `label`, within `width` columns. What it shares with a sibling goes before what sets it apart. */
void add_cut_label(Text *out, const char *label, int width, const Siblings *siblings, const char *ellipsis);

/* The same, ending in the ellipsis where its end is cut. */
void add_cut_name(Text *out, const char *name, int width, const Siblings *siblings, const char *ellipsis);

#endif
