"""run.py BUILD: runs every test on the sanitized build, and those of the binary on the plain one too,
and prints one total.
"""
import os
import re
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TESTS = Path(__file__).resolve().parent
BUILD = Path(sys.argv[1]).resolve()
# Those that keep several threads busy.
THREADED = ("test_screen_limits.LongWork", "test_live.Screen",
            "test_forms.Text.test_lines_out_of_order_and_any_number_of_threads", "test_frames",
            "test_forms.Binary.test_compression", "test_reference.Recorded.test_named_buffer", "test_answers.Diagnosis",
            "test_json.Forms.test_any_number_of_threads", "test_perfetto.Samples", "test_screen_preview", "test_streaming.Streaming.test_any_number_of_threads")


def execute(name, command, count, **options):
    began = time.monotonic()
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, stdin=subprocess.DEVNULL, text=True, errors="replace", **options)
    ran, failed, skipped = count(done.stdout)
    failed = max(failed, done.returncode != 0 or ran == 0)
    print(f"{'FAILED' if failed else 'ok':6} {name}: {ran} tests in {time.monotonic() - began:.0f} s" + f", {skipped} skipped" * bool(skipped) + f"\n{done.stdout}" * bool(failed), flush=True)
    return Counter(passed=max(ran - failed - skipped, 0), failed=failed, skipped=skipped)


def numbers(text, *patterns):
    return [sum(map(int, re.findall(pattern, text))) for pattern in patterns]


def unit(program):
    count = lambda text: numbers(text, r"(\d+) test\(s\) run", r"FAILED  \] (\d+) test", r"SKIPPED \] (\d+) test")
    return execute(program.relative_to(BUILD), [program], count, cwd=TESTS.parent)


def replay(program):
    target = program.name.removeprefix("replay-")
    inputs = [*(BUILD / "seeds" / target).iterdir(), *TESTS.glob(f"fuzz/findings/{target}-*")]
    return execute(program.relative_to(BUILD), [program, *inputs], lambda _: (len(inputs), 0, 0))


def end_to_end(binary, name, wrapper="", environment=None):
    count = lambda text: numbers(text, r"Ran (\d+) test", r"(?:failures|errors)=(\d+)", r"skipped=(\d+)")
    return execute(f"{binary.relative_to(BUILD)} {name}", [sys.executable, "-B", "-m", "unittest", name], count, cwd=TESTS / "e2e",
                   env=(environment or {}) | os.environ | {"GPUGANTT": f"{wrapper} '{binary}'"})


# This ThreadSanitizer runtime cannot start where the kernel randomises many bits of the address space.
fixed_addresses = "setarch -R" if subprocess.run("setarch -R true", shell=True, capture_output=True).returncode == 0 else ""
subprocess.run([sys.executable, "-B", TESTS / "fuzz/seeds.py", BUILD / "seeds"], check=True)
# The slowest builds go first, so that no core is left idle at the end.
work = [(end_to_end, BUILD / "tsan/gpugantt", name, fixed_addresses) for name in THREADED]
modules = [module.stem for module in sorted(TESTS.glob("e2e/test_*.py"))]
# Where the time goes to making the input, only one build has all of it: the shapes' seeds, and the windows' large files.
work += [(end_to_end, BUILD / "asan/gpugantt", module, "", {"SHAPE_SEEDS": "2"}) for module in modules]
work += [(end_to_end, BUILD / "gpugantt", "test_windows.Memory" if module == "test_windows" else module) for module in modules]
work += [(unit, BUILD / "asan/tests/unit" / source.stem) for source in sorted(TESTS.glob("unit/test_*.c"))]
work += [(replay, program) for program in sorted((BUILD / "asan").glob("tests/fuzz/replay-*"))]
with ThreadPoolExecutor(os.cpu_count() + 1) as pool:  # the screen's tests mostly wait
    total = sum(pool.map(lambda task: task[0](*task[1:]), work), Counter())
print(f"{total['passed']} passed, {total['failed']} failed, {total['skipped']} skipped")
sys.exit(total["failed"] > 0)
