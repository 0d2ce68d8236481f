/* Every measure with a letter of its own, so that any is one key away. */
#ifndef GPUGANTT_UI_APP_MEASURE_MENU_H
#define GPUGANTT_UI_APP_MEASURE_MENU_H

#include "ui/app/app.h"

void ask_measure(App *app);
void answer_measure(App *app, int key);

#endif
