"""live.py BUILD [SECONDS]: what `gpugantt live` costs at 100,000 events a second, by replaying a busy machine."""
import fcntl
import os
import pty
import select
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path

from recorded import RecordedDat

RATE = 100_000


def status(pid, key):
    return int(Path(f"/proc/{pid}/status").read_text().split(key + ":")[1].split()[0]) * 1024 / 1e6


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def watch(gpugantt, path, seconds, on_screen, *options):
    """From when the kept stretch is full until near the end. On a screen, it is then frozen."""
    master, slave = pty.openpty() if on_screen else os.pipe()
    if on_screen:
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 60, 200, 0, 0))
    process = subprocess.Popen([gpugantt, "live", "--replay", path, "-o", "/dev/null", *options], stdout=slave,
                               stdin=slave if on_screen else subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                               env=os.environ | {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8"})
    start = time.monotonic()

    def redraws_until(second):
        count, last = 0, 0
        while (left := start + second - time.monotonic()) > 0:
            if select.select([master], [], [], left)[0] and os.read(master, 1 << 20):
                count, last = count + (time.monotonic() - last > 0.1), time.monotonic()
        return count

    first, last = 12, seconds - 14
    redraws_until(first)
    spent, early = cpu_seconds(process.pid), status(process.pid, "VmRSS")
    redraws = redraws_until(last)
    share = (cpu_seconds(process.pid) - spent) / (last - first)
    result = f"{share:5.1%} of a core (target 10%), {early:.0f} MB at {first} s and {status(process.pid, 'VmRSS'):.0f} MB"
    result += f" at {last} s" + f", {redraws / (last - first):.1f} redraws a second" * on_screen
    if on_screen:
        os.write(master, b"Z")
        redraws_until(last + 12)
    result += f", peak {status(process.pid, 'VmHWM'):.0f} MB{' once frozen' * on_screen} (target 100)"
    process.terminate()
    while process.poll() is None:
        redraws_until(time.monotonic() - start + 0.1)
    os.close(master), os.close(slave)
    return result


def measure_live(build, seconds=46):
    path = build / "bench" / f"live-recorded-{seconds}.dat"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        path.with_suffix(".partial").write_bytes(RecordedDat(seconds, RATE).write())
        path.with_suffix(".partial").rename(path)
    for what, on_screen in (("live --trigger late, 200x60", True), ("live, as a flight recorder", False)):
        print(f"{what:44} {watch(build / 'gpugantt', path, seconds, on_screen, '--trigger', 'late')}", flush=True)


if __name__ == "__main__":
    measure_live(Path(sys.argv[1]).resolve(), *map(int, sys.argv[2:]))
