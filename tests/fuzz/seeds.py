"""seeds.py DIRECTORY: writes a small starting corpus for each fuzz target."""
import gzip
import io
import json
import struct
import sys
import tempfile
import zipfile
import zlib
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
import perf_stacks_writer as stacks
import perf_writer as perf
import perfetto_writer as pb
import profiler_writer
import recordings
import samples
from support import sample_text, trace_cmd, MS, TRACES
from writer import IDLE, Trace


def shortened(trace):
    trace.unsorted = trace.events[:30]
    trace.lose(trace.unsorted[15].time, trace.unsorted[16].task.cpu, 5)
    return trace


traces = [shortened(make()[0]) for make in (*samples.SAMPLES.values(), lambda: samples.android(1, 8))]
forms = ({}, {"version": 7}, {"big_endian": True, "long_size": 4, "buffer": "gpu"}, {"version": 7, "compression": "zlib"},
         {"version": 7, "compression": "zstd"}, {"options": [(1, b"0x10\0"), (2, b"CPU: 0\noverrun: 3\n\0"), (14, bytes([3, 0, 0, 0, 1]) + bytes(11))]},
         {"options": [(5, b"Linux host 6.1 arm\0"), (12, struct.pack("<QIII8q", 1, 1, 1, 2, 0, 10**12, 5, -5, 3, 3, 1, 1))]})
text = traces[0].text().encode()
archive = io.BytesIO()
with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as members:
    members.writestr("trace.txt", text)
gpu_lines = lambda report: b"".join([line for line in report.splitlines(True) if b" sched_switch" not in line][:40])
schedule = recordings.oa_schedule(1, 5)
perf_forms = ({}, {"pipe": True, "round_events": 7}, {"packed": perf.COMPRESSED}, {"pipe": True, "packed": perf.COMPRESSED_PADDED},
              {"big_endian": True, "long_size": 4}, {"fields": perf.USUAL | perf.READ | perf.CALLCHAIN | perf.STACK}, {"fields": perf.ID | perf.TIME | perf.RAW})


def perf_seed(trace, form):
    """With one of each record that is read: a fork, an index of ids, a map of threads, a total of losses and a payload."""
    file, task = perf.Perf(trace, **form), samples.CLIENTS[0]
    others = [file.fork(samples.START, task._replace(pid=77), task.pid), file.record(69, file.pack("5q", 1, 500, 0, 1 if file.pipe else -1, -1)),
              file.record(73, file.pack("QQ", 1, task.pid) + bytes(16)), file.record(13, file.pack("Q", 7) + file.trailer(0, task))]
    others += [] if file.packed else [file.record(perf.AUXTRACE, file.pack("Q", 8)) + bytes(8)]
    return file.write(file.task_names() + others + [record for run in file.rounds() for record in run])


def perfetto_seeds():
    """The samples' starts are cut short, which is a case too. The last seed has what they lack."""
    for index, trace in enumerate(traces):
        plain = pb.pftrace(trace, dense=index % 2)
        yield pb.packed(plain, ("zlib", "zstd")[index % 2]) if index % 5 == 4 else plain
    for name in ("kgsl", "mesa-msm", "mesa-intel", "mesa-panvk"):
        yield gzip.decompress((TRACES / f"simulated/{name}.pftrace.gz").read_bytes())[:6000]
    numbers = lambda *values: b"".join(map(pb.varint, values))
    compact = {5: ["app", "idle"], 1: numbers(1000, 9000, 9000), 2: numbers(0, 1, 256), 3: numbers(5, 0, 5), 4: numbers(120, 120, 120),
               6: numbers(0, 1, 0), 7: numbers(15000), 8: numbers(5), 9: numbers(0), 10: numbers(120), 11: numbers(0), 12: numbers(8)}
    markers = [{1: 2000 + at, 2: 5, 3: {2: text}} for at, text in enumerate(
        ("B|5|DrawFrames 1", "B|5|queueBuffer", "B|5|Trace GPU completion fence 1", "E|5", "B|5|waiting for GPU completion 1", "E|5"))]
    yield (pb.packet({1: {1: 0, 2: markers, 4: compact, 5: 2, 6: 10, 7: 20}}) + pb.packet({34: {1: 2, 2: {1: 0, 3: 4}}}) +
           b"".join(pb.surface_frame(token, 5, "TX - a#1", (token * 2000, token * 2000 + 900), (token * 2000, token * 2000 + 999), 64)
                    for token in range(1, 8)) +
           pb.packet({52: {1: {1: {1: 1, 2: "busy", 7: 37}}, 2: {1: 1, 3: 0.5}}}, 3000) + pb.packet({71: {2: 5, 3: 99}}, 9000) +
           pb.packet({60: {1: 5, 2: "bytes", 8: {4: 3, 5: 1}}}) + pb.packet({11: {9: pb.COUNTER, 11: 5, 30: 2}}, 8000) +
           pb.packet({11: {23: "old", 6: {2: ord("X"), 3: 1}}}, 7000) + pb.field(1, {36: pb.SYNC_MARKER}))


def short_training(first):
    training = profiler_writer.Training(steps=1)
    training.gpu = training.gpu[first:][:22]
    training.host = [event for event in training.host if event.end > training.gpu[0].begin][:8]
    return training


