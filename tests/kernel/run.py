"""run.py BUILD [TEST...]: runs each test_*.py here inside a guest of its own, on each kernel in $KERNELS.

A TEST is a module, class or method, as for unittest. A module's GUEST holds settings for guest-run. The modules can
import those of tests/e2e, and have gpugantt and the lab's programs on their PATH. Their SEED is new for each run,
unless $SEED gives it.
"""
import ast
import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
# The guest's own memory is much faster than the shared folder.
IN_GUEST = ("cp -r /share /tmp/work && cd /tmp/work/tests/kernel && PATH=/tmp/work/build:$PATH PYTHONPATH=../e2e "
            "SEED={} python3 -B -m unittest -v {}")


def settings_of(module):
    for statement in ast.parse((HERE / f"{module}.py").read_text()).body:
        if isinstance(statement, ast.Assign) and getattr(statement.targets[0], "id", "") == "GUEST":
            return ast.literal_eval(statement.value)
    return {}


def fill(share, build):
    for folder in ("kernel", "e2e", "cases/make"):
        shutil.copytree(HERE.parent / folder, share / "tests" / folder, ignore=shutil.ignore_patterns("__pycache__"))
    (share / "build").mkdir()
    shutil.copy(build / "gpugantt", share / "build")
    for program, flag in (("stutter", "-pthread"), ("desktop", "-static"), ("hitch", "-O0"), ("switches", "-O2")):
        subprocess.run(["cc", "-O2", flag, "-o", share / "build" / program, HERE / f"lab/{program}.c"], check=True)


def main(build, *tests):
    failed = []
    seed = int(os.environ.get("SEED") or random.randrange(1, 10**6))
    print(f"SEED={seed}")
    with tempfile.TemporaryDirectory() as share:
        fill(Path(share), Path(build))
        for kernel in os.environ.get("KERNELS", "6.1 6.12").split():
            for test in tests or sorted(path.stem for path in HERE.glob("test_*.py")):
                print(f"Linux {kernel}: {test}", flush=True)
                environment = os.environ | settings_of(test.split(".")[0]) | {"KERNEL": kernel}
                if subprocess.run([HERE / "guest-run", share, IN_GUEST.format(seed, test)], env=environment,
                                  stdin=subprocess.DEVNULL).returncode:
                    failed.append(f"{test} on Linux {kernel}")
    return "Failed: " + ", ".join(failed) if failed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
