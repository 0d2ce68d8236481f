"""vc4, virtio-gpu, ivpu, host1x, radeon and PowerVR beyond their samples; counters; advice on unread drivers."""
import json
import re

import samples
from formats import IVPU_WORDS
from samples import CLIENTS, INTERRUPT, START, WORKER, Job, add_channel_job, add_signal
from support import MS, TRACES, US, Case, answer, jobs, output, pick, sample_text, texts, trace_cmd
from writer import Trace

GAME, COMPOSITOR = CLIENTS


def at(milliseconds):
    return START + round(milliseconds * MS)


class DriverCase(Case):
    def assert_jobs(self, trace, expected):
        for form in (trace.text(), trace.dat()):
            self.assert_rows(jobs(self.save(form)), expected)

    def assert_awaited(self, trace, job, thread):
        self.assertRegex(" ".join(output("why", self.save(trace.dat()), "--job", job).split()), f"(?i)wait.* {thread}")


class Vc4(DriverCase):
    def binned(self, ioctls, begins):
        """Each job is binned for 4 ms. An interrupt starts those that have no thread."""
        trace = Trace()
        for time, task in ioctls:
            trace.add(at(time), task, "vc4_submit_cl_ioctl", bin_cl_size=9)
        for seqno, (time, task) in enumerate(begins):
            trace.add(at(time), task or INTERRUPT, "vc4_submit_cl", seqno=seqno)
            trace.add(at(time + 4), INTERRUPT, "vc4_bcl_end_irq", seqno=seqno)
        return trace

    def owners(self, trace):
        return [
            (row["comm"], row["enqueue_ns"], row["flags"])
            for row in jobs(self.save(trace.text()))
            if row["block"] == "vc4_bin"
        ]

    def test_a_failed_ioctl_leaves_its_neighbours_without_an_enqueue(self):
        trace = self.binned([(0, GAME), (1, GAME), (2, GAME), (20, GAME)], [(0.1, GAME), (4.11, None), (20.1, GAME)])
        self.assertEqual(self.owners(trace), [("game", at(0), None), (None, None, "partial"), ("game", at(20), None)])

    def test_ioctls_that_may_have_raced_are_guessed(self):
        trace = self.binned([(0, GAME), (2, COMPOSITOR), (2.1, GAME)], [(0.1, GAME), (4.11, None), (8.12, None)])
        self.assertEqual(
            self.owners(trace), [("game", at(0), None), ("compositor", at(2), "guessed"), ("game", at(2.1), "guessed")]
        )

    def test_a_thread_that_the_interrupt_lands_on_does_not_get_the_job(self):
        trace = self.binned([(0, GAME), (1.5, GAME), (3, COMPOSITOR)], [(0.1, GAME), (4.11, None), (8.12, None)])
        trace.unsorted = [
            event._replace(task=COMPOSITOR) if event.task == INTERRUPT else event for event in trace.unsorted
        ]
        self.assertEqual(
            [owner[:2] for owner in self.owners(trace)], [("game", at(0)), ("game", at(1.5)), ("compositor", at(3))]
        )

    def test_without_ioctls_the_thread_that_starts_a_job_owns_it(self):
        self.assertEqual(
            self.owners(self.binned([], [(0, GAME), (4.01, None)])),
            [("game", None, "partial"), (None, None, "partial")],
        )

    def test_a_job_whose_begin_was_lost_leaves_its_block_unseen(self):
        trace = self.binned([(0, GAME), (5, COMPOSITOR), (7, GAME)], [(0.1, GAME), (5.1, COMPOSITOR), (9.11, None)])
        trace.unsorted = [event for event in trace.unsorted if event.time != at(5.1)]
        last = jobs(self.save(trace.text()), "--filter", "vc4_bin")[-1]
        self.assertEqual((last["enqueue_ns"], last["idle_ns"]), (at(7), None))

    def test_both_kinds_of_wait_lead_to_the_render(self):
        for begin, end, fence in (
            ("vc4_wait_for_seqno_begin", "vc4_wait_for_seqno_end", {}),
            ("dma_fence_wait_start", "dma_fence_wait_end", dict(driver="vc4", timeline="vc4-v3d", context=1)),
        ):
            trace, rows = samples.vc4(count=1)
            waiter = WORKER._replace(comm="waiter")
            trace.add(rows[1]["begin_ns"], waiter, begin, seqno=1, **fence)
            trace.add(rows[1]["end_ns"] + 9 * US, waiter, end, seqno=1, **fence)
            self.assert_awaited(trace, 2, "waiter")


