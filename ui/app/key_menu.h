/* The menu of all the keys that apply, by task. It covers the bottom of the screen until the next key. */
#ifndef GPUGANTT_UI_APP_KEY_MENU_H
#define GPUGANTT_UI_APP_KEY_MENU_H

#include "app.h"

/* Opens or closes the menu. False when the key still has to do what it always does. */
bool menu_takes(App *app, Action action);
void menu_draw(const App *app, Rect bar); /* on the bar's line, and upwards */

#endif
