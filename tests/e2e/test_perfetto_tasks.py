"""Whose events a Perfetto trace holds: PID namespaces, tracks under tracks, and the names of processes."""
from collections import Counter

import perfetto_writer as pb
from perfetto_writer import BEGIN, CLEARS, END, packet
from samples import START
from support import MS, Case, answer, jobs, output, parse_csv, pick, texts, warnings

KTHREADD = {1: 2, 2: 0, 3: "kthreadd"}
KWORKER = {1: 3, 2: 2, 3: "kworker/0:0"}


def tree(*processes, threads=()):
    return packet({2: {1: [KTHREADD, KWORKER, *processes], 2: list(threads)}}, sequence=99)


def program(writer, pid, tid, name, sequence, uuid=None, length=3 * MS):
    """One span on one thread, as the SDK writes it. `writer` is the trusted_pid."""
    uuid = uuid or sequence * 10
    write = lambda fields, time=None: packet({79: writer, **fields}, time, sequence)
    return (
        write({13: CLEARS, 59: {11: {11: uuid + 1}}})
        + write({60: {1: uuid, 3: {1: pid, 6: name}}})
        + write({60: {1: uuid + 1, 5: uuid, 4: {1: pid, 2: tid, 5: name}}})
        + write({11: {9: BEGIN, 23: name}}, START + sequence * MS // 4)
        + write({11: {9: END}}, START + sequence * MS // 4 + length)
    )


def gpu_work(writer, pid, sequence, at=0, context=1):
    names = {23: {1: context, 2: pid}, 24: [{1: 8, 2: "queue"}, {1: 9, 2: "work"}]}
    event = {1: 1, 2: MS, 5: context, 10: 1, 13: 8, 14: 9}
    return packet({79: writer, 12: names, 53: event}, START + at * MS, sequence)


def submit(writer, pid, tid, at=0):
    return packet({79: writer, 65: {2: {2: pid, 3: tid, 6: 1}}}, START + (at - 1) * MS, 1000 + at)


def ran(tid, comm):
    switches = [(0, "swapper", tid, comm), (tid, comm, 0, "swapper")]
    return packet({1: {1: 0, 2: [{1: START + place * 20 * MS, 2: old, 4: {1: was, 2: old, 4: 1, 5: name, 6: new}}
                                 for place, (old, was, new, name) in enumerate(switches)]}}, sequence=98)


class TaskCase(Case):
    def spans(self, *parts):
        listed = parse_csv(output("spans", self.save(b"".join(parts))))
        return [(row["name"], int(row["tid"] or 0), int(row["tgid"] or 0), row["duration_ns"]) for row in listed]

    def owners(self, *parts):
        return [row["pid"] for row in jobs(self.save(b"".join(parts)))]


class Namespaces(TaskCase):
    def test_two_sandboxes_with_equal_ids_and_uuids_wherever_the_tree_is(self):
        listed = tree({1: 4000, 3: "one", 6: [77, 2]}, {1: 5000, 3: "two", 6: pb.varint(88) + pb.varint(2)},
                      threads=[{1: 4001, 3: 4000, 4: [78, 3]}, {1: 5001, 3: 5000, 4: [89, 3]}])
        programs = program(4000, 2, 3, "one", 1, uuid=7) + program(5000, 2, 3, "two", 2, uuid=7, length=5 * MS)
        for parts in ((listed, programs), (programs, listed)):
            self.assertEqual(self.spans(*parts), [("one", 4001, 4000, 3 * MS), ("two", 5001, 5000, 5 * MS)])

    def test_without_a_tree_the_process_is_the_writer_and_only_its_main_thread_is_known(self):
        programs = program(4000, 2, 2, "one", 1) + program(5000, 2, 3, "two", 2) + program(6000, 412, 415, "three", 3)
        self.assertEqual(
            self.spans(programs),
            [("one", 4000, 4000, 3 * MS), ("two", 0, 5000, 3 * MS), ("three", 0, 6000, 3 * MS)],
        )
        self.assertIn("unknown for 2 tasks in a PID namespace", warnings(self.save(programs)))

    def test_threads_with_no_id_keep_their_names_and_frames(self):
        for writers in ((4000, 5000), (None, None)):
            parts = [ran(2, "kthreadd")]
            for track, writer, name in zip((8, 9), writers, ("one", "two")):
                parts.append(packet({79: writer, 60: {1: track, 4: {1: 2, 2: 3, 5: name}}}))
                parts += [pb.track_event(START + number * 16 * MS + lag, kind, track, "eglSwapBuffers")
                          for number in range(30) for lag, kind in ((0, BEGIN), (MS, END))]
            path = self.save(b"".join(parts))
            self.assertEqual(Counter(pick(parse_csv(output("spans", path)), "comm", "tid", "depth")),
                             {("one", None, "0"): 30, ("two", None, "0"): 30})
            self.assertEqual(Counter(row["comm"] for row in parse_csv(output("frames", "--csv", path))),
                             {"one": 30, "two": 30})

    def test_the_hosts_thread_keeps_its_name_and_process(self):
        path = self.save(program(4000, 2, 3, "game", 1) + ran(3, "kworker/0:0") + tree({1: 4000, 3: "game", 6: 2}))
        self.assertEqual(
            pick(parse_csv(output("threads", "--csv", path)), "tid", "tgid", "comm"), [("3", "3", "kworker/0:0")]
        )
        self.assertEqual(pick(parse_csv(output("spans", path)), "tgid", "running_ns"), [("4000", None)])

    def test_a_browser_writes_for_renderers_that_know_their_pid_and_not_their_tids(self):
        listed = tree({1: 900, 3: "chrome"}, {1: 950, 3: "chrome", 6: [5, 1]}, {1: 960, 3: "chrome", 6: [6, 1]},
                      threads=[{1: 957, 3: 950, 4: [9, 4]}, {1: 967, 3: 960, 4: [10, 4]}])
        for writer in (900, None):
            programs = (program(writer, 900, 901, "io", 1) + program(writer, 950, 4, "compositor", 2)
                        + program(writer, 960, 4, "compositor", 3) + program(writer, 960, 1, "main", 4))
            self.assertEqual(
                [span[1:3] for span in self.spans(programs, listed)], [(901, 900), (957, 950), (967, 960), (960, 960)]
            )

    def test_on_linux_a_late_process_has_no_thread_with_an_id_from_the_boot(self):
        for tid, shown in ((299, 0), (300, 300)):
            spans = self.spans(program(950, 950, tid, "a", 1), ran(7, "kworker/0:1"))
            self.assertEqual(spans, [("a", shown, 950, 3 * MS)])

    def test_a_tid_that_two_processes_claim_is_neithers(self):
        self.assertEqual(
            self.spans(program(None, 950, 4, "one", 1), program(None, 960, 4, "two", 2)),
            [("one", 0, 950, 3 * MS), ("two", 0, 960, 3 * MS)],
        )

    def test_without_trusted_pid_an_id_must_fit_one_process(self):
        one, two = {1: 4000, 3: "one", 6: 2}, {1: 5000, 3: "two", 6: 2}
        self.assertEqual(self.owners(gpu_work(None, 2, 1), tree(one)), [4000])
        self.assertEqual(self.owners(gpu_work(None, 2, 1), gpu_work(None, 2, 2, at=2), tree(one, two))[0], None)
        self.assertEqual(self.owners(gpu_work(None, 2, 1), ran(2, "kthreadd")), [None])
        self.assertEqual(self.owners(gpu_work(None, 700, 1), tree(one)), [700])

    def test_a_submit_is_its_threads_on_the_host(self):
        listed = tree({1: 4000, 3: "one", 6: 2}, {1: 5000, 3: "two", 6: 2}, threads=[{1: 4009, 3: 4000, 4: 11}])
        path = self.save(submit(4000, 2, 11) + gpu_work(4000, 2, 1) + submit(5000, 2, 11, 5) + gpu_work(5000, 2, 2, 5)
                         + listed)
        self.assertEqual(pick(jobs(path), "pid", "enqueue_ns"), [(4009, START - MS), (5000, START + 4 * MS)])

    def test_a_service_that_writes_for_others_gives_the_hosts_ids(self):
        container = tree({1: 450, 3: "gpuservice"}, {1: 700, 3: "app"}, {1: 9000, 3: "other", 6: 700})
        self.assertEqual(self.owners(gpu_work(450, 700, 1)), [700])
        self.assertEqual(self.owners(gpu_work(450, 700, 1), container), [700])
        self.assertEqual(self.owners(gpu_work(450, 70, 1), gpu_work(450, 80, 1, at=2, context=2)), [70, 80])
        frame = {4: {1: 1, 2: 5, 4: 70, 5: "Main"}}
        path = self.save(packet({79: 450, 76: frame}, START) + packet({79: 450, 76: {5: {1: 1}}}, START + MS))
        self.assertEqual(pick(parse_csv(output("frames", "--csv", path)), "tgid"), [("70",)])


class Tracks(TaskCase):
    def test_a_track_under_a_threads_is_that_threads_however_deep_and_may_overlap_its_spans(self):
        chain = b"".join(packet({60: {1: uuid, 5: uuid - 1}}) for uuid in range(109, 9, -1))
        events = [(0, BEGIN, 9, "own"), (1, BEGIN, 109, "read"), (2, END, 9, None), (5, END, 109, None)]
        self.assertEqual(
            self.spans(*(pb.track_event(START + at * MS, *rest) for at, *rest in events), chain,
                       pb.thread_track(9, 800, 801, "loader")),
            [("own", 801, 800, 2 * MS), ("read", 801, 800, 4 * MS)],
        )

    def test_tracks_that_are_each_others_parents_belong_to_their_writer(self):
        circle = packet({60: {1: 1, 5: 2}}) + packet({60: {1: 2, 5: 1}})
        events = packet({79: 800, 11: {9: BEGIN, 11: 1, 23: "a"}}, START) + pb.track_event(START + MS, END, 1)
        self.assertEqual(self.spans(circle, events), [("a", 800, 800, MS)])


class Names(Case):
    def name_of(self, description):
        frames = b"".join(
            pb.surface_frame(number, 700, "Main", *[(START + number * 16 * MS, START + number * 16 * MS + MS)] * 2)
            for number in range(1, 9)
        )
        path = self.save(frames + description)
        self.assertNotIn("hunter2", output("export", path) + texts(answer("summary", path)["verdicts"]))
        return parse_csv(output("frames", "--csv", path))[0]["comm"]

    def test_a_command_line_in_one_string_gives_its_program(self):
        for command, name in (
            ("mysql -phunter2", "mysql"),
            ("/opt/chrome/chrome --token=a/hunter2", "chrome"),
            ("./game\thunter2", "game"),
            ("sshd: hunter2@pts/0", "sshd"),
            ("Z:\\home\\hunter2\\game.exe -dx11", "game.exe"),
            ("com.example.app:remote", "com.example.app:remote"),
            ("kworker/u8:1", "kworker/u8:1"),
        ):
            self.assertEqual(self.name_of(tree({1: 700, 3: command})), name)

    def test_a_track_names_a_process_by_its_command_line_or_its_role(self):
        for process, name in (
            ({6: "GPU Process"}, "GPU Process"),
            ({6: "game --password hunter2"}, "game"),
            ({6: "/usr/bin/game hunter2"}, "game"),
            ({6: "game hunter2", 2: "game hunter2"}, "game"),
        ):
            self.assertEqual(self.name_of(packet({60: {1: 1, 3: {1: 700, **process}}})), name)
