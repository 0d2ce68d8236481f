/* Files that people try, and that are not ours to read. */
#ifndef GPUGANTT_INPUT_CORE_FOREIGN_H
#define GPUGANTT_INPUT_CORE_FOREIGN_H

#include "gpugantt/input/source.h"

/* What the file is and what to do with it; NULL when that is not known. */
const char *foreign_format(StrView head);

#endif
