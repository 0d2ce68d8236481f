/*
 * The numbers by which frames, paths and outliers are judged. tests/unit/test_thresholds_*.c try a case on
 * either side of each, and scripts/mutate-thresholds shows that they do. Limits on time and memory stand
 * beside their code.
 */
#ifndef GPUGANTT_ANALYSIS_THRESHOLDS_H
#define GPUGANTT_ANALYSIS_THRESHOLDS_H

#include "gpugantt/base/nanos.h"

/* Waits */

/* A fence's interrupt wakes its waiter within this, so a sleep that ends so soon after a job was for it. */
#define WAKE_LATENCY (200 * MICROSECOND)

/* A CPU leaves its deepest idle state within this. One that idles for longer was not offered the thread. */
#define LONGEST_IDLE_EXIT (2 * MILLISECOND)

/* Baselines and blame */

/* The fewest peers whose median one odd peer cannot move far. A job counts among its own. */
#define LEAST_PEERS 3
/* Over this much of the usual time is slow. Healthy runs of one piece of work differ by less. */
#define SLOW_PERCENT 120
/* A cause that grew by less than this explains no late frame, and the largest part is named instead. */
#define LEAST_GROWTH (500 * MICROSECOND)
/* A span or a CPU's holder is named for blamed time only where it has this much of it. */
#define MAIN_PART_PERCENT 50
/* A clock is low under this much of the usual one, or of the fastest that the trace shows. */
#define LOW_CLOCK_PERCENT 75
/* A little core needs up to this much of a big one's cycles for the same work. */
#define LITTLE_CORE_PERCENT 200
/* A CPU is busy while it idles for under this much of the time. */
#define BUSY_CPU_IDLE_PERCENT 5

/* CPU samples */

/* With fewer, one sample is over a fifth of them all. */
#define LEAST_SAMPLES 5
/* A function's share has grown where it exceeds the usual one by so many standard errors, */
#define LEAST_STANDARD_ERRORS 3
/* and by this much of all the samples. Less explains no slow frame. */
#define LEAST_SHARE_GROWTH_PERCENT 10
/* A function that has this much of its caller's growth is named in its place. */
#define NEARLY_BEST_PERCENT 80

/* Outliers among jobs and spans. One must pass all three. */

/* Interquartile ranges above the upper quartile: Tukey's outer fence. */
#define OUTER_FENCE 3
/* Of the median. Work that hardly varies has a fence that noise crosses. */
#define OUTLIER_PERCENT 150
/* Above the median. Less than this makes no frame late. */
#define LEAST_EXCESS (500 * MICROSECOND)
/* A sixth of a frame at 60 Hz. A stall, or an outlier's excess, is worth a mention from this and from its
 * usual time. */
#define NOTABLE_EXCESS (2500 * MICROSECOND)
/* An abnormal job is blamed ahead of a longer, ordinary one if it explains this much of the extra wait. */
#define ABNORMAL_PART_PERCENT 25
/* A job hangs once it has been first in its queue for this long, the shortest of the drivers' timeouts, */
#define LEAST_HANG (500 * MILLISECOND)
/* and for this many times its context's longest pass. */
#define HANG_FACTOR 10

/* A context's passes. Durations are counted in steps of a quarter octave. */

/* Two clusters are apart where the steps between them hold under one in this many of the smaller peak. */
#define VALLEY_DEPTH 8
/* A cluster whose middle eight tenths span more steps is many passes with no valleys between them. */
#define WIDE_STEPS 8
/* A cluster with this share of the jobs is ordinary whenever they come. */
#define ORDINARY_PERCENT 20
/* A job's place in the rhythm names its pass where that pass fills the place so often. */
#define RELIABLE_PERCENT 90
/* Two jobs are in neighbouring frames if they are this close, as at 24 fps; */
#define FRAME_US 45000
/* or this close with a pause between them, as at 8 fps; */
#define PAUSED_FRAME_US 125000
/* or this close and most of the work, as in a program that the GPU holds to 4 fps. */
#define BUSY_FRAME_US 250000
/* A pause is this many usual gaps, rounded up to a power of two, with nothing in flight. */
#define PAUSE_FACTOR 4
/* Bursts of no more jobs than this are frames at any rate. */
#define SHORT_BURST 25

/* Compute */

/* A job that is first in its stream begins within this: 2 us on an H100, and up to 21 us on an MI300. */
#define LONGEST_DISPATCH (25 * MICROSECOND)
/* Without steps, a kernel's like are only known by their neighbours, so so many are needed. */
#define LEAST_LOOKALIKES 8
/* A last step with no jobs is the profiler's stop if it has under this much of the length of the one before.
 */
#define STUB_STEP_PERCENT 10
/* A rank holds up the others if they wait this much as long for it as for any other. */
#define STRAGGLER_PERCENT 200

/* Displays */

