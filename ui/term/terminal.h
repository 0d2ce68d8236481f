/* Taking over the terminal, reading its keys, and giving it back on every way out. */
#ifndef GPUGANTT_UI_TERM_TERMINAL_H
#define GPUGANTT_UI_TERM_TERMINAL_H

#include "gpugantt/ui/ui.h"

/* A descriptor that is waited on beside the keyboard. */
typedef struct {
    int fd;
    void (*on_readable)(void *context); /* may add and remove watches */
    void *context;
} Watch;

enum { WAIT_FOR_EVER = -1 };

bool terminal_start(const ViewOptions *options, Error *error);
void terminal_watch(Watch watch);
void terminal_unwatch(int fd);
/* Sleeps until the keyboard or a watch can be read, or a signal comes. Serves one ready watch. */
bool terminal_wait(int milliseconds); /* false when only the time has passed */
int terminal_signal(void);            /* the one that ended the session, or 0 */

int terminal_key(void); /* never waits; 0 when there is none, or a signal has ended the session */
/* For long work: reads a key and keeps it for terminal_key(), after those that were kept before. */
int terminal_key_ahead(void);
void terminal_forget_keys(void); /* those read ahead */

void terminal_set_mouse(bool enabled);
void terminal_suspend(void);
void terminal_copy(StrView text);

#endif
