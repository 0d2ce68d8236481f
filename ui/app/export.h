/* Taking things out of the view: to a file, or to the clipboard. */
#ifndef GPUGANTT_UI_APP_EXPORT_H
#define GPUGANTT_UI_APP_EXPORT_H

#include "app.h"

void ask_export(App *app);
void export_to(App *app, const char *name, bool may_replace);
void copy_selected(App *app);
void copy_pane(App *app);

#endif
