"""Perfetto traces: samples against their tables, real captures against another decoder, and generated files."""
import gzip
import json
import random
import re
from collections import Counter

import perfetto_writer as pb
import samples
from perfetto_writer import BEGIN, CLEARS, COUNTER, END, NEEDS, packet
from samples import START, Job
from support import (
    MS,
    ROOT,
    SECOND,
    SHARED,
    TRACES,
    US,
    Case,
    answer,
    jobs,
    needs_shared,
    output,
    parse_csv,
    pick,
    run,
    texts,
    warnings,
    without,
)
from terminal import TerminalCase
from writer import Task, Trace

SIMULATED, CAPTURES = TRACES / "simulated", SHARED / "traces/perfetto"
MESA = SIMULATED / "mesa-msm.pftrace.gz"
GAME = samples.CLIENTS[0]


def rows(command, *arguments):
    return parse_csv(output(command, *arguments))


def frames(*arguments):
    return rows("frames", "--csv", *arguments)


def capture(name):
    return next(CAPTURES.glob(f"{name}.pftrace*"))


def assert_jobs(case, path, table, within=0):
    wanted = parse_csv(table.read_text())
    keys = [key for key in wanted[0] if key not in ("block", "ctx")]
    order = lambda row: (row["begin_ns"], row["pid"])
    for got, expected in zip(sorted(jobs(path), key=order), sorted(wanted, key=order), strict=True):
        for key in keys:
            case.assertAlmostEqual(got[key], expected[key], delta=within, msg=(key, expected))


class Samples(Case):
    def test_each_encoding_gives_the_jobs_of_the_trace_it_was_made_from(self):
        for name in ("drm.pftrace.gz", "drm-deflate.pftrace", "drm617-zstd.pftrace"):
            with self.subTest(name):
                assert_jobs(self, SIMULATED / name, ROOT / "tests/expected/drm.jobs.csv")
                self.assertEqual(warnings(SIMULATED / name), "")

    def test_tables(self):
        for name, within in (("kgsl", 30 * US), ("mesa-msm", 0), ("mesa-intel", 0)):
            with self.subTest(name):
                table = ROOT / f"tests/expected/perfetto-{name}.jobs.csv"
                assert_jobs(self, SIMULATED / f"{name}.pftrace.gz", table, within)

    def test_stages_lie_within_their_jobs_and_have_percentiles(self):
        for name, count in (("msm", 1140), ("intel", 720), ("panvk", 300)):
            path = SIMULATED / f"mesa-{name}.pftrace.gz"
            stages, by_id = rows("stages", path), {str(job["id"]): job for job in jobs(path)}
            self.assertEqual(len(stages), count)
            for stage in (stage for stage in stages if stage["job"]):
                job = by_id[stage["job"]]
                self.assertTrue(job["begin_ns"] <= stage["begin_ns"] <= stage["end_ns"] <= job["end_ns"], stage)
        binning = [row["duration_ns"] for row in rows("stages", MESA) if row["name"] == "Binning"]
        stats = rows("stats", "--of", "stages", "--csv", "--filter", "Binning", MESA)
        self.assertEqual(pick(stats, "n", "min_ns", "max_ns"), [(180, min(binning), max(binning))])

    def test_the_long_submission_explains_all_late_frames(self):
        late = [row for row in frames(MESA) if row["late"] == "1"]
        self.assertCountEqual(
            pick(late, "comm", "cause", "culprit"),
            [("vkcube", "gpu", "vkcube"), ("vkmark", "others", "vkcube"), ("weston", "others", "vkcube")]
        )

    def test_any_number_of_threads_and_a_pipe(self):
        path = SIMULATED / "drm-deflate.pftrace"
        for command in (["jobs"], ["threads", "--csv"]):
            wanted = output(*command, path, "--threads", 1)
            self.assertEqual(output(*command, "-", "--threads", 5, stdin=path.read_bytes()), wanted)


