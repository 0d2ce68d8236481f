/* A job is ready, and no job is seen to run on its block. */
#include "waits.h"

const WaitType idle_block_wait = {"idle block", PATH_UNKNOWN, PLACE_JOB,
                                  .verb = "waited on an idle block for", .state = "queued"};
