"""Render stages as each producer's source writes them. Times are in microseconds from START."""
import perfetto_writer as pb
import samples
from perfetto_writer import CLEARS, packet
from samples import START, Job
from support import US, Case, answer, jobs, output, parse_csv, pick, warnings
from writer import Task, Trace

ODD_NAMES = ("vkcube", "7z", "a-01-b", "My Game 2", "x-copy-1-y", "my-render", "q-queue-1", "app-CL", "")
INTEL_KINDS = ("queue", "frame", "cmd-buffer", "internal-ops", "stall", "compute", "as-build", "RT", "render-pass",
               "blorp", "draw", "draw_mesh")
OLD_INTEL_KINDS = ("cmd-buffer", "stall", "compute", "render-pass", "blorp", "draw", "draw_mesh")
FIRST_LABEL_ID = 1 << 32


class Producer:
    """One context of one process. Like Mesa, it numbers its names from 1 and sends them ahead in one table."""

    def __init__(self, pid=4100, gpu=0, context=1, writer=None):
        self.pid, self.gpu, self.context, self.writer = pid, gpu, context, writer or pid
        self.ids, self.events = {}, b""

    def write(self, fields, at=None):
        return packet({79: self.writer, **fields}, None if at is None else START + at * US, self.pid + self.context)

    def id_of(self, name):
        return name if isinstance(name, int) else self.ids.setdefault(name, len(self.ids) + 1)

    def stage(self, queue, name, begin, end, submission=None, more=None):
        event = {1: 0, 2: (end - begin) * US, 5: self.context, 10: submission, 11: self.gpu,
                 13: self.id_of(queue), 14: self.id_of(name), **(more or {})}
        self.events += self.write({53: event}, begin)
        return self

    def submit(self, at, submission, queue=None):
        self.events += self.write({65: {2: {4: queue, 6: submission}}}, at)
        return self

    def table(self, more=()):
        names = [{1: number, 2: name} for name, number in self.ids.items()]
        return self.write({13: CLEARS, 12: {23: {1: self.context, 2: self.pid}, 24: [*names, *more]}})

    def __bytes__(self):
        return self.table() + self.events


def intel(process, queue, kind, kinds=INTEL_KINDS):
    return f"{process:.10}-{queue}-{kinds.index(kind):0{2 if kinds is INTEL_KINDS else 1}}-{kind}"


def intel_frames(producer, process="game", queue="render0", kinds=INTEL_KINDS, count=3):
    """A command buffer of 2 ms in each 16 ms, with a stage of every other kind in it or around it."""
    for number in range(count):
        at = 16000 * number + 1000
        producer.submit(at - 500, number, 0xAB00)
        for place, kind in enumerate(kinds):
            begin, end = {"cmd-buffer": (0, 2000), "frame": (-900, 15000), "queue": (-100, 9000)}.get(
                kind, (100 * place, 100 * place + 90))
            producer.stage(intel(process, queue, kind, kinds), kind, at + begin, at + end, number)
    return producer