@needs_shared
class Captures(Case):
    def expectations(self):
        for path in sorted(CAPTURES.glob("*.expect.json")):
            expected = json.loads(path.read_text())
            yield CAPTURES / expected["file"], expected

    def unfinished_runs(self, path):
        """The other decoder leaves out each CPU's last run, which lasts until ftrace's last event."""
        events = [
            row
            for row in rows("events", path, "--from", answer("summary", path)["duration_ns"] / SECOND - 0.7)
            if row["cpu"] is not None
        ]
        last = {row["cpu"]: row for row in events if row["event"] == "sched_switch"}
        return Counter(
            {
                re.search(r"next_pid=(\d+)", row["fields"])[1]: events[-1]["time_ns"] - row["time_ns"]
                for row in last.values()
            }
        )

    def test_counts_running_times_and_frames(self):
        for path, expected in self.expectations():
            with self.subTest(path.name):
                counts = Counter(dict(pick(answer("summary", path)["event_counts"], "name", "count")))
                wanted = Counter()
                for name, count in expected.get("ftrace", {}).get("by_name", {}).items():
                    wanted[name if name in counts else name.removeprefix("kgsl_").replace("zero", "0")] += count
                wanted["gpu_mem_total"] += expected["packets"].get("gpu_mem_total_event", 0)
                self.assertEqual({name: counts[name] for name in wanted}, wanted)
                if expected.get("top_threads"):
                    running = dict(pick(rows("threads", "--csv", path), "tid", "running_ns"))
                    unfinished = self.unfinished_runs(path)
                    for thread in expected["top_threads"]:
                        tid = str(thread["tid"])
                        self.assertEqual(running[tid] - unfinished[tid], thread["running_ns"], thread)
                timeline = [
                    expected["frame_timeline"][kind] for kind in ("surface", "display") if "frame_timeline" in expected
                ]
                if timeline:
                    listed = frames(path)
                    self.assertEqual(
                        [
                            len(listed),
                            sum(row["duration_ns"] or 0 for row in listed),
                            sum(bool(row["reported"]) for row in listed),
                        ],
                        [sum(kind[key] for kind in timeline) for key in ("frames", "duration_ns", "janky")],
                    )

    def test_mali_jobs(self):
        assert_jobs(self, capture("pixel6a-mali"), CAPTURES / "pixel6a-mali.jobs.csv")

    def test_stages(self):
        for name in ("msm", "intel", "panvk"):
            wanted = parse_csv((CAPTURES / f"synthetic-mesa-{name}.stages.csv").read_text())
            self.assertEqual(
                sorted(
                    pick(rows("stages", capture(f"synthetic-mesa-{name}")), "begin_ns", "duration_ns", "name", "pid")
                ),
                sorted(pick(wanted, "begin_ns", "dur_ns", "stage", "pid")),
            )

    def test_counters(self):
        exported = json.loads(output("export", capture("adreno-counters")))["traceEvents"]
        values = [
            value
            for event in exported
            if event["ph"] == "C" and "Linear" in event["name"]
            for value in event["args"].values()
        ]
        self.assertEqual(max(values), 100)

    def test_touch_events_are_no_frames(self):
        verdicts = texts(answer("summary", capture("chrome-track-events"))["verdicts"])
        self.assertRegex(verdicts, r"^Browser runs at 6\d fps")


