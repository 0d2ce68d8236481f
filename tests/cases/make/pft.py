#!/usr/bin/env python3
"""pft.py KIND [N] > FILE: a small Perfetto trace.
The game (pid 500) draws 300 frames at 60 Hz from 100 s on, as track events.
  plain      only that
  cmdline    and a process tree with a bystander that never runs: curl --user alice:hunter2 ...
  logcat     and one logcat packet, written at 2.2 s, with a line that was logged at 0.1 s
  interned   and, at 0.1 s only, a span whose interned name and interned argument are private
  comms      and one compact sched bundle, in which 'private-app' runs at 0.1 s only
  bugreport  and an untimed packet with the list of installed packages
"""
import sys

kind = sys.argv[1]


def V(n):
    o = bytearray()
    while n > 127:
        o.append(n & 127 | 128)
        n >>= 7
    return bytes(o) + bytes([n])


def F(n, v):
    if isinstance(v, int):
        return V(n << 3) + V(v)
    v = v.encode() if isinstance(v, str) else v
    return V(n << 3 | 2) + V(len(v)) + v


out = []


def packet(*f, seq=1):
    out.append(F(1, b''.join(f) + F(10, seq)))


T0, MS, P = 100 * 10**9, 10**6, 16_666_667
packet(F(8, T0), F(13, 1), F(60, F(1, 7) + F(4, F(1, 500) + F(2, 500) + F(5, 'game'))))


def event(t, type, *f, extra=b''):
    packet(F(8, t), F(13, 2), extra, F(11, F(9, type) + F(11, 7) + b''.join(f)))


for n in range(300):
    event(T0 + n * P, 1, F(23, 'frame'))
    event(T0 + n * P + 3 * MS, 2)
    if n == 6 and kind == 'interned':
        table = (
            F(2, F(1, 1) + F(2, 'open /home/alice/tax-return.pdf'))
            + F(3, F(1, 1) + F(2, 'url'))
            + F(29, F(1, 1) + F(2, 'https://bank.example/?session=hunter2'))
        )
        event(T0 + n * P + 4 * MS, 1, F(10, 1), F(4, F(1, 1) + F(17, 1)), extra=F(12, table))
        event(T0 + n * P + 5 * MS, 2)
if kind == 'cmdline':
    process = lambda pid, *words: F(1, F(1, pid) + F(2, 1) + b''.join(F(3, w) for w in words))
    packet(
        F(8, T0),
        F(2, process(500, 'game') + process(900, 'curl', '--user', 'alice:hunter2', 'https://bank.example/')),
        seq=2,
    )
if kind == 'logcat':
    packet(
        F(8, T0 + 2200 * MS), F(39, F(1, F(2, 900) + F(5, T0 + 100 * MS) + F(6, 'Auth') + F(8, 'token=hunter2'))), seq=2
    )
if kind == 'comms':
    packed = lambda n, *v: F(n, b''.join(map(V, v)))
    packet(
        F(
            1,
            F(1, 0)
            + F(
                4,
                F(5, 'private-app')
                + F(5, 'swapper/0')
                + F(5, 'game')
                + packed(1, T0 + 100 * MS, MS, 2100 * MS, MS)
                + packed(2, 0, 1, 0, 1)
                + packed(3, 900, 0, 500, 0)
                + packed(4, 120, 120, 120, 120)
                + packed(6, 0, 1, 2, 1),
            ),
        ),
        seq=2,
    )
if kind == 'bugreport':
    packet(F(47, F(1, F(1, 'com.example.dating') + F(2, 10123))), seq=2)
sys.stdout.buffer.write(b''.join(out))
