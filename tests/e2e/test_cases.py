"""Runs the lists in tests/cases: shell commands, each followed by what must be true of its result.

    exit N                    its exit status, which is otherwise 0
    rows N                    its CSV has so many rows
    count LOW..HIGH TERM...   so many of them have all of: column=text, column=LOW..HIGH, column~regex
    row TERM...               one or more do
    has REGEX, lacks REGEX    of standard output and error, with white space squeezed

$SAMPLES is the folder of our traces, and $TRACES that of other people's. A case that needs the second is skipped
without it.
"""
import csv
import io
import re
import shlex
import subprocess

from support import BINARY, ENVIRONMENT, HANG_SECONDS, ROOT, SHARED, Case, needs_shared

CASES = ROOT / "tests/cases"


def within(bounds, value):
    low, high = map(float, bounds.split(".."))
    return value != "" and low <= float(value) <= high


def satisfies(row, term):
    column, sign, wanted = re.split("([=~])", term, maxsplit=1)
    if sign == "~":
        return re.search(wanted, row[column]) is not None
    return within(wanted, row[column]) if re.fullmatch(r"\d+\.\.\d+", wanted) else row[column] == wanted


class Cases(Case):
    def run_case(self, command, rules):
        for entry in CASES.iterdir():
            (self.directory / entry.name).symlink_to(entry)
        script = f'gpugantt() {{ {shlex.join(BINARY)} "$@"; }}; {command}'
        done = subprocess.run(["bash", "-c", script], cwd=self.directory, stdin=subprocess.DEVNULL, capture_output=True,
                              env={**ENVIRONMENT, "TRACES": str(SHARED / "traces"), "SAMPLES": str(ROOT / "traces")},
                              text=True, errors="replace", timeout=HANG_SECONDS)
        said = " ".join((done.stdout + " " + done.stderr).split())
        rows = list(csv.DictReader(io.StringIO(done.stdout)))
        matching = lambda terms: sum(all(satisfies(row, term) for term in terms) for row in rows)
        checks = {
            "exit": lambda rest: done.returncode == int(rest),
            "rows": lambda rest: len(rows) == int(rest),
            "count": lambda rest: within(rest.split()[0], matching(shlex.split(rest)[1:])),
            "row": lambda rest: matching(shlex.split(rest)) > 0,
            "has": lambda rest: re.search(rest, said),
            "lacks": lambda rest: not re.search(rest, said),
        }
        for word, rest in rules + [("exit", "0")] * all(word != "exit" for word, _ in rules):
            self.assertTrue(checks[word](rest), f"$ {command}\nnot true: {word} {rest}\n{said[:1000]}")


def add_case(name, command, rules):
    test = lambda self: self.run_case(command, rules)
    setattr(Cases, name, needs_shared(test) if "$TRACES" in command else test)


for listing in CASES.glob("*.cases"):
    for number, case in enumerate(re.split(r"^\$ ", listing.read_text(), flags=re.M)[1:], 1):
        first, *lines = (line for line in case.splitlines() if line and not line.startswith("#"))
        add_case(f"test_{listing.stem}_{number:02}", first, [tuple(line.split(" ", 1)) for line in lines])
