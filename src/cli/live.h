/* What `live` on a screen shares with the flight recorder. */
#ifndef GPUGANTT_CLI_LIVE_H
#define GPUGANTT_CLI_LIVE_H

#include "cli.h"

#include "gpugantt/recorder/tracing.h"

typedef struct {
    const Options *options;
    LoadOptions load;
    Pattern *marker, *series;
    Trigger *trigger; /* NULL on a screen that was given none */
    Signals signals;
    Child child;
    Tracing *tracing; /* NULL for a replay */
    Feed *feed;       /* until `live` has it */
    Live live;
    Text file_name;
    uint32_t catches;
    ExitStatus status;
} LiveRun;

/* live.c */
bool attend_to_signals(LiveRun *run); /* ends the recording with the command; false once told to leave */
const char *name_next_file(LiveRun *run);

/* flight.c */
bool check_flight_output(LiveRun *run, Error *error);
ExitStatus run_flight_recorder(LiveRun *run);

#endif