class StageCase(Case):
    def path(self, *parts):
        return self.save(b"".join(map(bytes, parts)))

    def ran(self, *parts):
        listed = jobs(self.path(*parts))
        return [(row["block"], (row["begin_ns"] - START) // US, row["exec_ns"] // US) for row in listed]

    def stages(self, *parts):
        return parse_csv(output("stages", self.path(*parts)))


class Queues(StageCase):
    def test_every_intel_row_of_every_engine_whatever_the_process_is_called(self):
        engines = {"render0": "render0", "render": "render0", "compute": "compute", "blitter": "blitter",
                   "compute1": "compute1", "copy0": "copy0", "video0": "video0", "video-enh0": "video-enh0"}
        for kinds in (INTEL_KINDS, OLD_INTEL_KINDS):
            for process, (queue, block) in zip(ODD_NAMES * 2, list(engines.items()) * 2):
                with self.subTest(process=process, queue=queue):
                    self.assertEqual(self.ran(intel_frames(Producer(), process, queue, kinds)),
                                     [(block, 1000 + 16000 * number, 2000) for number in range(3)])

    def test_opengl_and_vulkan_share_the_render_engine(self):
        shell = Producer(900, gpu=128).stage(intel("kwin", "render", "cmd-buffer"), "batch", 5000, 6000, 1)
        self.assertEqual(self.ran(intel_frames(Producer(gpu=128), count=1), shell),
                         [("render0", 1000, 2000), ("render0", 5000, 1000)])

    def test_a_chore_before_the_command_buffer_does_not_name_the_job(self):
        game = Producer().stage(intel("game", "render0", "internal-ops"), "trace_copy", 0, 100, 4)
        game.stage(intel("game", "render0", "cmd-buffer"), "cmd_buffer", 100, 2000, 4)
        self.assertEqual(pick(jobs(self.path(game)), "type", "exec_ns"), [("cmd_buffer", 2000 * US)])

    def test_radeonsi_counts_from_0_and_names_its_gpu_by_a_hash(self):
        def gears(pid, gpu):
            producer = Producer(pid, gpu).submit(0, 0, 0xAB00)
            for at, row in ((100, "2-draw"), (600, "2-draw"), (1100, "1-compute")):
                producer.stage(f"glxgears-render-{row}", row[2:], at, at + 500, 0)
            return producer

        self.assertEqual(pick(jobs(self.path(gears(10, 0xDEADBEEF))), "block", "enqueue_ns", "exec_ns"),
                         [("render0", START, 1500 * US)])
        self.assertCountEqual(self.ran(gears(10, 0xDEADBEEF), gears(20, 0x12345678)),
                              [("render0", 100, 1500), ("GPU1 render0", 100, 1500)])

    def test_turnips_labels_warnings_and_concurrent_binning_are_no_work_of_their_own(self):
        for process in (*ODD_NAMES, None):
            row = lambda number, name: name if process is None else f"{process}-{number:02}-{name}"
            game = Producer()
            for number, at in ((1, 1000), (2, 4000)):
                game.stage(row(2, "GPU Queue 1"), "Concurrent Binning", at - 900, at - 100, number)
                game.stage(row(3, "Performance Warnings"), "Disable LRZ", at + 10, at + 20, number)
                game.stage(row(1, "GPU Queue 0"), "Command Buffer", at, at + 3000, number)
            game.stage(row(0, "Annotations"), "scene", 500, 9000, 2)
            self.assertEqual(self.ran(game), [("GPU Queue 0", 1000, 3000), ("GPU Queue 0", 4000, 3000)], process)
            self.assertEqual([row["job"] for row in self.stages(game) if "Binning" in row["name"]], ["1", "2"])

    def test_v3d_has_three_engines_for_all_processes(self):
        producers = []
        for place, process in enumerate(ODD_NAMES):
            at, app = 10000 * place, Producer(100 * place + 100)
            for queue, begin, end in (("CL", 10, 2000), ("CSD", 2000, 3000), ("TFU", 3000, 3500),
                                      ("CPU", 3500, 3600), ("CL", 3600, 4000)):
                app.stage(f"{process}-{queue}", queue, at + begin, at + end)
            producers.append(app.stage(f"{process}-_Driver", "CMDBUF", at, at + 4010))
        self.assertEqual(self.ran(*producers), [
            (block, 10000 * place + begin, length) for place in range(len(ODD_NAMES))
            for block, begin, length in (("CL", 10, 1990), ("CSD", 2000, 1000), ("TFU", 3000, 500), ("CL", 3600, 400))])

    def test_a_label_that_outlasts_its_job_does_not_swallow_the_next(self):
        app = Producer().stage("app-CL", "CL", 0, 1000).stage("app-CL", "CL", 1000, 1200)
        self.assertEqual(self.ran(app.stage("app-_Driver", "CMDBUF", 400, 1300)), [("CL", 0, 1000), ("CL", 1000, 200)])

    def test_panvks_queues_run_side_by_side(self):
        for process in ODD_NAMES:
            app = Producer().stage(f"{process}-queue-0", "CMDBUF", 0, 900)
            app.stage(f"{process}-queue-1", "CMDBUF", 50, 2000)
            self.assertEqual(self.ran(app), [("queue-0", 0, 900), ("queue-1", 50, 1950)])

    def test_a_stage_is_called_by_its_own_name_if_the_trace_has_it(self):
        app = Producer().stage("stream", "Kernel", 0, 10, more={17: "gemm"})
        app.stage("stream", "Kernel", 20, 30, more={20: 7})
        app.stage("stream", "Kernel", 40, 50, more={20: 8}).stage("stream", "Kernel", 60, 70, more={17: ""})
        listed = self.stages(app.table(), app.write({12: {2: {1: 7, 2: "relu"}}}), app.events)
        self.assertEqual([row["name"] for row in listed], ["gemm", "relu", "Kernel", "Kernel"])


class Overlaps(StageCase):
    def test_a_job_within_anothers_preempted_it(self):
        game = Producer().stage(intel("game", "render0", "cmd-buffer"), "cmd_buffer", 0, 10000, 1)
        shell = Producer(900).stage(intel("kwin", "render", "cmd-buffer"), "batch", 3000, 4000, 1)
        self.assertEqual(pick(jobs(self.path(game, shell)), "exec_ns", "slices", "flags"),
                         [(9000 * US, 2, "guessed"), (1000 * US, 1, None)])

    def test_malis_stages_begin_when_they_are_queued(self):
        app = Producer().stage("fragment", "fragment", 0, 5000, 1).stage("fragment", "fragment", 1000, 5500, 1)
        app.stage("fragment", "fragment", 2000, 8000, 2).stage("non-fragment", "vertex", 3000, 4000, 3)
        self.assertCountEqual(self.ran(app),
                              [("fragment", 0, 5500), ("fragment", 5500, 2500), ("non-fragment", 3000, 1000)])

    def test_panfrosts_stages_overlap_on_one_queue_with_no_submission_ids(self):
        app = Producer().stage("GPU Queue", "Fragment", 0, 4000).stage("GPU Queue", "Vertex/Tiler", 2000, 5000)
        self.assertEqual(self.ran(app), [("GPU Queue", 0, 4000), ("GPU Queue", 4000, 1000)])

    def test_an_engine_is_never_busy_for_longer_than_time_passes(self):
        spans = [(37 * number % 500 * 10, 37 * number % 500 * 10 + 13 * number % 70 * 10 + 10) for number in range(200)]
        path = self.path(*(Producer(100 + 2 * place).stage("q", "work", *span) for place, span in enumerate(spans)))
        covered = {tick for begin, end in spans for tick in range(begin, end)}
        self.assertEqual(sum(row["exec_ns"] or 0 for row in jobs(path)), len(covered) * US)


class Submits(StageCase):
    def test_two_queues_that_count_alike_get_their_own_submits(self):
        game, wanted = Producer(), []
        for number in range(4):
            at, lag = 20000 * number, 3000 if number == 0 else 100
            # Only in the first frame does one queue's work begin before the other's is submitted.
            compute_begin = 300 if number % 2 else 4000
            for queue, handle, submitted, begin in (("render0", 1, 0, 500), ("compute0", 2, lag, compute_begin)):
                game.submit(at + submitted, number, handle)
                game.stage(intel("game", queue, "cmd-buffer"), "cmd_buffer", at + begin, at + begin + 2000, number)
                wanted.append((queue, START + (at + submitted) * US, None))
        self.assertCountEqual(pick(jobs(self.path(game)), "block", "enqueue_ns", "flags"), wanted)

    def test_where_nothing_tells_them_apart_they_are_guessed(self):
        game = Producer().submit(0, 1, 1).submit(100, 1, 2)
        game.stage(intel("game", "render0", "cmd-buffer"), "cmd_buffer", 500, 900, 1)
        game.stage(intel("game", "compute0", "cmd-buffer"), "cmd_buffer", 600, 900, 1)
        self.assertEqual(pick(jobs(self.path(game)), "flags"), [("guessed",)] * 2)

    def test_an_id_that_is_used_again_and_again(self):
        game = Producer()
        for number in range(100):
            game.submit(2000000 * number, 7).stage("q", "work", 2000000 * number + 50, 2000000 * number + 90, 7)
        self.assertEqual(pick(jobs(self.path(game)), "wait_ns"), [(50 * US,)] * 100)

    def test_the_kernels_job_is_found_behind_any_number_of_short_ones(self):
        trace, app = Trace(), Task(4100, "game", 0)
        samples.add_scheduler(trace, Job(0, app, 1, START, START + 10 * US, None, START + 9000 * US), "gfx")
        for number in range(1, 60):
            at = START + 100 * number * US
            samples.add_scheduler(trace, Job(number, app, number + 1, at, at + US, None, at + 20 * US), "sdma")
        trace.events.sort(key=lambda event: event.time)
        listed = jobs(self.path(pb.pftrace(trace), Producer().stage("q", "work", 50, 8900, 1)))
        self.assertEqual(len(listed), 60)
        self.assertEqual([row["exec_ns"] for row in listed if row["block"] == "gfx"], [8850 * US])


class LostNames(StageCase):
    def test_names_and_the_process_come_from_the_next_table(self):
        game = intel_frames(Producer(writer=450))
        game.stage(intel("game", "render0", "cmd-buffer"), FIRST_LABEL_ID, 1100, 1200, 0)
        path = self.path(game.events, game.table([{1: FIRST_LABEL_ID, 2: "another label"}]))
        self.assertEqual(pick(jobs(path), "block", "type", "exec_ns"), [("render0", "cmd-buffer", 2000 * US)] * 3)
        listed = parse_csv(output("stages", path))
        self.assertNotIn("another label", [row["name"] for row in listed])

    def test_a_services_context_gets_its_process_from_the_next_table(self):
        app = Producer(700, writer=450).stage("q", "work", 0, 10)
        self.assertEqual(pick(jobs(self.path(app.events, app.table())), "pid"), [(700,)])

    def test_rows_that_are_never_named_make_no_jobs_and_no_idle_time(self):
        shell = Producer(900)
        for at in (0, 60000):
            shell.stage(intel("kwin", "render", "cmd-buffer"), "batch", at, at + 50, at + 1)
        path = self.path(intel_frames(Producer()).events, shell)
        self.assertEqual(pick(jobs(path), "pid"), [(900,)] * 2)
        self.assertIn(f"no job for {3 * len(INTEL_KINDS)} render stages", warnings(path))
        self.assertEqual(pick(answer("summary", path)["blocks"], "unseen_ns"), [((47000 + 1000 - 100) * US,)])

    def test_an_id_whose_meaning_changes_is_not_read_backwards(self):
        game = intel_frames(Producer())
        first = game.table()
        game.ids = {name: number % len(game.ids) + 1 for name, number in game.ids.items()}
        self.assertEqual(jobs(self.path(game.events, first, game.table())), [])

    def test_a_writers_only_queue_of_work_needs_no_name(self):
        game = Producer().stage("main", "buffer", 0, 1000, 1).stage("labels", FIRST_LABEL_ID, 0, 5000, 1)
        self.assertEqual(self.ran(game.events), [("queue 1", 0, 1000)])

    def test_the_older_form_prefers_its_own_later_list_to_another_writers(self):
        listing = lambda queue, sequence: packet({53: {7: {2: {1: queue}, 3: {1: "Surface"}}}}, 0, sequence)
        work = packet({79: 900, 53: {1: 0, 2: 1000 * US, 3: 0, 4: 0}}, START, 2)
        self.assertEqual(self.ran(listing("theirs", 1), work, listing("ours", 2)), [("ours", 0, 1000)])
        self.assertEqual(self.ran(work, listing("theirs", 1)), [("theirs", 0, 1000)])


class Limits(StageCase):
    def test_stages_past_the_last_block_are_counted_and_the_others_keep_their_jobs(self):
        app = Producer()
        for number in range(4100):
            app.stage(f"stream {number}", "work", number, number + 1)
        path = self.path(app.stage("stream 0", "work", 9000, 9001))
        self.assertEqual(len(jobs(path)), 4097)
        self.assertIn("no job for 4 render stages: a trace can have at most 4096 blocks", warnings(path))
