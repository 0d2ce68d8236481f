"""PowerVR, Tegra and Intel OA: their clocks, phases and ids, against schedules whose truth is known."""
import random
import struct

import recordings
from support import MS, SECOND, US, Case, answer, jobs, pick, run, texts

START = 300 * SECOND


def seconds(time, digits=9):
    return f"{time // SECOND}.{time % SECOND:09}"[:digits - 9 or None]


class Lines(Case):
    def setUp(self):
        super().setUp()
        self.lines = []

    def add(self, time, text, task="worker-9"):
        self.lines.append((time, f"{task} [000] {seconds(time)}: {text}\n"))

    def path(self, first=0, last=None):
        return self.save("".join(text for _, text in sorted(self.lines, key=lambda line: line[0])[first:last]))

    def clocks(self):
        return texts(answer("summary", self.path())["clocks"])


class Rogue(Lines):
    def phase(self, number, work, begin, end, clock=lambda time: time, delay=lambda: 150 * US):
        for edge, time in (("begin", begin), ("end", end)):
            self.add(time + delay(), f"rogue_sched_switch: ts={seconds(clock(time), 6)} next_ctx_id=1 "
                                     f"next_int_id={number} next_prio=0 work_type={work} switch_type={edge}")

    def render(self, number, enqueued=True, with_3d=True, **options):
        start = START + number * 16 * MS
        if enqueued:
            self.add(start, f"rogue_job_enqueue: ctx_id=1 int_id={number} ext_id=0 kick_type=TA3D", "game-5")
        self.phase(number, "TA", start + 200 * US, start + 1200 * US, **options)
        if with_3d:
            self.phase(number, "3D", start + 1300 * US, start + 7300 * US, **options)

    def test_a_clock_of_another_rate(self):
        dice = random.Random(3)
        for rate in (0.6, 0.99, 1.002, 1.45, 2):
            for enqueued in (True, False):
                with self.subTest(rate=rate, enqueued=enqueued):
                    self.lines = []
                    for number in range(200):
                        self.render(number, enqueued, clock=lambda time: 7 * SECOND + int((time - START) * rate),
                                    delay=lambda: dice.randrange(20 * US, 900 * US))
                    rows = jobs(self.path())
                    self.assertEqual([round(row["exec_ns"] / (10 * US)) for row in rows], [700] * 200)
                    self.assertEqual({row["flags"] for row in rows[1:-1]}, {None if enqueued else "partial"})
                    self.assertAlmostEqual(float(self.clocks().split("estimated ")[1].split()[0]), rate, 3)

    def test_late_logging_is_no_other_clock(self):
        dice = random.Random(4)
        for number in range(200):
            self.render(number, delay=lambda: dice.randrange(20 * US, 20 * MS))
        self.assertIn("are on the trace clock", self.clocks())
        self.assertEqual({row["exec_ns"] for row in jobs(self.path())}, {7 * MS})

    def test_a_clock_that_nothing_fits(self):
        for number in range(40):  # it jumps back and forth
            self.render(number, clock=lambda time: time + number % 2 * 3 * MS)
        self.assertNotIn("are on the trace clock", self.clocks())
        self.assertRegex(run("jobs", self.path()).stderr,
                         "do not fit the trace clock: some jobs begin up to 2.65 ms before their enqueue")
        self.assertTrue(all("guessed" in row["flags"] for row in jobs(self.path())))

    def test_a_wrong_offset_option_is_contradicted(self):
        self.render(0)
        self.assertIn("later than their own event", run("jobs", self.path(), "--clock-offset", "1s").stderr)

    def test_a_cut_between_phases_gives_no_short_job(self):
        for number in range(3):
            self.render(number)
        for first in range(6):
            for last in range(10, 16):
                sure = {row["exec_ns"] for row in jobs(self.path(first, last)) if "guessed" not in (row["flags"] or "")}
                self.assertEqual(sure - {None}, {7 * MS}, (first, last))

    def test_a_kick_may_have_no_3d_phase(self):
        self.render(0, with_3d=False)
        self.render(1)
        self.assertEqual([row["exec_ns"] for row in jobs(self.path())], [MS, 7 * MS])


