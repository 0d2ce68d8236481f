"""Simulated workloads, each as a driver would log it. Every function returns the trace and the true jobs.

Run this file to rewrite traces/simulated/.
"""
import gzip
import random
from collections import namedtuple

import recordings
import profiler_writer
from formats import IVPU_WORDS
from support import MS, SECOND, TRACES, US
from writer import IDLE, Task, Trace

START = 100 * SECOND
CLIENTS = (Task(401, "game", 0), Task(402, "compositor", 1))
WORKER, INTERRUPT = Task(77, "kworker/u8:1", 2), IDLE._replace(cpu=3)
STEP = 10 * US  # the grain of a schedule; the events of one instant are a microsecond apart within it
Job = namedtuple("Job", "number client seqno enqueue submit begin end")


def ring(seed, count=40, depth=2, clients=CLIENTS):
    """Jobs that run one at a time and in order, with at most `depth` handed to the hardware."""
    dice, jobs, now, seqnos = random.Random(seed), [], START, dict.fromkeys(clients, 0)
    for number in range(count):
        now += dice.randint(20, 700) * STEP
        client = dice.choice(clients)
        seqnos[client] += 1
        submit = max([now + dice.randint(2, 9) * STEP] + [job.submit + STEP for job in jobs[-1:]] +
                     [job.end + STEP for job in jobs[:len(jobs) - depth + 1][-1:]])
        begin = max([submit] + [job.end for job in jobs[-1:]])
        jobs.append(Job(number + 1, client, seqnos[client], now, submit, begin, begin + dice.randint(10, 480) * STEP))
    return jobs


def truth(job, block, **changes):
    row = {"block": block, "pid": job.client.pid, "comm": job.client.comm, "enqueue_ns": job.enqueue, "submit_ns": job.submit,
           "begin_ns": job.begin, "end_ns": job.end, "exec_ns": job.end - job.begin}
    return row | changes


def latency(job, block, **changes):
    return truth(job, block, begin_ns=None, exec_ns=None, flags="latency", **changes)


def in_order(rows):
    return sorted(rows, key=lambda row: row["enqueue_ns"] or row["submit_ns"])


def shifted(jobs, offset):
    return [job._replace(enqueue=job.enqueue + offset, submit=job.submit + offset, begin=job.begin + offset, end=job.end + offset) for job in jobs]


def add_old_scheduler(trace, job, name, enqueue_lag=0, end_lag=0, worker=WORKER, interrupt=INTERRUPT):
    """Addresses are recycled, as the kernel's are."""
    fields = dict(entity=0xc0de0000 + job.client.pid, fence=0xa0000000 + (job.client.pid << 12) + 64 * (job.seqno % 24), name=name, id=job.number)
    trace.add(job.enqueue + enqueue_lag, job.client, "drm_sched_job", **fields)
    trace.add(job.submit, worker, "drm_run_job", **fields)
    trace.add(job.end + end_lag, interrupt, "drm_sched_process_job", fence=fields["fence"])


def add_scheduler(trace, job, name, device="0000:03:00.0", enqueue_lag=0):
    fence = dict(fence_context=2 * job.client.pid, fence_seqno=job.seqno)
    trace.add(job.enqueue + enqueue_lag, job.client, "drm_sched_job_queue", name=name, dev=device, **fence)
    trace.add(job.submit, WORKER, "drm_sched_job_run", name=name, dev=device, **fence)
    trace.add(job.end, INTERRUPT, "drm_sched_job_done", **fence)


def add_signal(trace, time, driver, timeline, context, seqno, task=INTERRUPT):
    trace.add(time, task, "dma_fence_signaled", driver=driver, timeline=timeline, context=context, seqno=seqno)


def drm_sched(seed=1, count=40):
    """The event names of Linux 6.17, with a display and an application's markers."""
    trace, jobs = Trace(), ring(seed, count)
    for job in jobs:
        add_scheduler(trace, job, "gfx_0.0.0")
        trace.add(job.enqueue - 15 * STEP, job.client, "print", buf=f"B|{job.client.pid}|frame")
        trace.add(job.enqueue + US, job.client, "print", buf=f"E|{job.client.pid}")
    for number, time in enumerate(range(START, jobs[-1].end, 16667 * US)):
        trace.add(time, IDLE, "drm_vblank_event", crtc=0, seq=number)
    return trace, [truth(job, "gfx_0.0.0", flags="inferred", signals=f"fence:{2 * job.client.pid}:{job.seqno}") for job in jobs]


