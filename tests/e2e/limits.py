"""Where the engine is known to fail. Each limit tells whether some frames of a shape are beyond it.

Delete a limit once the engine has outgrown it. SHAPE_LIFT=irregular,audio lifts those two for one run.
"""
import os
from itertools import pairwise, takewhile
from statistics import median_low

from support import SECOND

LIFTED = os.environ.get("SHAPE_LIFT", "").split(",")


def irregular(shape, frames):
    """Frames are found only if most come evenly: two in three with spans, and nine in ten without."""
    intervals = [after.submitted - before.submitted for before, after in pairwise(frames)]
    usual = median_low(intervals)
    even = sum(0.8 < interval / usual < 1.25 for interval in intervals)
    return even < len(intervals) * (2 / 3 if shape.spans else 0.9)


def idle_and_slow(shape, frames):
    """Where half of the frames stall, one that follows a whole idle refresh is late only if it is slower still."""
    return 2 * sum(bool(frame.stall) for frame in frames) >= len(frames) - 2 and any(
        after.stall and after.begin - before.end > 0.95 * SECOND / shape.hertz for before, after in pairwise(frames))


def audio(shape, frames):
    """Another thread's span that recurs more evenly, and about as often, is taken for the frames'."""
    return shape.spans and "audio" in shape.decoys and shape.hertz > 70


def light_and_capped(shape, frames):
    """With no spans, light work at under 2 in 5 refreshes "may draw nothing", and is never late."""
    return not shape.spans and shape.refreshes > 2.5


def close_bursts(shape, frames):
    """With no spans, a frame that submits soon after the one before is joined to it."""
    return not shape.spans and len(shape.jobs) > 1 and any(
        after.submitted - before.submitted < SECOND / shape.hertz / 2 for before, after in pairwise(frames))


def overtaken(shape, frames):
    """A job goes to the frame that began last, unless it is in the span of the only other thread that has one."""
    is_pair = len(shape.work) == 2 and not shape.fork and not any(trouble.chain for trouble, _ in shape.routine)
    return shape.spans and any(after.begin < (before.handed_on if is_pair else before.submitted)
                               for before, after in pairwise(frames))


def unnumbered_workers(shape, frames):
    """Workers that take turns are the frame's own threads only if their names differ just in numbers."""
    return (shape.pool or shape.fork) and not shape.numbered


def woken_by_its_own(shape, frames):
    """A first stage that has waited for a later one outside its span seems to be in mid-frame when it next sleeps."""
    return len(shape.work) > 1 and (shape.relay and not shape.spans
                                    or shape.lag and any(frame.stall and frame.step.pause for frame in frames))


def two_workers(shape, frames):
    """With no spans, the sleep before a frame that either of two workers may get seems to be in mid-frame."""
    return shape.pool == 2 and not shape.spans


def long_pipeline(shape, frames):
    """With no spans, the first stage is not the frame's own where the stages take over a refresh in all."""
    return not shape.spans and len(shape.work) > 2 and sum(shape.work) > SECOND / shape.hertz


def routine_mutex(shape, frames):
    """The holder of a mutex that every frame waits for is taken for one of the frame's own threads."""
    return any("mutex" in takewhile(("futex", "mutex").__contains__, trouble.chain) for trouble, _ in shape.routine)


LIMITS = (irregular, idle_and_slow, audio, light_and_capped, close_bursts, overtaken, unnumbered_workers,
          woken_by_its_own, two_workers, long_pipeline, routine_mutex)


def is_beyond(shape, frames):
    return any(limit(shape, frames) for limit in LIMITS if limit.__name__ not in LIFTED)