def json_seeds():
    yield from (short_training(first).pytorch().encode() for first in (0, 60, -22))
    events = [{"ph": phase, "name": "PipelineReporter" if phase == "b" else "aé\n", "pid": 1, "tid": time % 2, "ts": time * 1.5e-1, "dur": 3,
               "id": 1, "args": {"frame_reporter": {"state": "STATE_DROPPED"}, "name": "x", "value": 2.5, "list": [[], None, True]}}
              for time, phase in enumerate("MBXXEbneSFCCisfBXXE" * 2)]
    yield json.dumps(events).encode()
    yield json.dumps({"traceEvents": events[:6], "systemTraceEvents": text.decode()}).encode()


def nsight_seeds():
    with tempfile.TemporaryDirectory() as folder:
        for first in (0, 60, -22):
            yield profiler_writer.write_nsight(Path(folder) / str(first), short_training(first)).read_bytes()


def profile(**form):
    """CPU samples, and a switch with its call chain. The program is gone by the time that they are read."""
    task, trace, stack = samples.CLIENTS[0], Trace(), ("main", "_ZN4game4drawEv", "do_syscall_64", "schedule", "__schedule")
    for time, old, new in ((0, IDLE, task), (9 * MS, task, IDLE)):
        trace.add(samples.START + time, old, "sched_switch/whole", prev_comm=old.comm, prev_pid=old.pid, prev_state=1, next_comm=new.comm, next_pid=new.pid)
    with tempfile.TemporaryDirectory() as folder:
        program = stacks.Program(Path(folder) / "game.so", stack[:2])
    taken = [stacks.Sample(samples.START + depth * MS, task, stack[:depth]) for depth in range(1, 6)]
    return stacks.Profile(program, taken, trace, {samples.START + 9 * MS: stack}, path="/opt/game.so", **form)


corpora = {
    "perfetto": perfetto_seeds(),
    "perf": [perf_seed(trace, perf_forms[index % len(perf_forms)]) for index, trace in enumerate(traces)],
    "container": [trace.dat(page_size=512, **forms[index % len(forms)]) for index, trace in enumerate(traces * 2)],
    "text": [trace.text().encode() for trace in traces] +
            [gpu_lines(sample_text(name)) for name in ("gator", "nvdla", "drm", "android-perf", "android.latency")] +
            [gpu_lines(trace_cmd("report", option, TRACES / "drm-overrun.dat")) for option in ("-R", "-l")] +
            [traces[1].text(prefix=prefix).encode() for prefix in (
                "> 12:  {comm}-{pid} [{cpu}] d.h1 {time}: ", "{comm} 1/{pid} {time}: gpu:", "<6>[{time}][ T{pid}] ", "6,1,{micros},-;",
                "Dec 25 10:00:00 host kernel: [ 1.0] {comm}-{pid} {cpu}d... {micros}us : ")] +
            [gzip.compress(text), gzip.compress(text + (b"#" * 999 + b"\n") * 300 + text), archive.getvalue(), b"TRACE:\n" + zlib.compress(text), text[:999].decode().encode("utf-16"),
             b'<html>\n<script class="trace-data">\n' + text[:999] + b'</script>\nvar linuxPerfData = "\\\n a-1 [0] 1.0: 0: x (duration=1.5)\\n";\n',
             b" 9.1 |   1)  ping-19  |  ...1 |   |  /* sys_brk(brk: 0) */\na-1 [0] 1.0: 0: G|1|t|n|5\na-1 [0] 1.1: 0: x (begin_ctx=1)\n"],
    "print": [b'"%s %-5d|%#x %llu%% %c %ps\\n", __get_str(d), REC->a, (u8)REC->c[1], REC->b / 3 >> 2, REC->a < 0 ? \'y\' : \'n\', (void *)REC->b',
              b'"%s%s", REC->a & (8 - 1) ? __print_flags(REC->a & ~8, "|", { 1, "S" }, { (1UL << 1), "D" }, { X, 0 }) : "R", REC->c',
              b'"%s %hd %s", __print_symbolic(REC->b, { -1, "a" "b" }), !REC->a || REC->b % 7 == 2, REC->fmt'],
    "filter": [b"Render|camera", b"type~^3D$ comm!~Xorg", b'pid=123 prio<2 exec>2ms total>p99.9 "a b"', b"begin>=1.5s flags=partial",
               b"p99(total)<16ms type=3D", b"mean(idle) >= 1us", b"waits_on~20: (a+)+$",
               b"(type=3D or exec>2ms) not (pid=1 or not comm~X)"],
    "recording": [recordings.oa(schedule, loss=(3, 2)), recordings.oa(schedule, 0x56a0, 12, "hpg"), recordings.oa(schedule, 0x6420, 11, "pec", True),
                  recordings.oa(schedule, 0x0412, 5, "haswell"), recordings.swprofile(recordings.profile_rows(1, 8), 12).encode()],
    "json": json_seeds(),
    "scanner": json_seeds(),
    "nsight": nsight_seeds(),
}
corpora["perf"] += [profile(**form).write() for form in ({}, {"packed": perf.COMPRESSED}, {"pipe": True, "big_endian": True})]
corpora["text"] += [profile().text().encode()]
corpora["perfetto"] = [*corpora["perfetto"], profile().perfetto(), profile().perfetto(names=False, timebase={4: 4})]
for target, seeds in corpora.items():
    directory = Path(sys.argv[1]) / target
    directory.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (directory / f"seed-{number}").write_bytes(seed)
