#!/usr/bin/env python3
"""shape.py KIND N: ftrace text in an awkward shape, whose size is proportional to N."""
import sys

kind, N = sys.argv[1], int(sys.argv[2])
out = ['# tracer: nop\n']
P, T0 = 16667, 100_000_000


def log(t, tid, text, cpu=0, tg=None, fl='.....'):
    t += T0
    out.append(
        '%16s-%-7d (%7s) [%03d] %s %d.%06d: %s\n'
        % (
            f't{tid}' if tid else '<idle>',
            tid,
            (tg or tid) if tid else '-------',
            cpu,
            fl,
            t // 10**6,
            t % 10**6,
            text,
        )
    )


def sw(t, a, b, st='S', cpu=0, tg=None):
    log(
        t,
        a,
        f'sched_switch: prev_comm=t{a} prev_pid={a} prev_prio=120 prev_state={st if a else "R"} '
        f'==> next_comm=t{b} next_pid={b} next_prio=120',
        cpu,
        tg,
    )


def wake(t, a, b, cpu=0, tg=None):
    log(t, a, f'sched_waking: comm=t{b} pid={b} prio=120 target_cpu={cpu:03d}', cpu, tg, '.....' if a else 'd.h2.')


def mark(t, a, s, cpu=0, tg=None):
    log(t, a, 'tracing_mark_write: ' + s, cpu, tg)


ids = [0]


def job(t, a, d, ctx=1, tg=None):
    ids[0] += 1
    n = ids[0]
    j = f'entity={ctx:016x}, id={n}, fence={0xf0000000 + n:016x}, ring=gfx, job count:0, hw job count:0'
    log(t, a, 'drm_sched_job: ' + j, 0, tg)
    log(t + 1, 90, 'drm_run_job: ' + j, 1)
    log(t + d, 0, f'drm_sched_process_job: fence={0xf0000000 + n:016x} signaled', 1)


def frame(t, a, d=3000, name='frame', gpu=0):
    wake(t, 0, a)
    sw(t + 1, 0, a)
    mark(t + 2, a, f'B|{a}|{name}')
    if gpu:
        job(t + d - 2, a, gpu, a)
    mark(t + d, a, f'E|{a}')
    sw(t + d + 1, a, 0)


if kind == 'threads':  # N threads that each run once
    for i in range(N):
        wake(i * 10, 0, 1000 + i)
        sw(i * 10 + 1, 0, 1000 + i)
        sw(i * 10 + 8, 1000 + i, 0)
elif kind == 'runq':  # N threads that all wait for one CPU, three times round
    for i in range(N):
        wake(i, 0, 1000 + i)
    prev = 0
    for k in range(3 * N):
        sw(N + k * 100, prev, 1000 + k % N, 'R')
        prev = 1000 + k % N
elif kind in ('series', 'gpuseries'):  # N short-lived processes of 12 frames, one of them late
    t = 0
    for i in range(N):
        for k in range(12):
            frame(t, 1000 + i, 40000 if k == 7 else 3000, gpu=2000 * (kind != 'series'))
            t += P * (3 if k == 7 else 1)
elif kind == 'deep':  # spans nested N deep
    sw(0, 0, 500)
    for i in range(N):
        mark(1 + i, 500, 'B|500|f')
    for i in range(N):
        mark(N + 1 + i, 500, 'E|500')
    sw(2 * N + 2, 500, 0)
elif kind == 'leak':  # each frame opens a span that is never closed
    for i in range(N):
        t = i * P
        wake(t, 0, 500)
        sw(t + 1, 0, 500)
        mark(t + 2, 500, 'B|500|frame')
        mark(t + 5, 500, 'B|500|oops')
        job(t + 2990, 500, 2000)
        mark(t + 3000, 500, 'E|500')
        sw(t + 3001, 500, 0)
elif kind == 'async':  # async spans that never end
    for i in range(N):
        frame(i * P, 500)
        mark(i * P + 100, 500, f'S|500|load|{i}')
elif kind == 'names':  # every span has a name of its own
    for i in range(N):
        frame(i * P, 500, name='f' + ''.join(chr(97 + int(c)) for c in str(i)))
elif kind == 'counters':
    for i in range(N):
        frame(i * P, 500)
        mark(i * P + 100, 500, 'C|500|c' + ''.join(chr(97 + int(c)) for c in str(i)) + '|1')
elif kind == 'chain':  # the game's one late frame waits for a chain of N threads
    for i in range(30):
        frame(i * P, 500)
    t = 30 * P
    wake(t, 0, 500)
    sw(t + 1, 0, 500)
    mark(t + 2, 500, 'B|500|frame')
    prev = 500
    t += 10
    for i in list(range(1000, 1000 + N)) + [500]:
        wake(t, prev, i)
        sw(t + 1, prev, i)
        prev = i
        t += 20
    mark(t, 500, 'E|500')
    sw(t + 1, 500, 0)
    for i in range(t // P + 1, t // P + 30):
        frame(i * P, 500)
elif kind == 'reuse':  # one pid, N lifetimes
    for i in range(N):
        t = i * 100
        log(t, 400, 'task_newtask: pid=500 comm=sh clone_flags=1200000 oom_score_adj=0', 1)
        wake(t + 1, 0, 500)
        sw(t + 2, 0, 500)
        mark(t + 3, 500, 'B|500|x')
        job(t + 4, 500, 20, i + 1)
        mark(t + 30, 500, 'E|500')
        log(t + 40, 500, 'sched_process_exit: comm=t500 pid=500 prio=120')
        sw(t + 41, 500, 0, 'X')
elif kind == 'cpus':
    for k in range(20):
        for c in range(N):
            wake(k * P, 0, 1000 + c, c)
            sw(k * P + 1, 0, 1000 + c, cpu=c)
            mark(k * P + 2, 1000 + c, f'B|{1000+c}|frame', c)
            mark(k * P + 3000, 1000 + c, f'E|{1000+c}', c)
            sw(k * P + 3001, 1000 + c, 0, cpu=c)
elif kind == 'alllate':  # N frames, every fifth behind another hog
    t = 0
    for i in range(N):
        if i % 5 == 4:
            sw(t - 5, 0, 1000 + i)
            wake(t, 0, 500)
            sw(t + 35000, 1000 + i, 500)
            mark(t + 35002, 500, 'B|500|frame')
            job(t + 37000, 500, 2000, 500)
            mark(t + 38000, 500, 'E|500')
            sw(t + 38001, 500, 0)
            t += 3 * P
        else:
            frame(t, 500, gpu=2000)
            t += P
elif kind == 'lost':  # a loss in every tenth frame
    for i in range(N):
        frame(i * P, 500, gpu=2000)
        if i % 10 == 9:
            out.append('CPU:0 [LOST 5 EVENTS]\n')
            sw(i * P + 9000, 0, 1000 + i)
            sw(i * P + 9010, 1000 + i, 0)
elif kind == 'busy':  # one never-ending outer span per thread, and many switches
    for i in range(N // 10):
        mark(i, 500, 'B|500|outer')
    for i in range(N):
        sw(N + i * 10, 0, 500)
        sw(N + i * 10 + 5, 500, 0)
    for i in range(N // 10):
        mark(12 * N + i, 500, 'E|500')
sys.stdout.writelines(out)
