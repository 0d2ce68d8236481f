/* The one table of options, from which the parser, --help and the completions are made. */
#ifndef GPUGANTT_CLI_OPTION_TABLE_H
#define GPUGANTT_CLI_OPTION_TABLE_H

#include "cli.h"

typedef enum {
    OPTION_FILTER,
    OPTION_FROM,
    OPTION_TO,
    OPTION_WINDOW,
    OPTION_OUTPUT,
    OPTION_JSON,
    OPTION_CSV,
    OPTION_SLICES,
    OPTION_OF,
    OPTION_BY,
    OPTION_TABLE,
    OPTION_MEASURE,
    OPTION_LOG,
    OPTION_STAGES,
    OPTION_JOB,
    OPTION_FRAME,
    OPTION_SPAN,
    OPTION_LATE,
    OPTION_TID,
    OPTION_ASLEEP,
    OPTION_SVG,
    OPTION_BUDGET,
    OPTION_REQUIRE_MEASURED,
    OPTION_MARKER,
    OPTION_SERIES,
    OPTION_TARGET,
    OPTION_BASELINE,
    OPTION_ZOOM,
    OPTION_SORT,
    OPTION_FLAT,
    OPTION_BY_CONTEXT,
    OPTION_RUN,
    OPTION_COLOR,
    OPTION_ASCII,
    OPTION_MOUSE,
    OPTION_DURATION,
    OPTION_EVENT,
    OPTION_NO_CPU,
    OPTION_BUFFER,
    OPTION_PROFILE,
    OPTION_PROFILE_RATE,
    OPTION_DRY_RUN,
    OPTION_NO_OPEN,
    OPTION_TRACEFS,
    OPTION_TRIGGER,
    OPTION_KEEP,
    OPTION_CATCHES,
    OPTION_REPLAY,
    OPTION_CLOCK_OFFSET,
    OPTION_CLOCK_RATE,
    OPTION_KALLSYMS,
    OPTION_SYMFS,
    OPTION_THREADS,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_COUNT,
} OptionId;

typedef struct {
    const char *name, *argument, *purpose;
    unsigned commands; /* a bit for each that it applies to */
    char letter;
} OptionSpec;

extern const OptionSpec option_specs[OPTION_COUNT];
extern const char *const option_choices[OPTION_COUNT]; /* "a|b", in the order of their enum; or NULL */
extern const RowSchema *const option_kinds[];          /* that --of names; NULL ends them */

static inline bool option_applies(OptionId option, CommandId command)
{
    return option_specs[option].commands >> command & 1;
}

#endif
