#!/usr/bin/env python3
"""faults.py [--causes | --none-wrong] NAME.faults.csv < FRAMES.csv

Fails unless each planted fault made a frame late, and nothing else did.
  --causes      and such a frame names its cause and its culprit
  --none-wrong  and no such frame has another root cause than that or unknown
"""
import csv
import sys

NEAR = 40_000_000  # the frame after a fault may be late for it too
CAUSES = {"inversion": "runnable", "frozen": "stopped", "softirq": "irq", "reclaim": "memory", "page-fault": "memory"}
# The key has a disk's name, which only some recordings have, and the process that filled a cgroup.
UNNAMED = ("io", "page-fault", "reclaim")

faults = list(csv.DictReader(open(sys.argv[-1])))
late = [frame for frame in csv.DictReader(sys.stdin) if frame["late"] == "1" and frame["end_ns"]]


def overlaps(frame, fault, margin=0):
    return (
        int(frame["begin_ns"]) < int(fault["end_ns"]) + margin
        and int(frame["end_ns"]) > int(fault["start_ns"]) - margin
    )


def names(frame, fault):
    return frame["root_cause"] == CAUSES.get(fault["cause"], fault["cause"]) and (
        fault["cause"] in UNNAMED or fault["culprit"] in frame["root_culprit"]
    )


def is_wrong(frame, fault):
    """A path may end at the thread that was held up. A page fault does wait for storage."""
    return not (
        names(frame, fault)
        or frame["root_cause"] == "unknown"
        or (frame["root_cause"], frame["root_culprit"]) == ("blocked", fault["thread"])
        or (fault["cause"], frame["root_cause"]) == ("page-fault", "io")
    )


def is_found(fault):
    frames = [frame for frame in late if overlaps(frame, fault)]
    return any("--causes" not in sys.argv or names(frame, fault) for frame in frames) and not (
        "--none-wrong" in sys.argv and any(is_wrong(frame, fault) for frame in frames)
    )


missed = [fault for fault in faults if not is_found(fault)]
alarms = [frame for frame in late if not any(overlaps(frame, fault, NEAR) for fault in faults)]
sys.exit(f"missed {missed}, false alarms {alarms}" if missed or alarms or not faults else 0)
