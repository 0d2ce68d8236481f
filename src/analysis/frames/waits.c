/* The waits that only a frame has. No moment shows them: walk.c puts them on its path. */
#include "gpugantt/analysis/frames.h"

const WaitType pacing_wait = {"pacing", PATH_UNKNOWN, .verb = "had nothing to draw for",
                              .is_blameless = true};
const WaitType gap_wait = {"gap", PATH_UNKNOWN, .subject = "nothing",
                           .verb = "was seen (a stall, or a short pause) for"};
const WaitType refresh_wait = {"refresh",        PATH_DISPLAY,        PLACE_ELSEWHERE,
                               .subject = "it",  .verb = "waited",    .object = " for the next refresh",
                               .state = "ready", .is_blameless = true};
const WaitType display_wait = {"display",        PATH_DISPLAY,
                               PLACE_ELSEWHERE,  .subject = "it",
                               .verb = "waited", .object = " for the display, once it was ready",
                               .state = "ready"};
const WaitType gpu_fence_wait = {"GPU fence",         PATH_GPU,         PLACE_ELSEWHERE,
                                 .subject = "it",     .verb = "waited", .object = " for the GPU to finish",
                                 .state = "in flight"};
const WaitType handed_over_wait = {"handed over", PATH_UNKNOWN, PLACE_ELSEWHERE,
                                   .verb = "had handed it over, and it went on for"};
const WaitType unreported_wait = {"unseen",
                                  PATH_UNKNOWN,
                                  PLACE_ELSEWHERE,
                                  .subject = "the trace",
                                  .verb = "does not show what it spent",
                                  .object = " on"};
