/* The waits that only a frame has. No moment shows them: walk.c puts them on its path. */
#include "analysis/waits/waits.h"
#include "gpugantt/analysis/frames.h"

static const char *name_of_compositor(const Trace *trace, const Step *step)
{
    return owner_name(trace, step->on.thread);
}

const WaitType idle_wait = {"idle", PATH_UNKNOWN, .verb = "had nothing to draw for", .is_blameless = true};
const WaitType gap_wait = {"gap", PATH_UNKNOWN, .subject = "it",
                           .verb = "had no traced activity (a stall or a short pause) for"};
const WaitType refresh_wait = {"refresh",        PATH_DISPLAY,        PLACE_ELSEWHERE,
                               .subject = "it",  .verb = "waited",    .object = " for the next refresh",
                               .state = "ready", .is_blameless = true};
const WaitType display_wait = {"display",        PATH_DISPLAY,
                               PLACE_ELSEWHERE,  .subject = "it",
                               .verb = "waited", .object = " for the display, once it was ready",
                               .state = "ready"};
const WaitType pacing_wait = {"pacing",
                              PATH_PACING,
                              PLACE_ELSEWHERE,
                              .subject =
                                  "nothing was slow, but its timer is out of step with the display: it",
                              .verb = "just missed a refresh, and waited",
                              .object = " for the next",
                              .state = "ready"};
const WaitType compositor_wait = {"compositor",        PATH_BLOCKED,     .culprit = name_of_compositor,
                                  .subject = "it",     .verb = "waited", .before_culprit = " for ",
                                  .state = "committed"};
const WaitType repaint_wait = {"repaint",
                               PATH_DISPLAY,
                               PLACE_ELSEWHERE,
                               .subject = "it",
                               .verb = "waited",
                               .object = " for the compositor's next repaint",
                               .state = "committed",
                               .is_blameless = true};
const WaitType commit_starved_wait = {"commit",
                                      PATH_STARVED,
                                      .culprit = name_of_cpu_holder,
                                      .subject = "the flip's kernel thread ",
                                      .verb = "waited",
                                      .object = " for a CPU",
                                      .before_culprit = " behind "};
const WaitType held_asleep_wait = {
    "sleep", PATH_UNKNOWN, .verb = "was kept asleep, perhaps by the freezer, for",
    .events_needed = "cgroup:cgroup_freeze|cgroup:cgroup_unfreeze", .question = "who froze it"};
const WaitType gpu_fence_wait = {"GPU fence",         PATH_GPU,         PLACE_ELSEWHERE,
                                 .subject = "it",     .verb = "waited", .object = " for the GPU to finish",
                                 .state = "in flight"};
const WaitType handed_over_wait = {"handed over", PATH_UNKNOWN, PLACE_ELSEWHERE,
                                   .verb = "had submitted the frame, which was then in flight for"};
const WaitType unreported_wait = {"unseen",        PATH_UNKNOWN,    PLACE_ELSEWHERE,
                                  .subject = "it", .verb = "spent", .object = " in an untraced state"};
