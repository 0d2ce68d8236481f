"""threads, spans, --of, the CPU's side of why, and the export, against the recordings' known answers."""
import gzip
import json
import re
from collections import Counter

from support import MS, ROOT, TRACES, US, Case, answer, output, parse_csv, pick, run, sample_text

SMP = TRACES / "stutter-smp.dat"
STATES = ("running_ns", "runnable_ns", "sleeping_ns", "blocked_ns")


def rows(*arguments):
    return parse_csv(output(*arguments))


def without(pattern, name="stutter-smp"):
    return "".join(line for line in sample_text(name).decode().splitlines(True) if not re.search(pattern, line))


class Threads(Case):
    def test_times_are_the_oracles(self):
        for name in ("stutter", "stutter-smp"):
            expected = parse_csv((ROOT / f"tests/expected/{name}.threads.csv").read_text())
            self.assertEqual(output("threads", "--csv", TRACES / f"{name}.dat").split("\n")[0],
                             "tid,tgid,comm," + ",".join(STATES) + ",interrupted_ns")
            for form, slack in (("dat", 0), ("txt.gz", 200 * US)):  # text rounds each of thousands of switches
                found = {row["tid"]: row for row in rows("threads", "--csv", TRACES / f"{name}.{form}")}
                for row in expected:
                    for state in STATES:
                        self.assertAlmostEqual(found[row["tid"]][state], row[state], delta=slack)

    def test_ranges_add_up_and_filters_choose(self):
        times = lambda *options: Counter({(row["tid"], state): row[state]
                                          for row in rows("threads", "--csv", SMP, *options) for state in STATES})
        self.assertEqual(times("--to", "1.3s") + times("--from", "1.3s"), +times())
        names = lambda expression: {row["comm"] for row in rows("threads", "--csv", SMP, "--filter", expression)}
        self.assertEqual(names("game"), {"game", "RenderThread", "asset-loader"})
        self.assertEqual(names("tgid=177 blocked>1ms"), {"RenderThread"})
        self.assert_fails(2, "the fields are: tid tgid comm running", "threads", SMP, "--filter", "exec>1ms")

    def test_the_longest_waits_name_who_had_the_cpu(self):
        waits = answer("threads", SMP)["waits"]
        self.assertEqual(pick(waits[:4], "comm", "behind_comm", "preempted"),
                         [("kworker/u14:2", "audio-mixer", False), ("RenderThread", "irq-hog", False),
                          ("kworker/u14:2", "audio-mixer", False), ("RenderThread", "irq-hog", True)])
        self.assertTrue(all(35 * MS < wait["behind_ns"] <= wait["wait_ns"] for wait in waits[:4]))

    def test_missing_events_are_named(self):
        no_wakeups, no_switches = self.save(without("sched_wak"), "a"), self.save(without("sched_"), "b")
        self.assertIn("runnable time is a lower bound", " ".join(output("threads", no_wakeups).split()))
        self.assertIn("lower bound", run("threads", "--csv", no_wakeups).stderr)
        self.assertNotIn("lower bound", output("threads", SMP))
        self.assertIn("record sched:sched_switch", output("threads", no_switches))
        self.assertEqual(set(pick(rows("spans", no_switches), *STATES)), {(None,) * 4})


class Spans(Case):
    def test_states_tile_each_span(self):
        spans = rows("spans", SMP)
        self.assertEqual(Counter(pick(spans, "comm", "name", "depth"))["RenderThread", "prepare", "1"], 150)
        self.assertEqual([span for span in spans if sum(span[state] for state in STATES) != span["duration_ns"]], [])
        self.assertEqual([span["name"] for span in rows("spans", SMP, "--filter", "blocked>30ms depth=1")],
                         ["prepare"] * 2)

    def test_statistics_budgets_and_diff(self):
        durations = sorted(span["duration_ns"] for span in rows("spans", SMP, "--filter", "^frame"))
        stats = rows("stats", "--of", "spans", "--csv", SMP, "--filter", "^frame", "--measure", "duration")
        self.assertEqual(pick(stats, "type", "n", "p50_ns", "max_ns"), [("frame #", 150, durations[74], durations[-1])])
        self.assertIn("== DrawFrame ==", output("stats", "--of", "spans", "--table", "histogram", SMP))
        check = lambda budget: run("check", "--of", "spans", SMP, "--budget", budget)
        self.assertEqual(check("p50(duration)<16ms DrawFrame").returncode, 0)
        self.assertEqual(check("max(runnable)<16ms DrawFrame").returncode, 1)
        self.assertRegex(check("max(runnable)<16ms DrawFrame").stdout, r"DrawFrame took 3\d\.\d ms on RenderThread")
        self.assertEqual(check("max(exec)<1ms").returncode, 2)

        def marked(name, length):
            return self.save("".join(f"app-7 [000] {100 + (number * 20 + at) / 1000:.6f}: tracing_mark_write: {text}\n"
                                     for number in range(40)
                                     for at, text in ((0, f"B|7|draw {number}"), (length + number / 99, "E|7"))), name)
        changes = answer("diff", "--of", "spans", marked("old", 4), marked("new", 6))["measures"]
        self.assertEqual(pick(changes, "type", "measure", "change"), [("draw #", "duration", "slower")])


