/* The frame around the panes: the title bar, their titles, the sentence and the hints. */
#ifndef GPUGANTT_UI_APP_SCREEN_H
#define GPUGANTT_UI_APP_SCREEN_H

#include "app.h"

void screen_lay_out(App *app);
void screen_prepare(App *app); /* lays out, and lets the panes do their long work */
void screen_draw(App *app);
void screen_echo(App *app); /* only the prompt, ahead of the work that its line makes */

#endif
