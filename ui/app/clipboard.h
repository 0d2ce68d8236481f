/* Text for the terminal's clipboard. */
#ifndef GPUGANTT_UI_APP_CLIPBOARD_H
#define GPUGANTT_UI_APP_CLIPBOARD_H

#include "app.h"

void copy_selected(App *app);
void copy_pane(App *app);

#endif
