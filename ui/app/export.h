/* Taking things out of the view: to a file. */
#ifndef GPUGANTT_UI_APP_EXPORT_H
#define GPUGANTT_UI_APP_EXPORT_H

#include "app.h"

/* The marked rows of the listed kind, else those in the table; in the order of their ids, as commands write
 * them. */
typedef struct {
    IndexVec rows;
    bool are_marked;
} Chosen;

bool choose_rows(View *view, Chosen *chosen); /* false when it was stopped */

void ask_export(App *app);
void export_to(App *app, const char *name, bool may_replace);

#endif
