"""Frames by a platform's own facts: Android's buffers and timeline, Chrome's reports, and a chosen event."""
import itertools
import re
import subprocess
import sys

from perfetto_writer import BEGIN, END, packet, surface_frame, thread_track, track_event
from phone import FLINGER, PERIOD, App, Draw, Phone
from support import MS, ROOT, SECOND, Case, answer, output, parse_csv, pick, run

GOOD = (Draw(),) * 12


def frames(path, *options):
    return parse_csv(output("frames", "--csv", path, *options))


def late_places(rows):
    return [place for place, row in enumerate(rows) if row["late"] == "1"]


class Buffers(Case):
    def phones(self, *apps, **options):
        for transactions in (False, True):
            phone = Phone(apps, transactions, **options)
            yield phone, self.save(phone.text)

    def rows_of(self, path, pid):
        return [row for row in frames(path) if row["tgid"] == str(pid)]

    def test_a_frame_is_late_only_where_the_display_repeated_one(self):
        app = App(500, "list", GOOD + (Draw(30 * MS),) + GOOD + (Draw(idle=20),) + GOOD + (Draw(idle=1),) + GOOD)
        for phone, path in self.phones(app):
            rows = self.rows_of(path, 500)
            self.assertEqual(late_places(rows), [12])
            self.assertEqual(pick(rows[12:13], "cause", "thread"), [("cpu", "list")])
            self.assertEqual([row["presented_ns"] for row in rows], [buffer.presented for buffer in phone.buffers])
            self.assertEqual(
                pick(self.rows_of(path, FLINGER), "end_ns", "late"), [(end, "0") for end in phone.compositions]
            )

    def test_with_no_scheduler_events_a_gap_is_undecided_and_the_compositor_idle(self):
        app = App(500, "list", GOOD + (Draw(30 * MS),) + GOOD + (Draw(idle=20),) + GOOD)
        for _, path in self.phones(app, scheduler=False):
            self.assertEqual(
                pick(answer("frames", path)["series"], "tgid", "late", "undecided"), [(500, 1, 1), (FLINGER, 0, 0)]
            )

    def test_a_queued_buffer_absorbs_a_slow_frame(self):
        """The first slow frame misses its latch, which leaves a buffer to spare from then on."""
        app = App(500, "list", GOOD + (Draw(10 * MS),) + GOOD + (Draw(22 * MS),))
        for phone, path in self.phones(app):
            self.assertEqual(
                [after.latched - before.latched for before, after in itertools.pairwise(phone.buffers)],
                [1] * 11 + [2] + [1] * 13,
            )
            rows = self.rows_of(path, 500)
            self.assertEqual(late_places(rows), [12])
            self.assertEqual([row["reported"] for row in rows], [None] * 25 + ["absorbed"])

    def test_a_discarded_buffer_is_never_presented(self):
        app = App(500, "list", GOOD + (Draw(10 * MS),) + GOOD, drops=True)
        for phone, path in self.phones(app):
            rows = self.rows_of(path, 500)
            self.assertIsNone(phone.buffers[12].presented)
            self.assertEqual([row["presented_ns"] for row in rows], [buffer.presented for buffer in phone.buffers])
            self.assertEqual((rows[12]["reported"], late_places(rows)), ("discarded", [13]))
            self.assertIn("1 frame was discarded", answer("frames", path, "--series", "list")["series"][0]["verdict"])

    def test_two_applications_that_queue_at_once_keep_their_own_layers(self):
        apps = App(500, "list", GOOD * 3), App(601, "wallpaper", GOOD + (Draw(30 * MS),) + GOOD, is_game=True)
        for phone, path in self.phones(*apps):
            for app, late in zip(apps, ([], [12])):
                rows = self.rows_of(path, app.pid)
                self.assertEqual([row["presented_ns"] for row in rows], [buffer.presented for buffer in phone.of(app)])
                self.assertEqual(late_places(rows), late)

    def test_a_game_at_half_rate_is_late_only_when_it_stalls(self):
        """Its work is longer than a refresh, and it sleeps for the rest of the second."""
        capped = (Draw(20 * MS),) * 15
        for _, path in self.phones(App(500, "game", capped + (Draw(60 * MS),) + capped, is_game=True)):
            self.assertEqual(late_places(self.rows_of(path, 500)), [15])

    def test_latency_and_the_path_from_the_display(self):
        app = App(500, "list", (Draw(has_input=True),) * 12 + (Draw(30 * MS),) + GOOD)
        for phone, path in self.phones(app):
            (series,) = answer("frames", path, "--series", "list")["series"]
            self.assertEqual(series["input_latency_p50_ns"], phone.buffers[5].presented - phone.buffers[5].input)
            slow = answer("why", path, "--frame", self.rows_of(path, 500)[12]["frame"])
            shower = answer("why", path, "--frame", slow["shown_by"])
            self.assertEqual((shower["end_ns"], shower["shows"]), (phone.buffers[12].presented, slow["frame"]))
            self.assertEqual(shower["shown_path"], slow["path"])

    def test_a_main_thread_that_hangs_is_late(self):
        for _, path in self.phones(App(500, "list", GOOD * 2), hangs=20):
            rows = self.rows_of(path, 500)
            self.assertEqual(pick(rows[20:], "late", "end_ns", "cause"), [("1", None, "cpu")])
            self.assertEqual(run("check", path, "--budget", "max(frame)<100ms").returncode, 1)