class Ftrace(Case):
    def test_every_driver_reads_both_generic_forms(self):
        for name, make in samples.SAMPLES.items():
            trace, _ = make()
            wanted = jobs("-", stdin=trace.dat())
            for dense in (False, True):
                with self.subTest(name, dense=dense):
                    self.assert_rows(jobs("-", stdin=pb.pftrace(trace, dense=dense)), wanted)

    def test_a_loss_flags_the_jobs_that_it_does_in_trace_dat(self):
        trace, truth = samples.drm_sched()
        trace.lose(truth[20]["end_ns"] - US, samples.INTERRUPT.cpu, 5)
        got = jobs(self.save(pb.pftrace(trace)))
        self.assertTrue(any("loss" in row["flags"] for row in got))
        self.assert_rows(got, jobs("-", stdin=trace.dat()))

    def test_another_clock_is_moved_by_the_first_offset_alone(self):
        bundle = lambda time, clock: packet({1: {1: 0, 2: {1: time, 2: 1, 3: {2: "hello\n"}}, **clock}})
        path = self.save(
            bundle(5000, {}) + bundle(6000, {5: 2, 6: 9000, 7: 8000}) + bundle(7000, {5: 2, 6: 9900, 7: 8000})
        )
        self.assertEqual(pick(rows("events", path), "time_ns"), [(4000,), (5000,), (6000,)])

    def test_each_vendors_marker_has_its_own_layout(self):
        layouts = {
            80: lambda kind: {1: 600, 2: "work", 3: int(kind == "B")},
            331: lambda kind: {1: 1 if kind == "B" else 2, 2: "work", 3: 600},
            333: lambda kind: {1: 600, 2: "work", 3: ord(kind)},
            348: lambda kind: {1: 600, 4: "work", 5: ord(kind)},
            349: lambda kind: {1: 600, 4: "work", 5: ord(kind)},
            350: lambda kind: {1: "work", 2: 600, 3: ord(kind)},
            467: lambda kind: {1: "sensor", 2: ord(kind), 3: 600, 4: "work"},
            484: lambda kind: {1: 600, 2: "work", 4: ord(kind)},
            490: lambda kind: {1: 600, 4: "work", 5: ord(kind)},
        }
        for number, fields in layouts.items():
            events = [{1: START + lag, 2: 610, number: fields(kind)} for lag, kind in ((0, "B"), (2 * MS, "E"))]
            spans = rows("spans", self.save(packet({1: {1: 0, 2: events}})))
            self.assertEqual(pick(spans, "name", "tid", "duration_ns"), [("work", "610", 2 * MS)], number)


