"""Writes Perfetto packets, and a list of ftrace events in either of the generic forms."""
import struct
import subprocess
import zlib
from collections import defaultdict

from formats import FORMATS
from writer import LOST, fields_of

BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4
CLEARS, NEEDS = 1, 2
MONOTONIC, BOOTTIME = 3, 6
SYNC_MARKER = bytes.fromhex("82477a76b28d42ba81dc33326d57a079")
TEXT_KINDS = ("str", "comm", "rest")


def varint(value, width=1):
    value, out = value % (1 << 64), bytearray()
    while value >> 7 or len(out) + 1 < width:
        out.append(value & 127 | 128)
        value >>= 7
    return bytes(out + bytes([value]))


def field(number, value):
    if value is None:
        return b""
    if isinstance(value, list):
        return b"".join(field(number, each) for each in value)
    if isinstance(value, float):
        return varint(number << 3 | 1) + struct.pack("<d", value)
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    value = message(value) if isinstance(value, dict) else value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(value)) + value


def message(fields):
    """Field number -> a number, text, bytes, another such dictionary, or a list of those."""
    return b"".join(field(number, value) for number, value in fields.items())


def packet(fields, time=None, sequence=1):
    return field(1, {8: time, 10: sequence, **fields})


def packed(packets, how):
    if how == "zlib":
        return field(1, {50: zlib.compress(packets)})
    return field(1, {133: subprocess.run(["zstd", "-q"], input=packets, capture_output=True, check=True).stdout})


def snapshot(readings, sequence=1, **more):
    """Clock id -> its reading, or (reading, unit) for an incremental one."""
    clocks = [{1: clock, 2: at[0], 3: 1, 4: at[1]} if isinstance(at, tuple) else {1: clock, 2: at}
              for clock, at in readings.items()]
    return packet({6: {1: clocks}, **more.get("fields", {})}, sequence=sequence)


def thread_track(uuid, pid, tid, name):
    return packet({60: {1: uuid, 4: {1: pid, 2: tid, 5: name}}})


def track_event(time, kind, track, name=None):
    return packet({11: {9: kind, 11: track, 23: name}}, time)


def stage(time, duration, name, pid, submission=None, queue="GPU Queue 0"):
    """Each defines its names afresh."""
    names = {24: [{1: 1, 2: queue}, {1: 2, 2: name}]}
    return packet({12: names, 79: pid, 53: {1: 1, 2: duration, 5: pid, 10: submission, 13: 1, 14: 2}}, time, pid)


def surface_frame(token, pid, layer, expected, actual, jank=1, shown_by=None):
    """The times are (begin, end). A frame whose prediction has expired has no expected ones."""
    out = b""
    for number, times in ((3, expected), (4, actual)):
        cookie = 2 * token + number
        verdict = {6: 1 if jank == 1 else 2, 7: int(jank == 1), 9: jank} if number == 4 else {}
        if times:
            out += packet({76: {number: {1: cookie, 2: token, 3: shown_by, 4: pid, 5: layer, **verdict}}}, times[0])
            out += packet({76: {5: {1: cookie}}}, times[1])
    return out


def generic_payload(event, number):
    """In the dense form where it has a number, else in the named one."""
    if event.name == "print":
        return {3: {2: event.values["buf"] + "\n"}}
    fields = [(kind, name, event.values[name]) for kind, name in fields_of(event.name)]
    if number:
        return {number: {place + 1: value for place, (_, _, value) in enumerate(fields)}}
    named = [{1: name, 3 if kind in TEXT_KINDS else 4 if kind[0] == "s" else 5: value} for kind, name, value in fields]
    return {327: {1: event.name.split("/")[0], 2: named}}


def descriptor(name, number):
    fields = [{1: label, 3: place + 1, 5: 9 if kind in TEXT_KINDS else 3 if kind[0] == "s" else 4}
              for place, (kind, label) in enumerate(fields_of(name))]
    return {1: number, 2: {1: name.split("/")[0], 2: fields}, 3: FORMATS[name][0]}


def bundles(trace, dense=False, size=16):
    """A packet for each bundle. The CPUs are drained in turn, so the file is not in order of time."""
    names = sorted({event.name for event in trace.events} - {LOST, "print"})
    numbers = {name: 65536 + place for place, name in enumerate(names) if dense}
    runs = defaultdict(lambda: [(False, [])])
    for event in trace.events:
        run = runs[event.task.cpu]
        if event.name == LOST or len(run[-1][1]) == size:
            run.append((event.name == LOST, []))
        if event.name != LOST:
            run[-1][1].append(event)
    order = sorted((turn, cpu) for cpu, run in runs.items() for turn in range(len(run)))
    return [packet({1: {1: cpu, 3: runs[cpu][turn][0] or None, 10: 0,
                        2: [{1: event.time, 2: event.task.pid, **generic_payload(event, numbers.get(event.name))}
                            for event in runs[cpu][turn][1]],
                        11: [descriptor(name, numbers[name])
                             for name in sorted({event.name for event in runs[cpu][turn][1]} & numbers.keys())]}})
            for turn, cpu in order]


def process_tree(trace):
    tasks = sorted({event.task[:2] for event in trace.events if event.task.pid})
    return packet({2: {2: [{1: pid, 2: comm, 3: pid} for pid, comm in tasks]}})


def pftrace(trace, **options):
    return b"".join(bundles(trace, **options)) + process_tree(trace)
