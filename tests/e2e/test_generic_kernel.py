"""Perfetto's generic kernel events, written as its protos and QNX's producer say. Times are in ms from START."""
from perfetto_writer import packet
from samples import START
from support import MS, Case, answer, output, parse_csv, pick, texts
from terminal import TerminalCase

CREATED, RUNNABLE, RUNNING, SLEEPING, BLOCKED, STOPPED, DEAD, DESTROYED = range(1, 9)
TIMES = ("running_ns", "runnable_ns", "sleeping_ns", "blocked_ns")


def state(at, tid, to, cpu=0, comm=None, **more):
    return packet({117: {1: cpu, 2: comm, 3: tid, 4: to, 5: 10}, **more.get("fields", {})}, START + at * MS)


def tree(threads, processes=()):
    return packet({122: {1: list(processes), 2: threads}})


class GenericKernel(Case):
    def rows(self, command, *parts):
        return parse_csv(output(*command.split(), self.save(b"".join(parts))))

    def times(self, *parts):
        listed = self.rows("threads --csv", *parts)
        return sorted((row["comm"], *((row[key] or 0) // MS for key in TIMES)) for row in listed)

    def test_every_state_of_a_life(self):
        life = ((0, CREATED), (1, RUNNABLE), (3, RUNNING), (7, SLEEPING), (15, BLOCKED), (31, RUNNABLE), (32, RUNNING),
                (40, STOPPED), (72, RUNNING), (73, DEAD), (80, DESTROYED))
        # Only a running state's CPU means anything.
        events = [state(at, 5, to, 2 if to == RUNNING else 0, "worker") for at, to in life]
        self.assertEqual(self.times(*events), [("worker", 13, 3, 40, 16)])

    def test_the_halves_of_a_switch_come_in_either_order(self):
        halves = state(4, 5, RUNNABLE, comm="a"), state(4, 6, RUNNING, comm="b")
        for switch in (halves, halves[::-1]):
            events = state(0, 5, RUNNING, comm="a"), *switch, state(10, 6, SLEEPING, comm="b")
            self.assertEqual(self.times(*events, state(10, 5, RUNNING, comm="a"), state(11, 5, SLEEPING, comm="a")),
                             [("a", 5, 6, 0, 0), ("b", 6, 0, 1, 0)])

    def test_a_thread_that_is_displaced_without_a_word_is_in_no_known_state(self):
        events = state(0, 5, RUNNING, comm="a"), state(4, 6, RUNNING, comm="b"), state(9, 6, RUNNING, 1, "b")
        self.assertEqual(self.times(*events, state(12, 6, DEAD, comm="b")), [("a", 4, 0, 0, 0), ("b", 8, 0, 0, 0)])

    def test_an_id_that_is_used_again_is_another_thread(self):
        events = [state(at + lag, 5, to, comm=comm) for at, comm in ((0, "a"), (10, "b"))
                  for lag, to in ((0, CREATED), (1, RUNNING), (3, DEAD), (4, DESTROYED))]
        self.assertEqual(self.times(*events), [("a", 2, 0, 0, 0), ("b", 2, 0, 0, 0)])

    def test_the_tree_gives_processes_names_and_idle_threads(self):
        main, worker, idle = 700 << 32 | 1, 700 << 32 | 2, 1 << 32 | 1
        events = [state(at, tid, RUNNING) for at, tid in ((0, main), (2, worker), (5, idle))]
        listed = tree([{1: main, 2: 700, 4: 1}, {1: worker, 2: 700}, {1: idle, 2: 1, 5: 1}],
                      [{1: 700, 3: "/bin/screen -p hunter2"}])
        rename = packet({120: {1: worker, 2: "blitter"}}, START + 3 * MS)
        self.assertCountEqual(
            pick(self.rows("threads --csv", *events, rename, state(9, idle, RUNNABLE), listed),
                 "comm", "tgid", "running_ns"),
            [("screen", "700", 2 * MS), ("blitter", "700", 3 * MS)],
        )
        self.assertIn(f"tid={worker} ", self.rows("events", *events)[1]["fields"])

    def test_lost_packets_leave_the_states_unknown(self):
        events = (state(0, 5, RUNNING, comm="a"), state(2, 5, SLEEPING, comm="a"),
                  state(50, 5, RUNNING, comm="a", fields={42: 1}), state(53, 5, SLEEPING, comm="a"))
        self.assertEqual(self.times(*events), [("a", 5, 0, 0, 0)])

    def test_events(self):
        frequency = packet({118: {1: 1, 2: 1_800_000_000}}, START)
        path = self.save(frequency + state(1, 5, RUNNING, 1, "a") + state(4, 5, SLEEPING, 1, "a"))
        self.assertEqual(
            pick(parse_csv(output("events", path)), "cpu", "pid", "comm", "fields")[:2],
            [(None, None, None, "state=1800000 cpu_id=1"),
             (1, 5, "a", "cpu=1 tid=5 comm=a state=running prio=10 is_idle=0")],
        )
        self.assertNotIn("no events", texts(answer("summary", path)["missing"]))


class Screen(TerminalCase):
    def test_the_cpus_have_lanes(self):
        events = state(0, 5, RUNNING, 0, "mixer"), state(0, 6, RUNNING, 1, "decoder"), state(50, 5, SLEEPING)
        self.start(self.save(b"".join(events)), size=(120, 30))
        self.see("CPU 0.*mixer", "CPU 1.*decoder")