class Packets(Case):
    def test_work_that_the_kernel_describes_is_counted_once(self):
        trace, stages = Trace(), b""
        for number in range(10):
            at = START + number * 10 * MS
            samples.add_scheduler(trace, Job(number, GAME, number + 1, at, at + 100 * US, None, at + 5 * MS), "gfx")
            stages += pb.stage(at + 2 * MS, MS, "Render Pass", GAME.pid, number + 1)
            stages += pb.stage(at + MS, 3 * MS, "Command Buffer", GAME.pid, number + 1)
        path = self.save(pb.pftrace(trace) + stages)
        self.assert_rows(
            jobs(path),
            [{"block": "gfx", "exec_ns": 3 * MS, "enqueue_ns": START + number * 10 * MS} for number in range(10)],
        )
        self.assertEqual(
            pick(rows("stages", path), "job", "depth"), [(str(job), depth) for job in range(1, 11) for depth in "01"]
        )

    def spans_on_a_private_clock(self, count):
        """Spans of 3 ms every 10 ms from START, in microsecond steps, with their name interned once."""
        state = {13: CLEARS, 59: {58: 64, 11: {11: 9}}, 12: {2: {1: 1, 2: "work"}}}
        out = pb.thread_track(9, 10, 11, "main") + pb.snapshot({pb.MONOTONIC: 5 * SECOND, pb.BOOTTIME: START}, 3)
        out += pb.snapshot({pb.MONOTONIC: 5 * SECOND, 64: (777, US)}, 2, fields=state)
        return [out] + [
            packet({13: NEEDS, 11: {9: BEGIN, 10: 1}}, 7000 if number else 0, 2)
            + packet({13: NEEDS, 11: {9: END}}, 3000, 2)
            for number in range(count)
        ]

    def test_incremental_clocks_and_interned_names(self):
        path = self.save(b"".join(self.spans_on_a_private_clock(400)))
        wanted = [
            {"name": "work", "comm": "main", "begin_ns": START + number * 10 * MS, "duration_ns": 3 * MS}
            for number in range(400)
        ]
        self.assert_rows(rows("spans", path), wanted)
        output("cut", path, "--from", "2s", "--to", "2.1s", "-o", self.directory / "cut")
        kept = rows("spans", self.directory / "cut")[:5]
        self.assert_rows(kept, [row for row in wanted if row["begin_ns"] >= kept[0]["begin_ns"]][:5])
        self.assertLess((self.directory / "cut").stat().st_size, path.stat().st_size / 4)

    def test_packets_that_need_lost_state_are_not_guessed_at(self):
        parts = self.spans_on_a_private_clock(10)
        path = self.save(b"".join(parts[:5]) + packet({42: 1}, sequence=2) + b"".join(parts[7:]))
        self.assertEqual(len(rows("spans", path)), 4)
        self.assertRegex(warnings(path), "lost packets in 1 place.* 8 packets could not be read")

    def test_a_cut_keeps_the_total_of_a_counter_that_is_written_as_steps(self):
        steps = b"".join(packet({11: {9: COUNTER, 11: 5, 30: 2}}, START + number * 10 * MS) for number in range(300))
        path = self.save(packet({60: {1: 5, 2: "bytes", 8: {4: 3, 5: 1}}}) + steps)
        output("cut", path, "--from", "1s", "--to", "1.1s", "-o", self.directory / "cut")
        whole, cut = (pick(rows("events", source), "time_ns", "fields") for source in (path, self.directory / "cut"))
        self.assertIn("value=1800", whole[-1][1])
        self.assertGreater(cut[0][0], whole[0][0])
        self.assertLessEqual(set(cut), set(whole))

    def test_only_a_name_that_speaks_of_drawing_makes_frames(self):
        for name, count in (("RenderWidgetHost::ForwardTouchEvent", 0), ("compositor_tq", 0), ("eglSwapBuffers", 30)):
            events = b"".join(
                pb.track_event(START + number * 16 * MS + lag, kind, 9, name)
                for number in range(30)
                for lag, kind in ((0, BEGIN), (MS, END))
            )
            self.assertEqual(len(frames(self.save(pb.thread_track(9, 10, 10, "app") + events))), count, name)

    def test_the_timeline_gives_deadlines_and_jank_and_the_path_says_why(self):
        app, waiter, trace, timeline = Task(500, "app", 0), Task(501, "GPU completion", 1), Trace(), b""
        for number in range(30):
            at, token, gpu = START + number * 50 * MS, 100 + number, 30 * MS if number == 12 else 2 * MS
            for lag, task, text in (
                (US, app, f"B|500|DrawFrames {token}"),
                (MS, app, "B|500|queueBuffer"),
                (MS + US, app, f"B|500|Trace GPU completion fence {number}"),
                (MS + 2 * US, app, "E|500"),
                (MS + 3 * US, app, "E|500"),
                (MS + 4 * US, app, "E|500"),
                (MS + 9 * US, waiter, f"B|500|waiting for GPU completion {number}"),
                (MS + gpu, waiter, "E|500"),
            ):
                trace.add(at + lag, task, "print", buf=text)
            timeline += pb.surface_frame(
                token, 500, "TX - Main#3", (at, at + 16 * MS), (at, at + MS + gpu), 64 if number == 12 else 1
            )
        timeline += pb.surface_frame(
            200, 500, "TX - Main#3", None, (START + 2 * SECOND, START + 2 * SECOND + 2 * MS), 64
        )
        path = self.save(
            timeline + b"".join(pb.bundles(trace)) + packet({2: {2: [{1: 500, 2: "app", 3: 500}, {1: 501, 3: 500}]}})
        )
        listed = frames(path)
        self.assertEqual(pick(listed, "target_ns"), [(16 * MS,)] * 30 + [(None,)])
        self.assertEqual(
            pick([row for row in listed if row["late"] == "1"], "frame", "cause", "reported"),
            [("13", "gpu", "App Deadline Missed"), ("31", "unknown", "App Deadline Missed")],
        )
        self.assertIn("missed its deadline by 15.0 ms", output("why", "--frame", 13, path))
        self.assertIn("is a placeholder", output("why", "--frame", 31, path))
        self.assertIn(
            "Android reports jank in 2 frames: App Deadline Missed.", texts(answer("summary", path)["verdicts"])
        )

    def counter_lanes(self, packets):
        lanes = {}
        for event in json.loads(output("export", self.save(packets)))["traceEvents"]:
            if event["ph"] == "C":
                lanes[event["name"]] = max(lanes.get(event["name"], 0), *event["args"].values())
        return lanes

    def test_each_gpu_has_its_own_counters_in_either_form(self):
        specs = lambda name: {1: {1: 1, 2: name}}
        samples_of = lambda sequence, value, fields: b"".join(
            packet({52: {2: {1: 1, 2: value}, **fields}}, START + number * MS, sequence) for number in range(3)
        )
        described = packet({52: {1: specs("busy"), 3: 0}}, 0, 1) + packet({52: {1: specs("stalls"), 3: 1}}, 0, 2)
        self.assertEqual(
            self.counter_lanes(described + samples_of(1, 10, {3: 0}) + samples_of(2, 90, {3: 1})),
            {"busy": 10, "GPU1 stalls": 90},
        )
        # The descriptor's GPU overrules the event's, which serves where it has none.
        sets = packet({12: {47: [{1: 1, 2: specs("busy"), 3: 2}, {1: 2, 2: specs("busy")}]}})
        self.assertEqual(
            self.counter_lanes(sets + samples_of(1, 10, {4: 1, 3: 0}) + samples_of(1, 90, {4: 2, 3: 1})),
            {"GPU2 busy": 10, "GPU1 busy": 90},
        )
        self.assertIn("3 packets could not be read", warnings(self.save(samples_of(1, 10, {4: 1}))))

    def test_each_gpu_has_its_own_memory_and_frequency(self):
        levels = b"".join(
            packet({71: {1: gpu, 2: 0, 3: (gpu + 1) << 20}}, at) + packet({129: {1: gpu, 2: 500_000 + 1000 * gpu}}, at)
            for gpu in (0, 1)
            for at in (START, START + MS)
        )
        self.assertEqual(
            self.counter_lanes(levels), {"GPU memory": 1, "GPU1 memory": 2, "GPU freq": 500, "GPU1 freq": 501}
        )

    def test_a_trace_of_packets_that_are_not_read_says_which(self):
        service = pb.snapshot({pb.BOOTTIME: START}) + packet({33: {}}) + packet({35: {}})
        others = packet({66: {1: 0}}, START) * 3 + packet({39: {}}, START) * 2 + packet({200: {}}, START)
        missing = lambda content: texts(answer("summary", self.save(content))["missing"])
        self.assertIn("does not read: 3 perf_sample, 2 android_log, 1 with field 200", missing(service + others))
        self.assertIn("no events at all", missing(service))


