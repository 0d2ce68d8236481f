/* Events as the kernel prints them, through libtraceevent. Only one thread at a time may print. */
#ifndef GPUGANTT_INPUT_FTRACE_PRINTER_H
#define GPUGANTT_INPUT_FTRACE_PRINTER_H

#include "formats.h"

typedef struct Printer Printer;

Printer *printer_new(void);
void printer_free(Printer *printer);

/* Both are false, and add nothing, when the format cannot be evaluated or the event does not fit it. */
bool print_event(Printer *printer, const Formats *formats, const Format *format, StrView event, Text *out);
/* The text of a trace_printk(), if the event is one. `bare` leaves out widths and prefixes. */
bool print_printk(Printer *printer, const Formats *formats, const Format *format, StrView event, bool bare,
                  Text *out);

#endif