class VirtioGpu(DriverCase):
    def commands(self, text):
        """(time, is a response, fields) of each line."""
        found = re.findall(r" (\d+)\.(\d+): virtio_gpu_cmd_(\w+): +(.*)", text.decode())
        return [
            (int(whole + part.ljust(9, "0")), kind == "response", dict(re.findall(r"(\w+)=(\w+)", fields)))
            for whole, part, kind, fields in found
        ]

    def test_the_recording_gives_a_job_for_each_command(self):
        path = TRACES / "virtio-gpu.dat"
        commands = self.commands(trace_cmd("report", "-t", path))
        answers = {fields["seqno"]: time for time, is_response, fields in commands if is_response}
        types = {"0x207": "SUBMIT_3D", "0x103": "SET_SCANOUT", "0x104": "RESOURCE_FLUSH"}
        self.assertGreater(len(answers), 100)
        self.assert_rows(
            jobs(path),
            [
                {
                    "job_id": int(fields["seqno"]),
                    "type": types[fields["type"]],
                    "enqueue_ns": time,
                    "end_ns": answers.get(fields["seqno"]),
                    "exec_ns": None,
                    "signals": f"fence:1:{fields['fence_id']}"
                    if fields["flags"] == "0x1" and fields["seqno"] in answers
                    else None,
                }
                for time, is_response, fields in commands
                if not is_response
            ],
        )

    def test_without_seqnos_only_fenced_commands_are_sure(self):
        text = sample_text("virtio-gpu-6.1")
        answers = [
            (int(fields["fence_id"]), time)
            for time, is_response, fields in self.commands(text)
            if is_response and fields["flags"] == "0x1"
        ]
        sure = pick([row for row in jobs("-", stdin=text) if row["flags"] == "latency"], "job_id", "end_ns")
        self.assertGreater(len(sure), 20)
        self.assertEqual(sure, [pair for pair in answers if pair[0] >= sure[0][0]])

    def test_order_gives_the_same_ends_as_seqnos_do(self):
        text = trace_cmd("report", "-t", TRACES / "virtio-gpu.dat")
        unnumbered = re.sub(rb" num_free=\d+ seqno=\d+", b"", text)
        self.assertEqual(pick(jobs("-", stdin=unnumbered), "end_ns")[6:], pick(jobs("-", stdin=text), "end_ns")[6:])

    def test_a_fenced_response_puts_the_order_right_again(self):
        trace, fenced = Trace(), dict(flags=1, fence_id=5)
        for time, event, fields in (
            (0, "queue", dict(type=0x104)),
            (1, "queue", dict(type=0x207, **fenced)),
            (2, "queue", dict(type=0x207)),
            (3, "queue", dict(type=0x301, vq=1)),
            (4, "response", fenced),
            (5, "response", dict(vq=1, **fenced)),
            (6, "response", {}),
        ):
            trace.add(at(time), GAME, f"virtio_gpu_cmd_{event}/6.1", dev=2, **fields)
        self.assert_jobs(
            trace,
            [
                {"type": "RESOURCE_FLUSH", "end_ns": None},
                {"type": "SUBMIT_3D", "end_ns": at(4), "flags": "latency"},
                {"type": "SUBMIT_3D unfenced", "end_ns": at(6), "flags": "guessed latency"},
                {"type": "MOVE_CURSOR", "end_ns": at(5), "block": "virtio2 cursor"},
            ],
        )

    def test_flips_without_a_vblank_counter_give_no_refresh_rate_and_show_only_drawing(self):
        path = TRACES / "virtio-gpu.dat"
        verdicts = texts(answer("summary", path)["verdicts"])
        self.assertRegex(verdicts, r"The display \(flips 0\) shows \d+ fps\.")
        self.assertNotRegex(verdicts, "Hz|kworker.* (runs at|draws)|larger buffer")
        rows = [line.split(",") for line in output("frames", "--csv", "--series", "flips", path).splitlines()]
        drawn = sum(int(row[rows[0].index("jobs")]) for row in rows[1:])
        self.assertAlmostEqual(drawn, len(jobs(path, "--filter", "SUBMIT_3D")), delta=3)