def amdgpu(seed=2, count=40):
    """Each job is reported by amdgpu, by the scheduler and by dma_fence."""
    trace, jobs = Trace(), ring(seed, count)
    for job in jobs:
        context = 2 * job.client.pid
        fields = dict(sched_job_id=job.number, timeline="gfx", context=context, seqno=job.seqno)
        add_old_scheduler(trace, job, "gfx", enqueue_lag=US)
        trace.add(job.enqueue, job.client, "amdgpu_cs_ioctl", **fields)
        trace.add(job.submit + US, WORKER, "amdgpu_sched_run_job", **fields)
        add_signal(trace, job.submit + 2 * US, "drm_sched", "gfx", context - 1, job.seqno, WORKER)
        add_signal(trace, job.end - US, "amdgpu", "gfx", 1, job.number)
        add_signal(trace, job.end + US, "drm_sched", "gfx", context, job.seqno)
    return trace, [truth(job, "gfx", ctx=str(2 * job.client.pid), flags="inferred") for job in jobs]


def i915(seed=3, count=40):
    """Execlists, with the low-level tracepoints."""
    trace, jobs = Trace(), ring(seed, count)
    for job in jobs:
        request = {"class": 2, "instance": 1, "ctx": job.client.pid, "seqno": 2 * job.seqno}
        trace.add(job.enqueue, job.client, "i915_request_add", **request)
        trace.add(job.submit, WORKER, "i915_request_in", port=int(job.begin > job.submit), **request)
        trace.add(job.end, INTERRUPT, "i915_request_out", completed=1, **request)
        trace.add(job.end + 3 * MS, WORKER, "i915_request_retire", **request)
    return trace, [truth(job, "vcs1", flags="inferred") for job in jobs]


def xe(seed=4, count=40):
    trace, jobs = Trace(), ring(seed, count)
    for job in jobs:
        queue = job.client.pid - 394
        fields = dict(dev="0000:00:02.0", seqno=(4294967290 + job.seqno) % (1 << 32), guc_id=queue, fence=0xb0000000 + 64 * (job.number % 32))
        add_old_scheduler(trace, job, f"rcs{queue}", enqueue_lag=US, end_lag=US)
        trace.add(job.enqueue, job.client, "xe_sched_job_exec", **fields)
        trace.add(job.submit + US, WORKER, "xe_sched_job_run", **fields)
        trace.add(job.end, INTERRUPT, "xe_hw_fence_signal", dev=fields["dev"], ctx=420, seqno=fields["seqno"], fence=fields["fence"])
    return trace, [latency(job, "rcs", ctx=str(job.client.pid - 394)) for job in jobs]


def adreno_ticks(time):
    return 960_000_000 + (time - START) * 12 // 625


def msm(seed=5, count=40):
    trace, jobs = Trace(), [job._replace(begin=job.begin + 5 * STEP) for job in ring(seed, count)]
    for job in jobs:
        fields = dict(pid=job.client.pid, id=job.number, ringid=0)
        seqno = (job.number - 20) % (1 << 32)
        trace.add(job.enqueue, job.client, "msm_gpu_submit", **fields)
        trace.add(job.submit, WORKER, "msm_gpu_submit_flush", seqno=seqno, ticks=adreno_ticks(job.submit), **fields)
        trace.add(job.end + MS, WORKER, "msm_gpu_submit_retired", seqno=seqno, elapsed=job.end - job.begin,
                  start_ticks=adreno_ticks(job.begin), end_ticks=adreno_ticks(job.end), **fields)
    return trace, [truth(job, "gpu", flags=None) for job in jobs]


