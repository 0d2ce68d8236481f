"""What lasts across a window or a cut is in it: a hung job, a long frame, an open span, a running thread."""
import perf_writer
import perfetto_writer
import samples
from support import MS, SECOND, US, Case, answer, jobs, output, parse_csv, pick, run, texts
from writer import Task, Trace

START = samples.START
GAME, SPINNER = Task(401, "game", 0), Task(500, "spinner", 1)
LOADER, TICKER = Task(600, "loader", 2), Task(7, "tick", 3)
STRETCH = ("--from", "5s", "--to", "5.1s")
CONTAINERS = {"text": Trace.text, "trace.dat": Trace.dat, "perf.data": lambda trace: perf_writer.Perf(trace).write(),
              "Perfetto": perfetto_writer.pftrace}


def switch(trace, time, old, new, state=1):
    trace.add(time, old, "sched_switch/whole", prev_comm=old.comm, prev_pid=old.pid, prev_state=state,
              next_comm=new.comm, next_pid=new.pid)


def idle(cpu):
    return Task(0, f"swapper/{cpu}", cpu)


def ten_seconds():
    """Only a thread on CPU 3 has events near 5 s."""
    trace = Trace()
    for tick in range(1000):
        switch(trace, START + tick * 10 * MS, idle(3), TICKER, 0)
        switch(trace, START + tick * 10 * MS + MS, TICKER, idle(3))
    return trace


def rows(*arguments):
    return parse_csv(output(*arguments))


class Lasting(Case):
    def views(self, trace):
        """The arguments that show the stretch: as a window, as a cut, and as a cut of that cut."""
        for name, write in CONTAINERS.items():
            path, cut, again = self.save(write(trace)), self.directory / "cut", self.directory / "again"
            output("cut", path, *STRETCH, "-o", cut)
            output("cut", cut, "--from", "0", "--to", "100s", "-o", again)
            self.assertLess(cut.stat().st_size, path.stat().st_size / 2)
            for view in ((path, "--window", "5,5.1"), (cut,), (again,)):
                with self.subTest(name, view=view):
                    self.check(view)

    def test_open_spans(self):
        trace = ten_seconds()
        for second, text in ((1, "B|600|load level"), (2, "B|600|read 100% of it"), (3, "S|600|download|7"),
                             (4, "B|600|ends before"), (4.5, "E|600"), (5.05, "B|600|begins inside"), (6, "E|600"),
                             (7, "F|600|download|7"), (8, "E|600"), (9, "E|600")):
            trace.add(START + int(second * SECOND), LOADER, "print", buf=text)
        self.check = lambda view: self.assertEqual(
            sorted(pick(rows("spans", *view), "name", "begin_ns", "duration_ns")),
            [("begins inside", START + 5050 * MS, 950 * MS), ("download", START + 3 * SECOND, 4 * SECOND),
             ("load level", START + SECOND, 8 * SECOND), ("read 100% of it", START + 2 * SECOND, 6 * SECOND)])
        self.views(trace)

    def test_a_thread_that_runs_throughout_and_one_that_waits_for_it(self):
        trace, starved = ten_seconds(), Task(501, "starved", 1)
        switch(trace, START + SECOND, starved, SPINNER, 0)
        switch(trace, START + 9 * SECOND, SPINNER, starved)

        def check(view):
            found = {row["comm"]: row for row in rows("threads", "--csv", *view)}
            self.assertAlmostEqual(found["spinner"]["running_ns"], 100 * MS, delta=10 * MS)
            self.assertAlmostEqual(found["starved"]["runnable_ns"], 100 * MS, delta=10 * MS)

        self.check = check
        self.views(trace)

    def test_a_stretch_with_no_events_but_an_open_span(self):
        trace, cut = Trace(), self.directory / "cut"
        for second, text in ((0, "B|600|secret"), (0.1, "E|600"), (1, "B|600|stuck"), (6, "E|600"), (10, "secret")):
            trace.add(START + int(second * SECOND), LOADER, "print", buf=text)
        output("cut", self.save(trace.dat()), *STRETCH, "-o", cut)
        self.assertEqual(pick(rows("spans", cut), "name", "duration_ns"), [("stuck", 5 * SECOND)])
        self.assertNotIn(b"secret", cut.read_bytes())

    def test_a_long_frame(self):
        trace, time = ten_seconds(), START + 4200 * MS
        for frame in range(60):
            length = 1120 * MS if frame == 20 else 16 * MS
            trace.add(time, GAME, "print", buf="B|401|frame")
            trace.add(time + length - MS, GAME, "print", buf="E|401")
            time += length

        def check(view):
            late = [row for row in rows("frames", "--csv", *view) if row["late"] == "1"]
            self.assertEqual(pick(late, "begin_ns", "duration_ns"), [(START + 4520 * MS, 1119 * MS)])
            self.assertEqual(run("check", *view, "--of", "frames", "--budget", "max(duration)<1s").returncode, 1)

        self.check = check
        self.views(trace)

    def test_a_hung_job(self):
        trace = ten_seconds()
        for number in range(20):
            at = START + 4 * SECOND + number * 16 * MS
            samples.add_scheduler(trace, samples.Job(number, GAME, number + 1, at, at + 20 * US, None, at + MS), "gfx")
        trace.unsorted.remove([event for event in trace.events if event.name == "drm_sched_job_done"][-1])

        def check(view):
            self.assertEqual(pick(jobs(*view), "enqueue_ns", "end_ns")[-1], (at, None))
            self.assertRegex(texts(answer("summary", *view)["findings"]), "has not finished")

        self.check = check
        self.views(trace)
