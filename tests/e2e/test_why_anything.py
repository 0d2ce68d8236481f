"""why for spans, stretches and traces with no frames, and the summary's states on demand. Times are by construction."""
from support import MS, SECOND, US, Case, answer, output, parse_csv, pick
from test_tasks import IDLE, Log

SERVER, STORE, HOG = ("api", 300, 300), ("store", 400, 400), ("hog", 600, 600)
KWORKER = ("kworker/u8:1", 50, 50)


class Requests(Case):
    """A server on CPU 0 asks a store on CPU 1, at uneven times. Request 7 waits 80 ms longer for the store."""

    def log(self, stall):
        log = Log()
        log.switch(0, SERVER, IDLE)
        log.switch(0, STORE, IDLE, cpu=1)
        for number in range(12):
            at = (number * number * 31 + number * 400 + 10) * MS
            log.add(at, IDLE, "sched_waking: comm=api pid=300 prio=120 target_cpu=000", flags="d.h1.")
            log.switch(at, IDLE, SERVER, "R")
            log.mark(at, SERVER, f"B|300|request {number}")
            log.wake(at + MS, SERVER, STORE)
            log.switch(at + MS, SERVER, IDLE)
            log.switch(at + MS, IDLE, STORE, "R", cpu=1)
            log.mark(at + MS, STORE, "B|400|lookup", cpu=1)
            if number == 7:
                self.stalled = at + 2 * MS
                stall(log, self.stalled)
                at += 80 * MS
            log.mark(at + 3 * MS, STORE, "E|400", cpu=1)
            log.wake(at + 3 * MS, STORE, SERVER, cpu=1)
            log.switch(at + 3 * MS, STORE, IDLE, cpu=1)
            log.switch(at + 3 * MS, IDLE, SERVER, "R")
            log.mark(at + 4 * MS, SERVER, "E|300")
            log.switch(at + 4 * MS, SERVER, IDLE)
        return self.save(log.text())

    @staticmethod
    def preempted(log, at):
        log.switch(at, STORE, HOG, "R", cpu=1)
        log.switch(at + 80 * MS, HOG, STORE, cpu=1)

    @staticmethod
    def in_state_d(before_waking):
        def stall(log, at):
            log.switch(at, STORE, IDLE, "D", cpu=1)
            log.switch(0, KWORKER, IDLE, "I", cpu=2)
            woken = at + 80 * MS - before_waking
            log.add(woken, IDLE, "sched_waking: comm=kworker/u8:1 pid=50 prio=120 target_cpu=002", 2, "d.h1.")
            log.switch(woken, IDLE, KWORKER, "R", cpu=2)
            log.add(at + 80 * MS, KWORKER, "sched_waking: comm=store pid=400 prio=120 target_cpu=001", 2, "d..2.")
            log.switch(at + 80 * MS, KWORKER, IDLE, "I", cpu=2)
            log.switch(at + 80 * MS, IDLE, STORE, "R", cpu=1)
        return stall

    def why_span(self, path, number):
        spans = parse_csv(output("spans", path, "--filter", f"^request.{number}$"))
        return answer("why", path, "--span", spans[0]["id"])

    def test_a_span_is_followed_to_its_root(self):
        why = self.why_span(self.log(self.preempted), 7)
        self.assertEqual(pick([why], "cause", "culprit", "root_cause", "root_culprit", "detail", "usual_ns"),
                         [("blocked", "store", "runnable", "hog", "request 7 > lookup", 4 * MS)])
        self.assertEqual(pick(why["by_cause"], "cause", "time_ns", "usual_ns"),
                         [("blocked", 82 * MS, 2 * MS), ("cpu", 2 * MS, 2 * MS)])
        self.assertEqual(pick(why["by_span"], "span", "time_ns", "usual_ns"),
                         [("request 7", 84 * MS, 4 * MS), ("lookup", 82 * MS, 2 * MS)])
        self.assertEqual(pick(why["path"], "thread", "state", "depth", "waiter", "blamed"),
                         [("api", "running", 0, None, False), ("store", "running", 1, "api", False),
                          ("store", "runnable", 1, "api", True), ("store", "running", 1, "api", False),
                          ("api", "running", 0, None, False)])

    def test_a_kworker_passes_on_an_interrupt_or_holds_a_lock(self):
        for at_work, root in ((20 * US, ("io", None)), (90 * MS, ("cpu", "kworker/u8:1"))):
            why = self.why_span(self.log(self.in_state_d(at_work)), 7)
            self.assertEqual(pick([why], "root_cause", "root_culprit"), [root])

    def test_an_answer_says_when_it_is_only_the_largest_part(self):
        path = self.log(self.preempted)
        span = parse_csv(output("spans", path, "--filter", "^request.3$"))[0]["id"]
        self.assertIn("It is not slow", output("why", path, "--span", span))
        stretch = ("--tid", 300, "--from", f"{self.stalled}ns", "--to", f"{self.stalled + 50 * MS}ns")
        self.assertIn("There is no baseline. Its largest part", " ".join(output("why", path, *stretch).split()))
        why = answer("why", path, *stretch)
        self.assertEqual(pick([why], "cause", "root_cause", "root_culprit"), [("blocked", "runnable", "hog")])
        self.assertEqual(why["end_ns"] - why["begin_ns"], 50 * MS)

    def test_with_no_frames_or_jobs_the_unusual_is_explained(self):
        why = answer("why", self.log(self.preempted))
        self.assertEqual(sorted(pick(why["spans"], "tid", "root_cause", "root_culprit")),
                         [(300, "runnable", "hog"), (400, "runnable", "hog")])
        self.assertEqual(pick(why["stalls"], "tid", "begin_ns", "culprit"), [(400, 100 * SECOND + self.stalled, "hog")])

    def test_what_is_not_there_is_wrong_usage(self):
        path = self.log(self.preempted)
        self.assert_fails(2, "the trace has 24 spans", "why", path, "--span", 25)
        self.assert_fails(2, "no such thread", "why", path, "--tid", 301)
        self.assert_fails(2, "no such thread within that range", "why", path, "--tid", 300, "--from", "100s")
        self.assert_fails(2, "cannot be used together", "why", path, "--tid", 300, "--span", 1)


class StatesOnDemand(Case):
    def test_a_cause_that_began_far_from_any_late_frame_is_named(self):
        """The hog has had CPU 1 since the start, so no event near the late frame shows who runs there."""
        game, loader = ("game", 500, 500), ("loader", 501, 500)
        log, at = Log(), 0
        log.switch(0, loader, HOG, cpu=1)
        for number in range(3000):
            at += 16 * MS
            log.add(at, IDLE, "sched_waking: comm=game pid=500 prio=120 target_cpu=000", flags="d.h1.")
            log.switch(at, IDLE, game, "R")
            log.mark(at, game, "B|500|draw")
            if number == 1500:
                log.add(at + MS, game, "sched_waking: comm=loader pid=501 prio=120 target_cpu=001")
                log.switch(at + MS, game, IDLE)
                at += 48 * MS
                log.switch(at, HOG, loader, "R", cpu=1)
                log.wake(at + MS, loader, game, cpu=1)
                log.switch(at + MS, loader, HOG, cpu=1)
                log.switch(at + MS, IDLE, game, "R")
            log.mark(at + 3 * MS + number % 97 * US, game, "E|500")
            log.switch(at + 4 * MS, game, IDLE)
        verdict = answer("summary", self.save(log.text()))["verdicts"][0]["text"]
        self.assertIn("1 of its 3,000 frames is late: blocked by loader (waiting for a CPU behind hog).", verdict)