class Owners(Case):
    def test_why_shows_the_run_up_and_the_waiters(self):
        faults = {row["frame"]: row
                  for row in parse_csv((ROOT / "tests/expected/stutter.faults.csv").read_text())}
        by_id = {job["job_id"]: job["id"] for job in rows("jobs", TRACES / "stutter.dat")}
        why = lambda frame: answer("why", TRACES / "stutter.dat", "--job", by_id[int(faults[frame]["job_id"])])
        longest = lambda frame: max(why(frame)["before_enqueue"], key=lambda step: step["length_ns"])
        self.assertEqual(pick([longest("18"), longest("61")], "state", "span"),
                         [("blocked", "prepare"), ("running", "prepare")])
        self.assertRegex(longest("7")["detail"], r"while irq-hog \(\d+\) had CPU 0")
        self.assertEqual([(waiter["comm"], waiter["wait_ns"] > 15 * MS) for waiter in why("54")["waiters"]],
                         [("RenderThread", True)])


class Export(Case):
    def events(self, *arguments):
        return json.loads(output("export", *arguments))["traceEvents"]

    def test_it_carries_spans_states_and_vblanks(self):
        events = self.events(SMP)
        of = lambda category: [event for event in events if event.get("cat") == category]
        self.assertEqual(sorted((event["tid"], event["name"], round(event["ts"] * US)) for event in of("span")),
                         sorted((int(span["tid"]), span["name"], span["begin_ns"]) for span in rows("spans", SMP)))
        times = Counter()
        for event in of("state"):
            times[event["args"]["tid"], event["name"] + "_ns"] += round(event["dur"] * US)
        self.assertEqual(+times, +Counter({(int(row["tid"]), state): row[state]
                                           for row in rows("threads", "--csv", SMP) for state in STATES}))
        self.assertEqual(len(of("vblank")), gzip.open(TRACES / "stutter-smp.txt.gz").read().count(b"drm_vblank_event:"))
        named = {(event["pid"], event["tid"]) for event in events if event["name"] == "thread_name"}
        self.assertLessEqual({(event["pid"], event["tid"]) for event in events if event["ph"] in "Xi"}, named)

    def test_counters_a_range_and_a_filter(self):
        path = self.save("".join(f"app-7 [000] 100.00{at}000: {text}\n" for at, text in enumerate((
            "tracing_mark_write: C|7|queued|3", "cpu_frequency: state=800000 cpu_id=0",
            "sched_switch: prev_comm=app prev_pid=7 prev_prio=1 prev_state=S ==> next_comm=b next_pid=8 next_prio=1",
            "tracing_mark_write: C|7|queued|5", "print: end"))))
        self.assertEqual([list(event["args"].values()) for event in self.events(path) if event["ph"] == "C"],
                         [[3], [5], [800000]])
        start = answer("summary", SMP)["start_ns"] / US
        for event in self.events(SMP, "--from", "1s", "--to", "1.1s"):
            if event.get("cat") in ("state", "span", "vblank"):
                self.assertTrue(event["ts"] < start + 1.1e6 and event["ts"] + event.get("dur", 0) >= start + 1e6)
        self.assertEqual({event["pid"] for event in self.events(SMP, "--filter", "ml-worker")
                          if event.get("cat") == "state"}, {180})
