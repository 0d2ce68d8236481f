"""Properties that hold for every shape of game. SHAPE_SEEDS=300 tries the first 300 seeds, and 40-49 those ten."""
import functools
import json
import os
import random
import re
from collections import Counter

from keyed import KeyedCase, frames, late, own, root, rows_by_number
from limits import is_beyond
from scene import GPU_FAULTS
from shapes import FAULTS, Shape, Step, Trouble, draw, draw_stall, draw_trouble, play
from simulator import START
from support import MS, SECOND, US, answer, output, parse_csv, pick, run

FIRST, _, LAST = os.environ.get("SHAPE_SEEDS", "").rpartition("-")
SEEDS = range(int(FIRST or 0), int(LAST) + bool(FIRST)) if LAST else None
BLAME = ("cause", "culprit", "root_cause", "root_culprit", "detail")
KINDS = ("sched_switch", "sched_waking", "sched_switch|sched_waking|sched_blocked", "tracing_mark", "dma_fence",
         "drm_sched", "drm_sched_job_queue", "drm_sched_job_run", "drm_sched_job_done", "drm_vblank")


def for_shapes(count):
    """A cheap property tries more seeds than a dear one."""
    def decorate(test):
        @functools.wraps(test)
        def each(self):
            for seed in SEEDS or range(count):
                with self.subTest(seed=seed):
                    test(self, draw(seed), random.Random(f"choices {seed}"))
        return each
    return decorate


def in_reach(*shapes):
    """The scenes of those that are beyond no known limit."""
    return [scene for scene in map(play, shapes) if not is_beyond(scene.shape, scene.frames)]


def some(dice, items, count):
    return dice.sample(items, min(len(items), count))


def without(kinds, text):
    return "".join(line for line in text.splitlines(True) if not re.search(rf"\d: ({kinds})", line))


def time_of(line):
    seconds, fraction = re.search(r" (\d+)\.(\d+): ", line).groups()
    return int(seconds) * SECOND + int(fraction.ljust(9, "0"))


def with_steps(shape, changes):
    """`changes` has new fields for the steps, by their numbers."""
    plan = (step._replace(**changes.get(number, {})) for number, step in enumerate(shape.plan))
    return shape._replace(plan=tuple(plan))


def calm(shape):
    return shape._replace(plan=tuple(step._replace(stalls=(), pause=0) for step in shape.plan))


class Generator(KeyedCase):
    @for_shapes(12)
    def test_the_text_is_physically_possible(self, shape, dice):
        running, awake, last = {}, set(), 0
        for line in play(shape).text.splitlines():
            tid, cpu, flags, event = re.search(r"-(\d+) +(?:\(.{7}\) )?\[(\d+)\] (\S+) \S+ (\w+)", line).groups()
            self.assertEqual(running.get(cpu, "0"), tid, line)
            self.assertTrue(last <= (last := time_of(line)) and (tid != "0" or "h" in flags or event == "sched_switch"))
            if event == "sched_waking":
                self.assertNotIn(woken := re.search(r" pid=(\d+)", line)[1], awake, line)
                awake.add(woken)
            elif event == "sched_switch":
                state, heir = re.search(r"prev_state=(\w).* next_pid=(\d+)", line).groups()
                self.assertTrue(heir == "0" or heir in awake and heir not in running.values(), line)
                running[cpu] = heir
                awake -= {tid} if state != "R" else set()