class Ivpu(DriverCase):
    def test_a_retried_ioctl_and_an_id_that_is_used_again_after_a_loss(self):
        trace = Trace()
        for time, word, number in (
            (0, "done", 257),
            (1, "create", 0),
            (2, "create", 0),
            (3, "submit", 256),
            (6, "done", 256),
            (7, "create", 0),
            (8, "submit", 256),
            (9, "done", 256),
        ):
            trace.add(
                at(time),
                WORKER if word == "done" else GAME,
                "job",
                event=IVPU_WORDS[word],
                ctx_id=2,
                engine_id=1,
                job_id=number,
            )
        trace.lose(at(5), WORKER.cpu, 3)
        add_signal(trace, at(9) - US, "intel_vpu", "0000:00:0b.0", 77, 1, WORKER)
        self.assert_jobs(
            trace,
            [
                {"enqueue_ns": at(2), "end_ns": None, "block": "npu copy"},
                {"enqueue_ns": at(7), "end_ns": at(9), "signals": "fence:77:1"},
            ],
        )


class Radeon(DriverCase):
    def test_only_an_awaited_end_is_exact(self):
        trace = Trace()
        trace.add(at(0), GAME, "radeon_cs")
        for time, ring, seqno in ((0.5, 3, 8), (1, 0, 8), (2, 0, 9)):
            trace.add(at(time), GAME, "radeon_fence_emit", ring=ring, seqno=seqno)
        trace.add(at(3), COMPOSITOR, "radeon_fence_wait_begin", seqno=9)
        trace.add(at(5), COMPOSITOR, "radeon_fence_wait_end", seqno=9)
        add_signal(trace, at(5.001), "radeon", "radeon.gfx", 0, 9, COMPOSITOR)
        for edge, time in (("begin", 3), ("end", 4)):
            trace.add(at(time), GAME, f"radeon_fence_wait_{edge}", ring=3, seqno=8)  # it gives up
        add_signal(trace, at(9), "radeon", "radeon.dma", 3, 8, GAME)
        self.assert_jobs(
            trace,
            [
                {
                    "block": "radeon.dma",
                    "enqueue_ns": None,
                    "comm": "game",
                    "end_ns": at(9),
                    "flags": "latency late-end",
                },
                {"block": "radeon.gfx", "enqueue_ns": at(0), "end_ns": at(5.001), "flags": "latency late-end"},
                {"end_ns": at(5.001), "flags": "latency", "exec_ns": None},
            ],
        )
        self.assert_awaited(trace, 3, "compositor")

    def test_one_cards_count_ends_no_job_of_anothers(self):
        trace = Trace()
        for time, device in enumerate((1, 0, 0)):
            trace.add(at(time), GAME, "radeon_cs")
            trace.add(at(time + 0.1), GAME, "radeon_fence_emit", dev=device, seqno=time)
        self.assert_jobs(trace, [{"block": "radeon.gfx card1", "end_ns": None}, {"end_ns": at(2)}, {"end_ns": None}])