class Tegra(Lines):
    def job(self, engine, number, start, length, hertz=31_250_000, postfence=None):
        ticks = lambda time: 5000 + (time - START) * hertz // SECOND
        self.add(start, f"job_submit: dev class={engine} id={number} fences=0 ts={ticks(start)}",
                 f"app-{int(engine, 16)}")
        end = start + 400 * US + length
        self.add(end + 90 * US, f"job_timestamps: job_id={number} begin={ticks(end - length)} end={ticks(end)}")
        if postfence:
            self.add(end + 91 * US, f"job_postfence: job_id={number} syncpt_id={postfence} threshold={len(self.lines)}")

    def test_the_rate_is_the_one_that_the_data_shows(self):
        for hertz, count, step, wording in ((31_250_000, 50, 10 * MS, "at 31,250,000 Hz"),
                                            (1_000_000_000, 3, 5 * MS, "at 1,000,000,000 Hz"),
                                            (19_200_000, 3, 5 * MS, "at 19,200,000 Hz"),
                                            (30_000_000, 50, 10 * MS, "at a measured 30,000,000 Hz"),
                                            (31_259_375, 50, SECOND, "at a measured 31,259,375 Hz"),
                                            (31_250_000, 1, 0, "at an assumed 31,250,000 Hz")):
            with self.subTest(hertz):
                self.lines = []
                for number in range(count):
                    self.job("f3", number + 1, START + number * step, 2 * MS, hertz)
                self.assertIn(wording, self.clocks())
                self.assertEqual({(round(row["wait_ns"] / US), round(row["exec_ns"] / US), row["flags"])
                                  for row in jobs(self.path())}, {(400, 2000, None)})

    def test_one_job_that_outruns_the_assumed_rate_is_guessed(self):
        self.job("f3", 1, START, 2 * MS, 1_000_000_000)
        self.assertIn("guessed", jobs(self.path())[0]["flags"])

    def test_a_long_job_outlasts_any_number_with_its_id(self):
        self.job("f3", 1, START, SECOND, postfence=30)
        for number in range(100):
            self.job("f4", 1, START + (number + 1) * 5 * MS, MS, postfence=31)
        rows = jobs(self.path())
        self.assertEqual(pick(rows, "block", "exec_ns"), [("DLA0", SECOND)] + [("DLA1", MS)] * 100)

    def test_a_postfence_that_was_cut_off_gives_no_sure_match(self):
        for number in (1, 2):
            self.job("f1", number, START + number * 20 * MS, 3 * MS, postfence=30)
            self.job("5d", number, START + number * 20 * MS + 320 * US, 5 * MS)
        pva, vic = jobs(self.path(last=-2))[2:]
        self.assertEqual((pva["exec_ns"], pva["flags"], vic["exec_ns"]), (3 * MS, "guessed", None))


class Intel(Case):
    def figures(self, data):
        rows = [row for row in jobs(self.save(data)) if row["ctx"] == "32"]
        keys = ("gpu_freq_mhz", "gpu_busy_pct", "eu_active_pct", "eu_stall_pct")
        return {tuple(row[key] and round(float(row[key])) for key in keys) for row in rows}

    def test_xe2_sets_have_their_own_counters(self):
        record = lambda name: bytearray(recordings.oa(recordings.oa_schedule(1), 0x64a0, 11, "pec", True, name))
        data, offset = record("ComputeBasic"), 0
        while offset < len(data):
            kind, _, size = struct.unpack_from("<IHH", data, offset)
            for old, new in ((24, 4), (20, 23)) if kind == 1 else ():
                old, new = offset + 40 + 8 * old, offset + 40 + 8 * new
                data[new:new + 8], data[old:old + 8] = data[old:old + 8], bytes(8)
            offset += size
        self.assertEqual(self.figures(data), {(1250, 100, 70, 10)})
        self.assertEqual(self.figures(record("TestOa")), {(1250, None, None, None)})

    def test_correlations_overrule_the_stated_frequency(self):
        data = bytearray(recordings.oa(recordings.oa_schedule(1)))
        struct.pack_into("<Q", data, 24, 19_200_000)
        self.assertEqual(self.figures(data), {(1250, 100, 70, 10)})
        clocks = texts(answer("summary", self.save(data))["clocks"])
        self.assertRegex(clocks, "at 12,500,000 Hz.*the file states 19,200,000")
