#!/usr/bin/env python3
"""faults.py NAME.faults.csv < FRAMES.csv: fails unless each planted fault made a frame late, and nothing else did."""
import csv
import sys

NEAR = 40_000_000  # the frame after a fault may be late for it too

faults = list(csv.DictReader(open(sys.argv[1])))
late = [frame for frame in csv.DictReader(sys.stdin) if frame["late"] == "1" and frame["end_ns"]]


def overlaps(frame, fault, margin=0):
    return (int(frame["begin_ns"]) < int(fault["end_ns"]) + margin
            and int(frame["end_ns"]) > int(fault["start_ns"]) - margin)


missed = [fault for fault in faults if not any(overlaps(frame, fault) for frame in late)]
alarms = [frame for frame in late if not any(overlaps(frame, fault, NEAR) for fault in faults)]
sys.exit(f"missed {missed}, false alarms {alarms}" if missed or alarms else 0)
