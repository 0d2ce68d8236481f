"""Writes Intel OA recordings and nvgpu profiler dumps."""
import random
import struct

from support import SECOND

TICK_RATE, TICK = 12_500_000, 80  # so that a tick is a whole number of nanoseconds
CLOCKS_PER_TICK, EUS = 100, 24
FIRST_TICK = (5 << 32) - 400_000  # the reports' 32 bits wrap early on
ORIGIN = 100 * SECOND
ACTIVE_PERCENT = {None: 0, 32: 70, 64: 40, 96: 15}


def oa_schedule(seed, count=60):
    """(context or None for idle, ticks from the start) at every switch."""
    dice, now, context, switches = random.Random(seed), 0, None, []
    for _ in range(count):
        context = dice.choice([other for other in ACTIVE_PERCENT if other != context])
        switches.append((context, now))
        now += dice.randint(5_000, 60_000)
    return switches + [(None, now)]


def oa_jobs(switches):
    return [{"ctx": str(context), "begin_ns": ORIGIN + begin * TICK, "end_ns": ORIGIN + end * TICK}
            for (context, begin), (_, end) in zip(switches, switches[1:]) if context]


def oa_report(layout, flags, ticks, context, clocks, counters):
    report = bytearray(576 if layout == "pec" else 256)
    if layout == "pec":
        struct.pack_into("<QQQQ", report, 0, flags, ticks, context, clocks)
        for index, value in zip((32, 24, 20), counters):
            struct.pack_into("<Q", report, 32 + 8 * index, value)
    elif layout == "haswell":
        struct.pack_into("<II", report, 0, 0, ticks % (1 << 32))
        for offset, value in zip((12 + 4 * 41, 12, 16, 232), (*counters, clocks)):
            struct.pack_into("<I", report, offset, value % (1 << 32))
    else:
        struct.pack_into("<IIII", report, 0, flags, ticks % (1 << 32), context, clocks % (1 << 32))
        for index, value in zip((0, 7, 11 if layout == "gen12" else 8), counters):
            struct.pack_into("<I", report, 16 + 4 * index, value % (1 << 32))
            report[160 + index] = value >> 32 & 0xff if layout != "hpg" or index else 0
    return bytes(report)


def oa(switches, device=0x9a49, oa_format=10, layout="gen12", xe=False, metric_set="RenderBasic", valid_bit=16, loss=None):
    """`loss` is (record type, the switch that it precedes)."""
    record = lambda kind, payload=b"": struct.pack("<IHH", kind, 0, 8 + len(payload)) + payload
    own = lambda index, payload: record((4 if xe else 1 << 16) + index, payload)
    correlation = lambda ticks: own(3, struct.pack("<QQ", ORIGIN + ticks * TICK, (FIRST_TICK + ticks) % (1 << 36)))
    speed = 2 if layout == "hpg" else 1
    out = [own(0, struct.pack("<II", 1, 0)),
           own(1, struct.pack("<Q7I256s40sI", TICK_RATE * speed, device, 1, 300_000_000, 1_250_000_000, 0, 0, oa_format, metric_set.encode(), b"", 0)),
           own(2, struct.pack("<8H", 0, 1, 3, 8, 1, 1, 2, 1) + bytes([1, 7, 255, 255, 255, 0, 0, 0])), correlation(-1000)]
    counters, before, running = [(1 << 32) - 10**7, (1 << 40) - 10**8, 0], 0, None
    for number, (context, switch) in enumerate(switches):
        for now in [*range(before + 16384, switch, 16384), switch]:
            clocks = (now - before) * CLOCKS_PER_TICK
            for index, share in enumerate((100 * bool(running), ACTIVE_PERCENT[running] * EUS, 10 * EUS * bool(running))):
                counters[index] += clocks * share // 100
            before, running = now, context if now == switch else running
            named = running and (now == switch or layout not in ("hpg", "pec"))
            flags = (1 << 22 if now == switch else 1 << 19) | bool(named) << valid_bit
            if loss and loss[1] == number and now == switch:
                out.append(record(loss[0]))
            out.append(record(1, oa_report(layout, flags, (FIRST_TICK + now) * speed, running if named else 0xffffffff,
                                           (1 << 32) - 10**6 + now * CLOCKS_PER_TICK, counters)))
        out += [correlation(switch + 10)] * (number % 25 == 24)
    return b"".join(out + [correlation(switches[-1][1] + 1000)])


CHECKPOINTS = ("ioctl_entry", "entry", "job_tracking", "append", "end", "ioctl_exit")
UNREACHED = 18446743261363872704


def profile_rows(seed, count=400):
    """Cumulative rows, of which every fiftieth fails after its first checkpoint."""
    dice, rows = random.Random(seed), []
    for number in range(1, count + 1):
        row = [96]
        for usual in (40, 200, 35, 50, 80):
            row.append(row[-1] + 32 * int(usual * dice.lognormvariate(0, 0.3)))
        rows.append(row if number % 50 else [96] + [UNREACHED] * 5)
    return rows


def swprofile(rows, size=16384):
    rows = [CHECKPOINTS, [0] * 6, *rows] + [[0] * 6] * (size - 1 - len(rows))
    return f"max samples: {size}, sample len: 6\n" + "".join("".join(f" {value:>15}" for value in row) + "\n" for row in rows)