class Host1x(DriverCase):
    def test_submit_complete_serves_as_well_as_the_reading_and_adds_nothing_to_it(self):
        trace, expected = samples.host1x()
        readings = [event for event in trace.unsorted if event.name == "host1x_syncpt_load_min"]
        for event in readings:
            trace.add(
                event.time + US,
                WORKER,
                "host1x_channel_submit_complete",
                name="15340000.vic",
                count=1,
                thresh=event.values["val"],
            )
        self.assert_jobs(trace, expected)
        trace.unsorted = [event for event in trace.unsorted if event not in readings]
        self.assert_jobs(trace, [{"end_ns": row["end_ns"] + US, "flags": "inferred"} for row in expected])

    def test_jobs_that_complete_in_one_go_are_guessed(self):
        trace = Trace()
        for number in (1, 2, 3):
            add_channel_job(trace, Job(number, GAME, number, at(number), at(number + 0.1), None, at(9)), 4, number)
        trace.unsorted = [event for event in trace.unsorted if event.name != "host1x_syncpt_load_min"]
        trace.add(at(9), WORKER, "host1x_channel_submit_complete", name="15340000.vic", count=2, thresh=1)
        self.assert_jobs(trace, [{"end_ns": at(9), "flags": "inferred guessed"}] * 2 + [{"end_ns": None}])

    def test_a_name_that_is_an_address_and_an_end_before_the_submit(self):
        trace = Trace()
        trace.add(at(0), GAME, "host1x_channel_submit", syncpt_id=4)
        trace.add(at(0.2), INTERRUPT, "host1x_syncpt_load_min", id=4, val=1)
        trace.add(at(0.3), GAME, "host1x_channel_submitted/6.1", name=0xFFFF000081234010, syncpt_max=1)
        self.assert_rows(jobs(self.save(trace.text())), [{"block": "15340000.vic", "end_ns": at(0.2)}])
        self.assert_rows(jobs(self.save(trace.dat())), [{"block": "channel 81234010", "end_ns": at(0.2)}])

    def test_the_job_behind_one_whose_submit_was_lost_is_guessed(self):
        trace = Trace()
        for number, (client, start, end) in enumerate(((GAME, 0, 1), (COMPOSITOR, 2, 8), (GAME, 5, 9), (GAME, 10, 11))):
            job = Job(number, client, number, at(start), at(start + 0.1), None, at(end))
            add_channel_job(trace, job, client.pid, 3 * number + 3)
        trace.unsorted = [event for event in trace.unsorted if event.task != COMPOSITOR]
        trace.lose(at(3), COMPOSITOR.cpu, 2)
        trace.add(at(3), COMPOSITOR, "gpu_mem_total")
        self.assertEqual([row["flags"] for row in jobs(self.save(trace.dat()))[1:]], ["inferred guessed", "inferred"])

    def under_tegra(self):
        trace, expected = samples.tegra()
        for number, row in enumerate(expected):
            client = GAME if row["source"] == "pva" else COMPOSITOR
            job = Job(
                number,
                client,
                number,
                row["enqueue_ns"] - 20 * US,
                row["enqueue_ns"] - 5 * US,
                None,
                row["end_ns"] + 30 * US,
            )
            add_channel_job(trace, job, 30 if client == GAME else 12, 3 * number, row["block"].lower())
        return trace, expected

    def test_work_that_tegra_reports_is_counted_once(self):
        trace, expected = self.under_tegra()
        self.assert_jobs(trace, expected)
        summary = answer("summary", self.save(trace.dat()))
        self.assertEqual([block["name"] for block in summary["blocks"]], ["PVA0", "VIC"])
        self.assertNotIn("host1x,", output("jobs", self.save(trace.dat())))

    def test_an_engine_without_timestamps_gets_its_ends_from_the_channel(self):
        trace, expected = self.under_tegra()
        ends = {row["end_ns"] + 64 * US for row in expected if row["block"] == "VIC"}
        trace.unsorted = [event for event in trace.unsorted if event.time not in ends]
        self.assert_rows(
            jobs(self.save(trace.dat()), "--filter", "VIC")[:-1],
            [
                {"end_ns": row["end_ns"] + 30 * US, "exec_ns": None, "flags": "latency"}
                for row in expected
                if row["block"] == "VIC"
            ][:-1],
        )


class PowerVrPhases(DriverCase):
    """The geometry's firmware context is 1, and the 3D phase's is 2."""

    def kick(self, enqueues, switches):
        trace = Trace()
        for place, (context, kind) in enumerate(enqueues):
            trace.add(at(0) + place * US, GAME, "rogue_job_enqueue", ctx_id=context, int_id=7, kick_type=kind)
        for time, work, edge in switches:
            fields = dict(work_type=work, switch_type=edge, next_ctx_id=1 + work.startswith("3D"), next_int_id=7)
            trace.add(at(time + 0.1), WORKER, "rogue_sched_switch", timestamp=at(time), **fields)
        return trace

    plain = ((1, "TA", 1), (3, "TA", 2), (4, "3D", 1), (9, "3D", 2))

    def test_one_enqueue_has_both(self):
        self.assert_jobs(self.kick([(1, "TA3D")], self.plain), [{"exec_ns": 7 * MS, "end_ns": at(9), "flags": None}])
        rivals = jobs(self.save(self.kick([(5, "TA3D"), (1, "TA3D")], self.plain).text()))
        self.assertEqual(pick(rivals, "flags"), [("partial guessed",), ("guessed",)])

    def test_the_3d_job_waits_for_its_geometry(self):
        render = {"exec_ns": 5 * MS, "fence_ns": 3 * MS - US}
        self.assert_jobs(self.kick([(1, "GEOM"), (2, "3D")], self.plain), [{"exec_ns": 2 * MS}, render])
        self.assertEqual(jobs(self.save(self.kick([(2, "3D")], self.plain).text()))[0]["idle_ns"], None)

    def test_geometry_pauses_for_a_partial_render(self):
        pause = ((1.5, "PMOOM_TAPAUSE", 2), (1.6, "3DSPM", 1), (2.1, "3DSPM", 2), (2.5, "PMOOM_TARESUME", 1))
        trace = self.kick([(1, "GEOM"), (2, "3D")], self.plain + pause)
        geometry = {"block": "TA", "exec_ns": MS, "end_ns": at(3), "flags": None}
        self.assert_jobs(trace, [geometry, {"block": "3D", "exec_ns": 5500 * US, "slices": 2}])