class Key(KeyedCase):
    @for_shapes(160)
    def test_the_planted_faults_are_the_late_frames(self, shape, dice):
        for scene in in_reach(shape):
            path, _ = self.assert_key(scene)
            # A cap that is not a whole number of refreshes does make the flips uneven.
            if not any(frame.stall for frame in scene.frames) and not (shape.flips and shape.refreshes % 1):
                self.assertEqual(late(path), [], "of the decoys, the servers or the display")

    def test_games_whose_frames_mostly_stall(self):
        for what, seeds in {"frames that catch up are no good ones": (803, 962, 1235),
                            "a pause is not the sleep of a lock's holder": (1364, 1394, 1464),
                            "a stall and the frames after it are not one frame": (299, 368, 420),
                            "it does not pass for a program that draws nothing": (126, 1066)}.items():
            for seed in seeds:
                with self.subTest(what, seed=seed):
                    self.assert_key(play(draw(seed)))

    def test_a_frame_begins_before_the_holder_of_its_lock_wakes(self):
        """Every frame waits for a lock whose holder its own timer wakes, and the stall comes before that wait."""
        stall = Step(((Trouble("io", 0), 11 * MS),))
        shape = Shape(1, ((Step(),) * 9 + (stall,)) * 3 + (Step(),) * 5, work=(300 * US,), jobs=(600 * US,),
                      spans=False, routine=((Trouble("cpu", 0, ("mutex",)), 12 * MS),))
        self.assert_key(play(shape))

    @for_shapes(20)
    def test_a_frames_path_tiles_it(self, shape, dice):
        path = self.save(play(shape).text)
        for row in some(dice, frames(path), 2) + some(dice, late(path), 2):
            self.assert_explained(path, row)

    @for_shapes(28)
    def test_spans_and_threads_lead_to_the_same_root(self, shape, dice):
        scene = play(shape)
        path = self.save(scene.text)
        spans = parse_csv(output("spans", path, "--filter", "depth=0"))
        for stall in some(dice, [frame.stall for frame in scene.frames if frame.stall], 2):
            begin, end = stall.begin // US * US, stall.end // US * US
            # Limit: where no process is known, another thread's job is taken for another process's.
            if stall.links[-1][0] == "gpu" and not (shape.tgids or shape.spans) and len(stall.waiters) > 1:
                continue
            for tid in stall.waiters:
                why = answer("why", path, "--tid", tid, "--from", f"{begin - START}ns", "--to", f"{end - START}ns")
                self.assert_tiles(why, begin, end)
                self.assertEqual(root(why), stall.links[-1], (tid, stall))
                for span in spans:
                    if span["tid"] == str(tid) and span["begin_ns"] < (begin + end) // 2 < span["end_ns"]:
                        why = answer("why", path, "--span", span["id"])
                        self.assert_tiles(why, span["begin_ns"], span["end_ns"])
                        self.assertEqual(root(why), stall.links[-1], (span["id"], stall))