class Stretches(Case):
    def assert_same_in_window_and_cut(self, path, begin, end):
        stretch, cut = ("--from", f"{begin}ms", "--to", f"{end}ms"), self.directory / "cut"
        origin = answer("summary", path)["start_ns"]
        inside = lambda listed, key="begin_ns": [
            row for row in listed if begin * MS <= (row[key] or 0) - origin < end * MS
        ]
        output("cut", path, *stretch, "-o", cut)
        self.assertEqual(warnings(cut), "")
        for source in ([cut], [path, "--window", f"{begin}ms,{end}ms"]):
            for command in ("jobs", "stages"):
                got, wanted = (without(inside(rows(command, *files)), "id", "job", "ctx") for files in (source, [path]))
                self.assert_rows(got, wanted)
        got, wanted = (pick(rows("events", source), "time_ns", "cpu", "event") for source in (cut, path))
        self.assertLess(len(got), len(wanted))
        self.assertEqual(got, [row for row in wanted if got[0][0] <= row[0] <= got[-1][0]])
        return cut, inside

    def test_samples(self):
        for name in ("drm.pftrace.gz", "drm617-zstd.pftrace", "mesa-msm.pftrace.gz", "mesa-intel.pftrace.gz"):
            with self.subTest(name):
                self.assert_same_in_window_and_cut(SIMULATED / name, 450, 600)

    @needs_shared
    def test_captures(self):
        self.assert_same_in_window_and_cut(capture("nexus5x-global-clock"), 1000, 1200)
        self.assert_same_in_window_and_cut(capture("chrome-track-events"), 1500, 1700)
        path = capture("android15-frames")
        cut, inside = self.assert_same_in_window_and_cut(path, 700, 900)
        got, wanted = (
            sorted(pick(inside(frames(source)), "begin_ns", "end_ns", "late", "reported"), key=str)
            for source in (cut, path)
        )
        self.assertGreater(len(wanted), 30)
        self.assertEqual(got, wanted)

    def test_a_cut_keeps_a_loss(self):
        trace, truth = samples.drm_sched()
        trace.lose(truth[20]["end_ns"] - US, samples.INTERRUPT.cpu, 5)
        path, cut = self.save(pb.pftrace(trace)), self.directory / "cut"
        output("cut", path, "--from", "0", "--to", "10s", "-o", cut)
        self.assertEqual(*(answer("summary", source)["losses"] for source in (cut, path)))
        self.assertTrue(answer("summary", cut)["losses"])


