"""Where the engine is known to fail. Each limit tells whether some frames of a shape are beyond it.

Delete a limit once the engine has outgrown it. SHAPE_LIFT=mostly_stalls,overtaken lifts those two for one run.
"""
import os
from itertools import pairwise

LIFTED = os.environ.get("SHAPE_LIFT", "").split(",")


def share_of_stalls(frames):
    return sum(bool(frame.stall) for frame in frames) / len(frames)


def mostly_stalls(shape, frames):
    """With no spans, a stall and the frame that catches up after it pass for one, once many frames come so."""
    return not shape.spans and share_of_stalls(frames) > (1 / 3 if shape.lag else 1 / 2)


def overtaken(shape, frames):
    """A later stage's work goes to the wrong frame where the stage stays behind for long."""
    return shape.spans and (len(shape.work) > 3 or share_of_stalls(frames) > 0.3) and any(
        after.begin < before.submitted for before, after in pairwise(frames))


def unnumbered_workers(shape, frames):
    """A worker with a name of its own is only known as the frame's own thread if a good frame waited for it."""
    return shape.fork and not shape.numbered


LIMITS = (mostly_stalls, overtaken, unnumbered_workers)


def is_beyond(shape, frames):
    return any(limit(shape, frames) for limit in LIMITS if limit.__name__ not in LIFTED)
