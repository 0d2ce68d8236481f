/* The timeline as a picture to share, with the frames' verdict as its caption. */
#ifndef GPUGANTT_UI_APP_SNAPSHOT_H
#define GPUGANTT_UI_APP_SNAPSHOT_H

#include "app.h"

bool take_snapshot(App *app, Text *svg); /* false, having said why, when there is none */

#endif