/* Shorter periods than this, 667 Hz, are no display's and no frame's. */
#define SHORTEST_REFRESH (1500 * MICROSECOND)
/* A lane that ticks more slowly than 20 Hz is no display's clock. */
#define LONGEST_REFRESH (50 * MILLISECOND)
/* Assumed where the trace shows no display: 60 Hz, */
#define USUAL_REFRESH (SECOND / 60)
/* and at the slowest 50 Hz. */
#define SLOWEST_USUAL_REFRESH (20 * MILLISECOND)
/* An interval keeps step if it is within this much of a period of a whole number of periods, */
#define STEP_TOLERANCE_PERCENT 12
/* up to this many. Longer ones fit some multiple by chance. */
#define MOST_PERIODS 4
/* Times are locked to a display from this much of the mean resultant length of their phases. */
#define LOCKED_PERCENT 70
/* Two periods within this much are one rate. The usual rates lie 4% apart or more, as 72 and 75 Hz do. */
#define SAME_RATE_PERCENT 3
/* A display is in a mode once so many refreshes have one rate. */
#define SHORTEST_MODE 8
/* A panel switches among this many modes. With more rates, it has a variable refresh rate. */
#define MOST_RATES 4
/* With a variable refresh rate, a frame's target is the median interval of so many on either side. */
#define NEIGHBOURS 8
/* By how much, from 0 to 175, one fit to a display must beat another to be more than noise. */
#define CLEARLY_BETTER_FIT 15

/* What recurs as frames do */

/* Fewer marks, or end-of-frame flags, show no rate. */
#define LEAST_FRAMES 5
/* Under 4 fps, nothing looks like motion. */
#define LONGEST_FRAME (250 * MILLISECOND)
/* An interval is regular from this much of the median, */
#define SHORTEST_REGULAR_PERCENT 70
/* to this much, short of a missed refresh. */
#define LONGEST_REGULAR_PERCENT 140
/* Frames have this many regular intervals. Events at random times have a quarter. */
#define REGULAR_PERCENT 55
/* What recurs in under this much of a refresh is more likely a part of each frame. */
#define OUTRUNS_DISPLAY_PERCENT 75
/* With neither jobs nor a display, a marker must recur as a display might: from 250 Hz */
#define SHORTEST_UNCLOCKED_FRAME (4 * MILLISECOND)
/* down to 14 Hz. */
#define LONGEST_UNCLOCKED_FRAME (70 * MILLISECOND)
/* Two kinds of mark are of the same frames if one count is this much of the other. */
#define ALIKE_PERCENT 85
/* A render thread begins its span within this, plus the first span's length, after the first ends. */
#define RENDER_THREAD_LAG (4 * MILLISECOND)

/* A frame's number rises by up to this. Android's tokens, which all processes share, rise by tens. */
#define LARGEST_FRAME_NUMBER_STEP 1000

/* A later stage of a pipeline makes up for a delay within so many frames. */
#define DEEPEST_BACKLOG 8
/* A process decodes or encodes once more than this of its jobs are on a video engine: one for each picture.
 */
#define VIDEO_PERCENT 10

/* The rhythm of submissions, by its share of regular intervals */

/* Bursts need more of them than single jobs, since several frames together can fall in a rough rhythm. */
#define REGULAR_BURSTS_PERCENT 75
/* So many end the search, and let a rhythm outrun the display. */
#define PLAINLY_REGULAR_PERCENT 85
/* A coarser rhythm replaces a finer one only with so many more, */
#define MORE_REGULAR_PERCENT 5
/* and a period of this much of the finer one's. Else it only joins the frames that catch up after a stall. */
#define COARSER_PERCENT 120
/* So many frames may follow a late one at once: the depth of a swap chain. */
#define MOST_PERIODS_OWED 3

/* Late frames */

/* An interval over this much of the target is nearer to two refreshes than to one. */
#define LONG_INTERVAL_PERCENT 150
/* A film's frame is held for the refresh before or after its time, so up to this much of one is no delay. */
#define CADENCE_SLACK_PERCENT 75
/* A series is capped where this share of its frames idle alike, and fewer come with every refresh. */
#define CAPPED_PERCENT 25
/* A delay reaches a flip across so many periods of sleep: one in the client, and one in the compositor. */
#define MOST_IDLE_PERIODS 2
/* A frame that is not late follows a pause after this much of the series' usual interval. */
#define PAUSE_PERCENT 250
/* A reported frame that begins within this of when it was due has not begun late. */
#define LEAST_DELAY (2 * MILLISECOND)
/* Whoever passes on a vsync or a touch is at work for under this much of a target. Longer is a delay. */
#define RELAY_PERCENT 50
/* GPU time of this much of the target leaves a frame no room, so its thread must have waited for its jobs. */
#define GPU_FULL_PERCENT 85
/* Unseen time that is within this much of a target of the usual has no room for a pause. */
#define UNSEEN_SLACK_PERCENT 12
/* A steady series that submits nothing for longer than this has more likely paused than stalled. */
#define LONGEST_UNSEEN_STALL (100 * MILLISECOND)
/* A steady series has no more long intervals than this, */
#define MOST_LONG_PERCENT 12
/* and at least so many of those for each that must be a pause. */
#define STALLS_PER_PAUSE 12

/* A series' verdict */

/* Bursts of jobs that recur at over this much of a refresh may draw nothing, */
#define SLOW_SERIES_PERCENT 250
/* unless they are busy for this much of their period. */
#define BUSY_SERIES_PERCENT 50
/* From this much of its target rate a series runs at full rate; clocks and jitter cost the rest. */
#define FULL_RATE_PERCENT 98
/* Under this much it does not keep up. */
#define KEEPING_UP_PERCENT 90
/* With this share of its frames late it does not "mostly keep up", */
#define OFTEN_LATE_PERCENT 33
/* and with this share it is behind, whatever time it has to spare. */
#define MOSTLY_LATE_PERCENT 50
/* A series under its rate with less than this of its time to spare is behind, and not idle. */
#define SPARE_PERCENT 25
/* With no target, a series is bound by a part of its frames that fills this much of its time. */
#define BOUND_PERCENT 90

#endif