class Rules(KeyedCase):
    def assert_never_wrong(self, scene, text):
        """A late frame names a link of a stall that it overlaps, with or without the culprit, or says unknown."""
        servers = [helper for trouble, _ in scene.shape.routine for helper in scene.helpers(trouble)]
        for row in late(self.save(text), *scene.game):
            since = min(row["begin_ns"], row["end_ns"] - (row["interval_ns"] or 0))
            near = [frame for frame in scene.frames if frame.begin < row["end_ns"] and frame.end > since]
            links = {link for frame in near for stall in frame.stalls for link in stall.links} | {("unknown", None)}
            if any(link[0] in GPU_FAULTS for link in links):  # a server's job may be held up too
                links |= {("blocked", server.name) for server in servers}
            if all(frame.late is not None for frame in near):
                self.assertLessEqual({own(row), root(row)}, links | {(cause, None) for cause, _ in links}, row)

    @for_shapes(32)
    def test_1_missing_events_give_no_wrong_cause(self, shape, dice):
        for kinds in dice.sample(KINDS, 4):
            for scene in in_reach(shape._replace(spans=False) if kinds == "tracing_mark" else shape):
                with self.subTest(without=kinds):
                    self.assert_never_wrong(scene, without(kinds, scene.text))

    @for_shapes(32)
    def test_1_lost_events_give_no_wrong_cause(self, shape, dice):
        scene = play(shape)
        lines = scene.text.splitlines(True)
        # Limit: after a loss, a kworker that an interrupt wakes is taken for the holder of a lock.
        if not in_reach(shape) or "kworker" in scene.threads and not shape.reasons:
            return
        for frame in some(dice, [frame for frame in scene.frames if frame.stall], 2):
            within = [place for place, line in enumerate(lines) if frame.begin <= time_of(line) <= frame.end]
            cpu = re.search(r" \[(\d{3})\] ", lines[dice.choice(within)])
            lost = [place for place in within if cpu[0] in lines[place]][dice.randrange(2):]
            # The kernel marks a loss before the CPU's next event.
            after = next((place for place in range(within[-1] + 1, len(lines)) if cpu[0] in lines[place]), None)
            if lost and after:
                self.assert_never_wrong(scene, "".join(
                    f"CPU:{int(cpu[1])} [LOST {len(lost)} EVENTS]\n" * (place == after) + line
                    for place, line in enumerate(lines) if place not in lost))

    @for_shapes(44)
    def test_2_a_cut_changes_no_frame(self, shape, dice):
        scene = play(shape)
        lines = scene.text.splitlines(True)
        count = dice.randrange(1, len(lines) // 2)
        for part in (lines[count:], lines[:-count]):
            begin, end = time_of(part[0]), time_of(part[-1])
            if is_beyond(shape, [frame for frame in scene.frames if begin < frame.end and frame.begin < end]):
                continue
            for number, row in rows_by_number(scene, frames(self.save("".join(part)), *scene.game)).items():
                frame = scene.frames[number]
                # The first frame has none before it to be late against.
                if frame.late is not None and row["interval_ns"] is not None:
                    self.assertEqual(row["late"], str(int(frame.late)), row)
                    if frame.late:
                        self.assert_blames(scene, frame.stall, row)

    def outcome(self, scene, text):
        """The counts, the late frames' roots, and the verdict's words less those that follow from the counts."""
        path = self.save(text)
        counts, roots, words = Counter(), Counter(), set()
        for series in answer("frames", path, *scene.game)["series"]:
            counts.update(frames=series["frames"], late=series["late"])
            words |= set(re.findall(r"[A-Za-z]{4,}", series["verdict"]))
        for group in answer("why", path, *scene.game)["late_frames"]:
            roots[group["cause"], group["root_cause"]] += group["frames"]
        return counts, roots, words

    @for_shapes(32)
    def test_3_twice_the_trace_gives_twice_the_counts(self, shape, dice):
        once, twice = play(shape), play(shape._replace(plan=shape.plan * 2))
        if not in_reach(shape):
            return
        counts, roots, words = self.outcome(once, once.text)
        self.assertEqual(self.outcome(twice, twice.text), (counts + counts, roots + roots, words))
        blames = lambda scene: Counter(map(root, late(self.save(scene.text), *scene.game)))
        self.assertEqual(blames(twice), blames(once) + blames(once))

    @for_shapes(8)
    def test_3_noise_changes_nothing(self, shape, dice):
        scene = play(shape)
        noise = f"           noise-99      {'(     99) ' * shape.tgids}[063] .....{{}}kfree: call_site=kvfree ptr=0\n"
        padded = "".join(line + noise.format(re.search(r" \d+\.\d+: ", line)[0]) * 3
                         for line in scene.text.splitlines(True))
        for command in (("frames", "--csv"), ("frames", "--json"), ("why", "--json")):
            self.assertEqual(output(*command, self.save(padded)), output(*command, self.save(scene.text)))

    @for_shapes(20)
    def test_4_work_that_comes_with_every_frame_is_not_blamed(self, shape, dice):
        """It takes longer than the stalls do."""
        refresh = SECOND // shape.hertz
        routine = draw_trouble(dice, shape, [fault for fault in FAULTS if fault != "queued"])
        hidden = (routine.fault, "others" if routine.fault == "starved" else None)  # those would pass at the same time
        stall = draw_trouble(dice, shape, [fault for fault in FAULTS if fault not in hidden])
        shape = calm(shape)._replace(refreshes=1, routine=((routine, refresh * 7 // 10),), decoys=(),
                                     work=(refresh // 50,) * len(shape.work), jobs=(refresh // 25,))
        if routine.fault in GPU_FAULTS:  # or the next frame's share of it would add to a stall
            shape = shape._replace(lag=0, queue=0)
        path = self.save(play(shape).text)
        self.assertEqual(answer("why", path)["outlier_count"], 0)
        self.assertEqual(answer("summary", path)["findings"], [])
        stalls = dict.fromkeys((9, 20, 31), dict(stalls=((stall, refresh * 2 // 3),)))
        for scene in in_reach(shape, with_steps(shape, stalls)):
            self.assert_key(scene)

    @for_shapes(16)
    def test_5_the_commands_agree(self, shape, dice):
        scene = play(shape)
        path = self.save(scene.text)
        rows = frames(path)
        begin, end = sorted(dice.sample(range(scene.frames[-1].end - START), 2))
        for stretch in ((), ("--from", f"{begin}ns", "--to", f"{end}ns")):
            chosen = frames(path, *stretch) if stretch else rows
            self.assertEqual([row for row in rows if row in chosen], chosen)
            self.assertTrue(all(row in chosen for row in rows if begin <= row["end_ns"] - START <= end))
            bad = [row for row in chosen if row["late"] == "1"]
            series = answer("frames", path, *stretch)["series"]
            for count, counted in (("frames", chosen), ("late", bad)):
                self.assertEqual(Counter(dict(pick(series, "name", count))), Counter(row["series"] for row in counted))
            self.assertLessEqual(set(pick(answer("summary", path, *stretch)["verdicts"], "text", "frames", "late")),
                                 set(pick(series, "verdict", "frames", "late")))
            self.assertEqual(Counter(key for group in answer("why", path, *stretch)["late_frames"]
                                     for key in pick([group], "series", "cause") * group["frames"]),
                             Counter(pick(bad, "series", "cause")))
            done = run("check", path, "--json", "--budget", "late(frames)<0.01%", *stretch)
            self.assertEqual(done.returncode == 1, bool(bad) or "undecided" in done.stdout)
            for budget in json.loads(done.stdout or "{}").get("budgets", []):
                self.assertEqual(budget["beyond_limit"], sum(row["series"] == budget["subject"] for row in bad))
        for row in some(dice, bad, 2):
            why = answer("why", path, "--frame", row["frame"])
            self.assertEqual(pick([why], "begin_ns", "end_ns", *BLAME), pick([row], "begin_ns", "end_ns", *BLAME))

    @for_shapes(16)
    def test_6_worse_never_reads_as_better(self, shape, dice):
        """One more frame stalls, then a quarter of the good ones, half, and all."""
        worse = dict(stalls=(draw_stall(dice, shape, draw_trouble(dice, shape)),))
        good = [number for number, step in enumerate(shape.plan) if number and not step.stalls]
        dice.shuffle(good)
        counts = sorted({0, 1, len(good) // 4, len(good) // 2, len(good)})
        rate = shape.hertz / shape.refreshes
        budgets = ("late(frames)<1%", "late(frames)<25%", f"fps>{rate * 0.9:.1f}", f"p95(interval)<{1500 / rate:.1f}ms")
        least, were_late, missed = 0, set(), set()
        for scene in in_reach(*(with_steps(shape, dict.fromkeys(good[:count], worse)) for count in counts)):
            count = sum(bool(frame.stall) for frame in scene.frames)
            path = self.save(scene.text)
            rows = frames(path, *scene.game)
            self.assertGreaterEqual(len(rows), least, f"frames, with {count} stalls")
            are_late = {number for number, row in rows_by_number(scene, rows).items()
                        if row["late"] == "1" and scene.frames[number].stall}
            self.assertEqual(were_late - are_late, set(), f"no longer late, with {count} stalls")
            done = run("check", path, "--json", *scene.game, *(word for one in budgets for word in ("--budget", one)))
            misses = {row["budget"] for row in json.loads(done.stdout or "{}").get("budgets", []) if not row["met"]}
            self.assertEqual(missed - misses, set(), f"no longer missed, with {count} stalls")
            least, were_late, missed = len(rows), are_late, misses

    @for_shapes(20)
    def test_7_a_pause_is_not_late_and_a_stall_in_its_place_is(self, shape, dice):
        shape, length = calm(shape), dice.choice((6 * SECOND // shape.hertz, 400 * MS, 2 * SECOND))
        stalls = [dict(stalls=((Trouble(fault, 0, early=True), length),)) for fault in ("queued", "io")]
        for scene in in_reach(*(with_steps(shape, {20: gap}) for gap in (dict(pause=length), *stalls))):
            self.assert_key(scene)

    @for_shapes(60)
    def test_7_a_gap_that_may_be_a_stall_passes_no_budget(self, shape, dice):
        length = dice.choice((2 * SECOND // shape.hertz, 80 * MS, 2 * SECOND))
        scene = play(with_steps(calm(shape), {20: dict(stalls=((Trouble("queued", 0, early=True), length),))}))
        path = self.save(without("sched_", scene.text))
        for series in answer("frames", path, *scene.game)["series"]:
            self.assertNotIn("It keeps up", series["verdict"])
        self.assertNotEqual(run("check", path, *scene.game, "--budget", "late(frames)<1%").returncode, 0)

    @for_shapes(12)
    def test_8_advice_names_only_events_that_the_trace_lacks(self, shape, dice):
        for kinds in ("nothing", *dice.sample(KINDS, 2)):
            text = without(kinds, play(shape).text)
            path = self.save(text)
            said = " ".join(output(command, "--json", path) for command in ("summary", "frames", "why", "threads"))
            advice = " ".join(re.findall(r"\brecord [^.\"]*", said))
            advice = advice.replace("record gpu_scheduler", ":drm_sched_job")
            named = {event for event in re.findall(r":(\w+)", advice) if f": {event}" in text}
            self.assertEqual(named, set(), advice)

    @for_shapes(20)
    def test_new_names_change_nothing_else(self, shape, dice):
        plain, odd = play(shape._replace(odd_names=False)), play(shape._replace(odd_names=True))
        names = {name: odd.names[role] for role, name in plain.names.items()}
        for command in (("frames", "--csv"), ("why", "--json")):
            renamed = re.sub("|".join(names), lambda match: names[match[0]], output(*command, self.save(plain.text)))
            self.assertEqual(output(*command, self.save(odd.text)), renamed)