class Damage(Case):
    def test_what_precedes_a_cut_is_kept(self):
        parts = pb.bundles(samples.drm_sched()[0])
        whole = b"".join(parts[:5])
        path = self.save(whole + parts[5][:40])
        self.assertIn(f"offset {len(whole)}: the file is truncated", warnings(path))
        self.assertEqual(output("events", path), output("events", "-", stdin=whole))

    def test_reading_resumes_at_the_marker_after_damage(self):
        parts = pb.bundles(samples.drm_sched()[0])
        head, tail = b"".join(parts[:3]), b"".join(parts[4:])
        path = self.save(head + b"\xff" * 50 + pb.field(1, {36: pb.SYNC_MARKER}) + tail)
        self.assertIn(f"offset {len(head)}: a packet is damaged", warnings(path))
        self.assertEqual(output("events", path), output("events", "-", stdin=head + tail))
        self.assertTrue(answer("summary", path)["losses"])

    def test_limits(self):
        start = pb.thread_track(9, 10, 11, "main") + pb.track_event(START, BEGIN, 9, "work")
        for wording, rest in (
            ("level of compressed packets", pb.packed(pb.packed(start, "zlib"), "zstd")),
            ("64 MiB in one compressed packet", pb.packed(bytes(65 << 20), "zstd")),
            ("262,144 packet sequences", b"".join(b"\x0a\x04\x50" + pb.varint(number, 3) for number in range(262_200))),
            ("1,024 ftrace sessions", b"".join(packet({1: {1: 0}}, sequence=number) for number in range(1025))),
            ("8,192 kinds of generic event", packet({1: {11: [{1: 65536 + number} for number in range(8193)]}})),
        ):
            self.assert_fails(3, f"trace: offset \\d+: has over .*{wording}", "summary", self.save(start + rest))

    def test_changed_bytes_never_crash_it(self):
        dice, plain = random.Random(14), gzip.decompress(MESA.read_bytes())[:20_000]
        for _ in range(12):
            changed = bytearray(plain)
            for _ in range(20):
                changed[dice.randrange(200, len(plain))] = dice.randrange(256)
            self.assertEqual(run("summary", self.save(changed)).returncode, 0)


class Screen(TerminalCase):
    def test_stages_have_a_lane_under_their_engine(self):
        self.start(MESA, "--zoom", "680ms,720ms", size=(160, 45))
        self.see("GPU Queue 0 stages.*scene of vkcube 19.3 ms", "Render Pass 18.9 ms", "vkcube +1 late")
