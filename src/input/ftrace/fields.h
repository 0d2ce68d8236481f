/* Any event as name=value pairs, which need no print format. */
#ifndef GPUGANTT_INPUT_FTRACE_FIELDS_H
#define GPUGANTT_INPUT_FTRACE_FIELDS_H

#include "printer.h"

void describe_fields(Printer *printer, const Formats *formats, const Format *format, StrView event,
                     Text *out);

#endif