def kgsl(seed=6, count=40):
    """The retired event's ticks are cut to 32 bits, as on older chips, and wrap."""
    trace, jobs = Trace(), [job._replace(begin=job.begin + 5 * STEP) for job in ring(seed, count)]
    ticks = lambda time: adreno_ticks(time) - 961_000_000 + (3 << 32)
    for job in jobs:
        fields = dict(id=job.client.pid - 390, timestamp=4400 + job.seqno, prio=8)
        trace.add(job.enqueue, job.client, "adreno_cmdbatch_queued", **fields)
        trace.add(job.submit - STEP, WORKER, "adreno_cmdbatch_sync", ticks=ticks(job.submit - STEP))
        trace.add(job.submit, WORKER, "adreno_cmdbatch_submitted", ticks=ticks(job.submit) - 40, **fields)
        trace.add(job.end + MS, WORKER, "adreno_cmdbatch_retired", start=ticks(job.begin) % (1 << 32), retire=ticks(job.end) % (1 << 32), **fields)
        trace.add(job.enqueue + US, WORKER, "gpu_frequency/kgsl", gpu_freq=(257, 585)[job.number // 10 % 2])
    return trace, [truth(job, "gpu", prio=8, flags=None) for job in jobs]


def v3d(seed=7, count=20):
    """Two queues that overlap, and whose seqnos are the same."""
    trace, rows = Trace(), []
    for is_render, name, done in ((0, "v3d_bin", "v3d_bcl_irq"), (1, "v3d_render", "v3d_rcl_irq")):
        worker = WORKER._replace(pid=80 + is_render, comm=name)
        for job in shifted(ring(seed + is_render, count, 1, CLIENTS[is_render:][:1]), 5 * US * is_render):
            add_old_scheduler(trace, job, name, end_lag=US, worker=worker)
            trace.add(job.submit + US, worker, "v3d_submit_cl", is_render=is_render, seqno=job.number)
            trace.add(job.end, INTERRUPT, done, seqno=job.number)
            rows.append(truth(job._replace(begin=job.submit + US), name, flags=None))
    return trace, in_order(rows)


def vc4(seed=16, count=30):
    """Bursts fill the binner, so interrupts start many of the jobs. Every fifth is a blit, which is only rendered."""
    dice, trace, rows = random.Random(seed), Trace(), []
    now, free = START, {False: 0, True: 0}
    for seqno in range(1, count + 1):
        if seqno % 3 == 1:
            now, client = now + dice.randint(200, 1200) * STEP, dice.choice(CLIENTS)
        now += dice.randint(10, 30) * STEP
        is_blit, ready, task = seqno % 5 == 0, now + 5 * STEP, client
        trace.add(now, client, "vc4_submit_cl_ioctl", bin_cl_size=0 if is_blit else 420)
        for is_render in (False, True):
            if free[is_render] >= ready:
                ready, task = free[is_render] + 2 * US, INTERRUPT
            if is_blit and not is_render:
                continue
            end = ready + dice.randint(10, 300 if is_render else 60) * STEP + 3 * US
            trace.add(ready, task, "vc4_submit_cl", is_render=is_render, seqno=seqno)
            trace.add(end, INTERRUPT, "vc4_rcl_end_irq" if is_render else "vc4_bcl_end_irq", seqno=seqno)
            row = truth(Job(seqno, client, seqno, now, ready, ready, end), "vc4_render" if is_render else "vc4_bin", job_id=seqno, flags=None)
            rows.append(row | {"fence_ns": free[False] - now if is_render and not is_blit else 0})
            free[is_render], ready, task = end, end + US, INTERRUPT
        add_signal(trace, end + 3 * US, "vc4", "vc4-v3d", 1, seqno)
    appearance = {row["job_id"]: row["begin_ns"] for row in reversed(rows)}
    return trace, sorted(rows, key=lambda row: appearance[row["job_id"]])


def radeon(seed=17, count=40):
    """Every fourth job is awaited. The others are only found to have ended, at a later signal or ioctl."""
    trace, jobs, rows = Trace(), ring(seed, count, depth=count), []
    awaited = [job for job in jobs if job.number % 4 == 0]
    for job in jobs:
        seqno = (job.number - 20) % (1 << 32)
        trace.add(job.enqueue + US, job.client, "radeon_cs", fences=sum(other.submit <= job.enqueue < other.end for other in jobs))
        trace.add(job.submit, job.client, "radeon_fence_emit", seqno=seqno)
        if job in awaited:
            add_signal(trace, job.end, "radeon", "radeon.gfx", 3, seqno)
        noticed = min([other.end for other in awaited if other.end >= job.end] + [other.enqueue + US for other in jobs if other.enqueue >= job.end])
        rows.append(latency(job, "radeon.gfx", enqueue_ns=job.enqueue + US, end_ns=noticed, job_id=seqno) | {"flags": "latency" if job in awaited else "latency late-end"})
    return trace, rows


def ivpu(seed=18, count=20):
    """Two contexts whose jobs overlap. Each takes the lowest id that is free."""
    trace, rows = Trace(), []
    for context, client in enumerate(CLIENTS, 2):
        ends = {}
        for job in shifted(ring(seed + context, count, count, (client,)), 5 * US * (context - 2)):
            number = next(number for number in range((context - 1) << 8, context << 8) if ends.get(number, 0) < job.submit)
            ends[number] = job.end
            for word, time, task in (("create", job.enqueue, client), ("submit", job.submit, client), ("done", job.end, WORKER._replace(comm="irq/150-intel_v"))):
                trace.add(time, task, "job", event=IVPU_WORDS[word], ctx_id=context, job_id=0 if word == "create" else number)
            rows.append(latency(job, "npu compute", ctx=str(context), job_id=number))
    return trace, sorted(rows, key=lambda row: row["submit_ns"])


def add_channel_job(trace, job, syncpoint, threshold, name="15340000.vic"):
    trace.add(job.enqueue, job.client, "host1x_channel_submit", name=name, syncpt_id=syncpoint)
    trace.add(job.submit, job.client, "host1x_channel_submitted", name=name, syncpt_base=(threshold - 3) % (1 << 32), syncpt_max=threshold)
    trace.add(job.end, INTERRUPT, "host1x_syncpt_load_min", id=syncpoint, val=threshold)


def host1x(seed=19, count=40):
    """Two clients share a channel. Each has a syncpoint, which steps by three and wraps."""
    trace, jobs = Trace(), ring(seed, count, depth=count)
    for job in jobs:
        add_channel_job(trace, job, job.client.pid - 390, (3 * job.seqno - 30) % (1 << 32))
    return trace, [truth(job, "15340000.vic", ctx=str(job.client.pid - 390), flags="inferred") for job in jobs]


def panfrost(seed=8, count=20, with_signals=True):
    """Both job slots are named pan_js. Only the hardware fence tells them apart."""
    trace, rows = Trace(), []
    for slot in (0, 1):
        for job in shifted(ring(seed + slot, count, clients=CLIENTS[slot:][:1]), 5 * US * slot):
            add_old_scheduler(trace, job, "pan_js")
            if with_signals:
                add_signal(trace, job.end - US, "panfrost", f"panfrost-js-{slot}", slot + 1, job.number)
            rows.append(truth(job, f"panfrost-js-{slot}", flags="inferred") if with_signals else latency(job, "pan_js"))
    return trace, in_order(rows)


def firmware_queues(name, block, seed):
    trace, rows = Trace(), []
    for queue in (0, 1):
        for job in shifted(ring(seed + queue, 20, clients=CLIENTS[queue:][:1]), 5 * US * queue):
            add_scheduler(trace, job, name.format(queue))
            rows.append(latency(job, block))
    return trace, in_order(rows)


def panthor():
    return firmware_queues("panthor-queue-7-{}-0", "panthor-queue", 10)


def amdxdna():
    return firmware_queues("amdxdna_js", "amdxdna_js", 12)


def mali(seed=14, count=40):
    trace, jobs = Trace(), ring(seed, count)
    for job in jobs:
        trace.add(job.submit, job.client, "mali_job_slots_event", event_id=1 << 24 | 1 << 16, tgid=400, pid=job.client.pid, job_id=job.number)
        trace.add(job.end, INTERRUPT, "mali_job_slots_event", event_id=(2 + job.number % 2) << 24 | 1 << 16)
    return trace, [truth(job, "vertex", enqueue_ns=None, job_id=job.number) for job in jobs]


def rogue(seed=15, count=40):
    """Switches are logged late, in bursts."""
    trace, jobs = Trace(), ring(seed, count)
    for job in jobs:
        trace.add(job.enqueue, job.client, "rogue_job_enqueue", ctx_id=job.client.pid, int_id=job.number, kick_type="3D")
        for edge, time in ((1, job.begin), (2, job.end)):
            trace.add(time + -time % (2 * MS), WORKER, "rogue_sched_switch", work_type="3D", switch_type=edge, timestamp=time,
                      next_ctx_id=job.client.pid, next_int_id=job.number, next_prio=2)
    return trace, [truth(job, "3D", submit_ns=None, prio=2) for job in jobs]


def tegra(count=20):
    """PVA's result feeds the VIC. Both count their job ids from 1, and the syncpoint between them wraps."""
    trace, rows, tick = Trace(), [], 32
    ticks = lambda time: 7_000_000 + (time - START) // tick
    for number in range(1, count + 1):
        start, threshold = START + number * 16 * MS, ((1 << 32) - 20 + 2 * number) % (1 << 32)
        pva = Job(number, CLIENTS[0], number, start, None, start + 400 * US, start + (3200 + 96 * (number % 7)) * US)
        vic = Job(number, CLIENTS[1], number, start + 320 * US, None, pva.end + 32 * US, pva.end + 1632 * US)
        for job, class_id in ((pva, 0xf1), (vic, 0x5d)):
            trace.add(job.enqueue, job.client, "job_submit", class_id=class_id, job_id=number, hw_timestamp=ticks(job.enqueue))
            trace.add(job.end + 64 * US, WORKER, "job_timestamps", job_id=number, begin=ticks(job.begin), end=ticks(job.end))
        trace.add(vic.enqueue + US, vic.client, "job_prefence", job_id=number, syncpt_id=30, threshold=(threshold - 1) % (1 << 32))
        trace.add(vic.enqueue + 2 * US, vic.client, "job_postfence", job_id=number, syncpt_id=12, threshold=number)
        trace.add(pva.end + 65 * US, WORKER, "job_postfence", job_id=number, syncpt_id=30, threshold=threshold)
        rows += [truth(pva, "PVA0", source="pva", flags=None), truth(vic, "VIC", source="tegra", flags=None, fence_ns=pva.end - vic.enqueue)]
    return trace, rows


def android(seed, count=60):
    """Preemption by priority on one block, simulated a step at a time, which also gives each job's causes."""
    dice, trace, jobs, now = random.Random(seed), Trace(), [], START
    for number in range(count):
        now += dice.randint(1, 90) * STEP
        context = dice.randint(1, 4)
        job = dict(ctx=str(context), job_id=number, prio=context // 2, enqueue_ns=now, begin_ns=None, end_ns=None, slices=0, exec_ns=0,
                   preempted_ns=0, own_ns=0, others_ns=0, idle_ns=0, fence_ns=0, type=f"Tiler Job + kind {context}")
        trace.add(now, Task(500 + context, f"app {context}-x", context % 3), "gpu_job_enqueue", ctx_id=context, job_id=number, type=job["type"])
        jobs.append((job, dice.randint(1, 70) * STEP))
    now, running, logged = START, None, START
    while running or any(job["end_ns"] is None for job, _ in jobs):
        live = [(job, length) for job, length in jobs if job["enqueue_ns"] <= now and job["end_ns"] is None]
        chosen, length = min((entry for entry in live if entry[0]["enqueue_ns"] < now), key=lambda entry: entry[0]["prio"], default=(None, 0))
        if chosen is not running:
            logged = max(logged + US, now + dice.randint(0, 50) * STEP)
            switch = dict(next_ctx_id=int(chosen["ctx"]), next_prio=chosen["prio"], next_job_id=chosen["job_id"]) if chosen else {}
            trace.add(logged, WORKER, "gpu_sched_switch", gpu_name="GPU 0", timestamp=now, **switch)
        if chosen and chosen is not running:
            chosen.update(begin_ns=chosen["begin_ns"] or now, slices=chosen["slices"] + 1)
        for job, _ in live:
            job["exec_ns" if job is chosen else "preempted_ns" if job["begin_ns"] else "idle_ns" if not chosen else
                "own_ns" if chosen["ctx"] == job["ctx"] else "others_ns"] += STEP
        running, now = chosen, now + STEP
        if chosen and chosen["exec_ns"] == length:
            chosen["end_ns"] = now
    return trace, [job for job, _ in jobs]


SAMPLES = {make.__name__.replace("_", "-"): make for make in (drm_sched, amdgpu, i915, xe, msm, kgsl, v3d, panfrost, panthor, amdxdna, mali, rogue, tegra,
                                                              vc4, radeon, ivpu, host1x)}


def files():
    """Name -> content, before compression."""
    for name, make in SAMPLES.items():
        trace, _ = make()
        yield f"{name}.txt", trace.text().encode()
        yield f"{name}.dat", trace.dat()
    yield "training.json", profiler_writer.Training().pytorch().encode()
    yield "intel.i915perf", recordings.oa(recordings.oa_schedule(1))
    yield "nvgpu-raw_data", recordings.swprofile(recordings.profile_rows(1)).encode()


if __name__ == "__main__":
    (TRACES / "simulated").mkdir(exist_ok=True)
    for name, content in files():
        (TRACES / "simulated" / f"{name}.gz").write_bytes(gzip.compress(content, mtime=0))
