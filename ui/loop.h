/* The main loop. It sleeps until a key comes or a watched descriptor can be read. */
#ifndef GPUGANTT_UI_LOOP_H
#define GPUGANTT_UI_LOOP_H

#include "ui/app/app.h"

void app_start(App *app, Inputs *inputs, const ViewOptions *options);
void app_take_key(App *app, int key);
void app_draw(App *app);
bool app_settle(App *app); /* does what can wait until the screen is drawn; false when there was nothing */
void app_update(App *app); /* takes in what has been recorded or loaded meanwhile */
void app_run(App *app);    /* until the user quits, or a signal comes */

#endif
