#!/usr/bin/env python3
"""pshape.py KIND N > FILE: a Perfetto trace in an awkward shape, whose size is proportional to N."""
import sys

kind, N = sys.argv[1], int(sys.argv[2])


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
word = lambda i: ''.join(chr(97 + int(c)) for c in str(i))
packet(F(8, T0), F(13, 1), F(60, F(1, 7) + F(4, F(1, 500) + F(2, 500) + F(5, 'game'))))


def event(t, type, *f, track=7, extra=b'', seq=1):
    packet(F(8, t), extra, F(11, F(9, type) + F(11, track) + b''.join(f)), seq=seq)


def frame(n, layer, token, pid=500, ends=True, jank=1):
    t = T0 + n * P
    for k, cookie in (3, 2 * n + 1), (4, 2 * n + 2):
        packet(
            F(8, t),
            F(
                76,
                F(
                    k,
                    F(1, cookie)
                    + F(2, token)
                    + F(3, 10**7 + n)
                    + F(4, pid)
                    + F(5, layer)
                    + (F(6, 1 + (jank > 1)) + F(9, jank) if k == 4 else b''),
                ),
            ),
        )
        if ends:
            packet(F(8, t + (10 + 20 * (k == 4 and jank > 1)) * MS), F(76, F(5, F(1, cookie))))


for n in range(N):
    t = T0 + n * MS
    if kind == 'interned':
        event(t, 1, F(10, n + 1), extra=F(12, F(2, F(1, n + 1) + F(2, word(n)))))
        event(t + 500, 2)
    if kind == 'tracks':
        packet(F(60, F(1, 100 + n) + F(2, 'task') + F(5, 7)))
        event(t, 1, F(23, 'load'), track=100 + n)
        event(t + 500, 2, track=100 + n)
    if kind == 'opentracks':
        packet(F(60, F(1, 100 + n) + F(2, 'task') + F(5, 7)))
        event(t, 1, F(23, 'load'), track=100 + n)
    if kind == 'sequences':
        event(t, 3, F(23, 'x'), seq=2 + n, extra=F(13, 1))
    if kind == 'snapshots':
        packet(F(6, F(1, F(1, 3) + F(2, t - 5000)) + F(1, F(1, 6) + F(2, t))))
        event(t, 3, F(23, 'x'), extra=F(58, 3))
    if kind == 'layers':
        frame(n, 'TX - ' + word(n) + '#1', n + 1, jank=64)
    if kind == 'apps':
        frame(n, 'TX - app#1', n + 1, pid=1000 + n, jank=64)
    if kind == 'unended':
        frame(n, 'TX - app#1', n + 1, ends=n % 2)
    if kind == 'janky':
        frame(n, 'TX - app#1', n + 1, jank=64)
        event(T0 + n * P, 1, F(23, f'Choreographer#doFrame {n + 1}'))
        event(T0 + n * P + 25 * MS // 2, 2)
    if kind == 'cpus':
        packet(F(1, F(1, n % 8000) + F(2, F(1, t) + F(2, 0) + F(4, F(1, 's') + F(2, 0) + F(5, 'a') + F(6, 1000 + n)))))
sys.stdout.buffer.write(b''.join(out))
