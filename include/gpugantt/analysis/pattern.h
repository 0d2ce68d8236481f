/* A PCRE2 pattern in which case matters only if it has a capital, and which cannot run for ever. */
#ifndef GPUGANTT_ANALYSIS_PATTERN_H
#define GPUGANTT_ANALYSIS_PATTERN_H

#include "gpugantt/base/error.h"

typedef struct Pattern Pattern;

Pattern *pattern_compile(const char *text, Error *error); /* sets error->column */
void pattern_free(Pattern *pattern);
const char *pattern_text(const Pattern *pattern);
/* Once a match has been cut off, every later one is false at once. */
bool pattern_matches(Pattern *pattern, const char *subject);
bool pattern_check(const Pattern *pattern, Error *error); /* false when a match was cut off */

#endif