class Counters(Case):
    def test_a_frequency_in_hertz(self):
        trace = Trace()
        for time, state in enumerate((800_000_000, 600_000)):
            trace.add(at(time), GAME, "gpu_frequency", state=state)
        events = json.loads(output("export", self.save(trace.dat())))["traceEvents"]
        values = [value for event in events if event["ph"] == "C" for value in event["args"].values()]
        self.assertEqual(values[:2], [800, 600])

    def test_the_total_and_each_process_have_a_counter(self):
        trace = Trace()
        for time, (gpu, process, size) in enumerate(
            ((0, 0, 5 << 30), (0, 401, 3 << 19), (0, 402, 0), (1, 0, 1 << 20), (0, 0, 1 << 30))
        ):
            trace.add(at(time), GAME, "gpu_mem_total", gpu_id=gpu, pid=process, size=size)
        for form in (trace.text(), trace.dat()):
            events = json.loads(output("export", self.save(form)))["traceEvents"]
            values = [value for event in events if event["ph"] == "C" for value in event["args"].values()]
            self.assertEqual(sorted(value for value in values if value), [1, 1.5, 1024, 5120])
            self.assertEqual(
                sorted(pick(answer("summary", self.save(form))["lanes"], "name", "marks")),
                [("GPU mem 401", 1), ("GPU mem 402", 1), ("GPU memory", 2), ("GPU1 memory", 1)],
            )


class Advice(Case):
    def summary(self, *events, before=""):
        return answer(
            "summary",
            self.save(
                before + "".join(f"app-5 [000] 200.00000{place}: {event}\n" for place, event in enumerate(events))
            ),
        )

    def advice(self, *events):
        return texts(self.summary(*events)["missing"])

    def test_a_driver_with_no_job_events_gets_a_reason_and_no_command(self):
        for events, reason in (
            (["gk20a_channel_submit_gpfifo: name=gv11b"], "gk20a_channel_submit_gpfifo events come from nvgpu"),
            (["mali_pm_status: event 1", "mali_CSF_INTERRUPT_START: kctx=1"], "CSF firmware.*render stages"),
            (["dma_fence_signaled: driver=qxl timeline=release context=1 seqno=2"], "qxl's fences come from qxl"),
            (
                ["amdgpu_cs_ioctl: adev=1", "amdgpu_sched_run_job: adev=1", "dma_fence_signaled: x"],
                "none could be reconstructed from .* amdgpu_cs_ioctl",
            ),
        ):
            self.assertRegex(self.advice(*events), reason)
            self.assertNotIn("trace-cmd", self.advice(*events))

    def test_other_events_and_fences_point_to_their_driver(self):
        for event, wanted in (
            ("radeon_vm_flush: ring=0", "radeon: no radeon_fence_emit"),
            ("jsm: [tx] type:x", "ivpu: no job"),
            ("vc4_wait_for_seqno_end: dev=0, seqno=1", "vc4: no vc4_submit_cl"),
            ("host1x_cdma_begin: name=vic", "host1x: no host1x_syncpt_load_min"),
            (
                "dma_fence_signaled: driver=virtio_gpu timeline=controlq context=1 seqno=2",
                "virtio-gpu: no virtio_gpu_cmd_queue",
            ),
        ):
            self.assertRegex(self.advice(event),
                             rf"{wanted} .* run 'gpugantt record'; with --dry-run it prints a trace-cmd line$")

    def test_android_is_sent_to_perfetto(self):
        marker = "surfaceflinger-500 [000] .... 1.000000: tracing_mark_write: B|500|commit\n"
        self.assertIn("use Perfetto", texts(answer("summary", self.save(marker))["missing"]))

    def test_unknown_gpu_events_are_named(self):
        self.assertRegex(
            self.advice("acme_gpu_kick: id=1", "input_event: x", "gpu_frequency: state=1 gpu_id=0"),
            "may be a GPU's, but are not supported: acme_gpu_kick if the GPU's driver is in",
        )

    def test_unread_jobs_are_noted_beside_those_that_are_read(self):
        summary = self.summary("gk20a_channel_submit_gpfifo: name=gv11b", before=samples.tegra()[0].text())
        self.assertIn("nvgpu: its events are not read", texts(summary["notes"]))
        self.assertEqual(summary["missing"], [])
