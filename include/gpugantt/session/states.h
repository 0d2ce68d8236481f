/*
 * Thread states for a trace that was loaded without them. Reading all of them in the same pass as the trace,
 * with LoadOptions.with_states, is quicker than reading all of them here.
 */
#ifndef GPUGANTT_SESSION_STATES_H
#define GPUGANTT_SESSION_STATES_H

#include "gpugantt/session/load.h"

/*
 * Replaces the trace's schedule with one of these stretches, and adds any threads that only their events
 * name, so nothing else may use the trace meanwhile. A thread's state is unknown until its first event in a
 * stretch.
 */
bool recording_read_states(Recording *recording, const Coverage *stretches, Error *error);

#endif