class Timeline(Case):
    def test_a_frame_is_presented_when_its_display_frame_ends(self):
        packets, ends = b"", []
        for token in range(1, 6):
            begin = SECOND + token * PERIOD
            ends.append(begin + 30 * MS + token)
            packets += surface_frame(
                token, 500, "Main", (begin, begin + PERIOD), (begin, begin + 5 * MS), shown_by=100 + token
            )
            packets += packet(
                {76: {2: {1: 1000 + token, 2: 100 + token, 3: FLINGER, 4: 1, 5: 1, 7: 1}}}, begin + 20 * MS
            )
            packets += packet({76: {5: {1: 1000 + token}}}, ends[-1])
        rows = [row for row in frames(self.save(packets)) if row["tgid"] == "500"]
        self.assertEqual([row["presented_ns"] for row in rows], ends)


class Chrome(Case):
    NO_UPDATE, ALL, PARTIAL, DROPPED = range(4)

    def trace(self, field):
        """Each report is (refresh, state, whether it affects smoothness). The fourth refresh has two."""
        reports = [
            (0, self.ALL, 0),
            (1, self.NO_UPDATE, 0),
            (2, self.ALL, 0),
            (3, self.ALL, 0),
            (3, self.PARTIAL, 1),
            (4, self.DROPPED, 0),
            (5, self.DROPPED, 1),
            (6, self.ALL, 0),
        ]
        packets = packet({60: {1: 1, 3: {1: 700, 6: "Renderer"}}}) + thread_track(2, 700, 701, "CrRendererMain")
        for place, (refresh, state, affects) in enumerate(reports):
            begin, track = SECOND + refresh * PERIOD, 10 + place
            packets += packet({60: {1: track, 5: 1}})
            packets += packet(
                {11: {9: BEGIN, 11: track, 23: "PipelineReporter", field: {1: state, 4: refresh, 5: affects}}}, begin
            )
            for name, start, end in (("Commit", 0, 1), ("EndCommitToActivation", 1, 9), ("Activation", 9, 10)):
                packets += track_event(begin + start * MS, BEGIN, track, name) + track_event(
                    begin + end * MS, END, track
                )
            packets += track_event(begin + 15 * MS, END, track)
        return self.save(packets)

    def test_frames_and_verdicts_in_the_old_field_and_the_new_and_in_a_cut(self):
        for field in (32, 1075):
            path, cut = self.trace(field), self.directory / "cut"
            output("cut", path, "--from", "0", "--to", "1s", "-o", cut)
            for view in (path, cut):
                rows = frames(view)
                self.assertEqual([(row["begin_ns"] - SECOND) // PERIOD for row in rows], [0, 2, 3, 4, 5, 6])
                self.assertEqual(
                    [(row["reported"], row["detail"]) for row in rows if row["late"] == "1"],
                    [("Partially Presented", "EndCommitToActivation"), ("Dropped", "EndCommitToActivation")],
                )
                self.assertEqual(
                    [row["presented_ns"] is None for row in rows], [False, False, False, True, True, False]
                )


class ChosenEvent(Case):
    def test_a_uprobe_marks_frames_with_and_without_other_events(self):
        text = subprocess.run(
            [sys.executable, ROOT / "tests/cases/make/game.py", "stall=20,50"],
            capture_output=True,
            text=True,
            check=True,
        ).stdout
        text = re.sub(r"tracing_mark_write: B.*", "swap_probe: (0x7f00)", text)
        for dropped in ("tracing_mark", "tracing_mark|sched_|drm_run"):
            path = self.save("".join(line for line in text.splitlines(True) if not re.search(dropped, line)))
            (series,) = answer("frames", path, "--marker", "^swap")["series"]
            self.assertEqual(pick([series], "name", "source", "late"), [("game", "swap_probe", 2)])
            self.assertEqual(late_places(frames(path, "--marker", "^swap")), [20, 50])
