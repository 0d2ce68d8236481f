"""The manuals name everything that exists, their examples say what really happens, and the shells complete it all."""
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest
from functools import cache

from support import BINARY, ENVIRONMENT, ROOT, TRACES, output, run
from terminal import TerminalCase

COMPLETIONS = ROOT / "packaging/completions"


def manual(name):
    return re.sub(r"\\f[BIRP]|\\&", "", (ROOT / "man" / name).read_text()).replace("\\-", "-").replace("\\e", "\\")


@cache
def commands():
    return re.findall(r"^  ([a-z]+)  ", output("--help"), re.M)


@cache
def options(*command):
    return re.findall(r"(?<= )--[a-z-]+", output(*command, "--help").split("Options:")[1].split("\n\n")[0])


class Manuals(TerminalCase):
    def assert_documented(self, words, page="gpugantt.1", pattern=r"(?<![\w-]){}(?![\w-])"):
        self.assertGreater(len(words), 5)
        self.assertEqual([word for word in words if not re.search(pattern.format(re.escape(word)), manual(page), re.M)], [])

    def test_commands_and_options(self):
        self.assert_documented(commands(), pattern="^{}( |$)")
        self.assert_documented({option for command in ([], *zip(commands())) for option in re.findall(r"(?<= )--?[a-zA-Z][a-z-]*\b", output(*command, "--help"))})

    def test_columns(self):
        intel = TRACES / "simulated/intel.i915perf.gz"
        headings = [output(*command, intel).split("\n")[0] for command in (["jobs"], ["jobs", "--slices"], ["events"], ["stats", "--csv"])]
        headings += [output(*command, TRACES / "stutter.dat").split("\n")[0] for command in (["frames", "--csv"], ["threads", "--csv"], ["spans"])]
        headings.append(output("stages", TRACES / "simulated/mesa-msm.pftrace.gz").split("\n")[0])
        self.assert_documented({name for heading in headings for name in heading.split(",") if not re.fullmatch(r"p\d+_ns", name)})
        self.assert_documented(run("jobs", intel, "--filter", "no=1").stderr.split("are: ")[1].split())

    def test_keys_and_prompt_commands(self):
        self.start(TRACES / "android.dat", size=(120, 160))
        self.keys("?")
        keys, prompt = self.see("Symbols").split("Symbols")[0].split("Commands")
        self.assert_documented([keys.strip() for keys in re.findall(r"^   (\S.*?)  ", keys, re.M)], pattern="^.TP\n{}$")
        self.assert_documented(re.findall(r":\w+", " ".join(re.findall(r"^   (\S+)", prompt, re.M))), pattern="^{}( |$)")

    def test_events(self):
        line = output("record", "--dry-run", "--tracefs", "/nonexistent")
        self.assert_documented([name for name in re.findall(r"-e \w+:(\w+)", line) if not name.startswith("i915_gem_")], "gpugantt-events.7")

    def test_the_version(self):
        for page in (ROOT / "man").iterdir():
            self.assertIn(f'"{output("--version").strip()}"', page.read_text().split("\n")[0])

    def test_one_name_for_one_idea(self):
        """The screen, a report, a regex, to clear and to record have no second names."""
        self.start(TRACES / "android.dat", size=(120, 160))
        self.keys("?")
        helps = [output(*command, "--help") for command in ([], *zip(commands()))]
        for text in (self.see("Symbols"), *helps, manual("gpugantt.1")):
            self.assertEqual(re.findall(r"(?i)(?<!in\s)\bviews?\b|\bpatterns?\b|\bdrops?\b|\bcaptures?\b", text), [])

    def test_the_libraries(self):
        """Each is installed by make demo, and has its row in the requirements."""
        libraries = re.search(r"^LIBRARIES := (.*)", (ROOT / "Makefile").read_text(), re.M)[1].split()
        self.assertCountEqual(re.findall(r"^build \| library (\S+)", (ROOT / "scripts/packages").read_text(), re.M), libraries)
        rows = re.findall(r"^\| (\w+) \| \d", (ROOT / "docs/install.md").read_text(), re.M)
        self.assertCountEqual([row.replace("PCRE2", "libpcre2-8") for row in rows], libraries)

    def test_the_readme(self):
        self.assert_examples("README.md", least=1)

    def test_the_page_on_sql(self):
        self.assert_examples("docs/sql.md", least=1)

    def test_the_walk_through(self):
        self.assert_examples("docs/walk-through.md", least=6)

    def assert_examples(self, page, least):
        """Each command's output must hold the lines that follow it; "..." leaves some out."""
        (self.directory / "traces").symlink_to(TRACES)
        examples = re.findall(r"^    \$ gpugantt (.*)\n((?:    (?!\$).*\n|\n(?=    [^$]))*)", (ROOT / page).read_text(), re.M)
        self.assertGreaterEqual(len(examples), least)
        for command, shown in examples:
            with self.subTest(command):
                done = run(*shlex.split(command), cwd=self.directory)
                self.assertEqual(done.returncode, int("FAIL" in shown))
                for part in shown.split("..."):
                    self.assertIn(" ".join(part.split()), " ".join(done.stdout.split()))


class Completions(unittest.TestCase):
    def check(self, shell, prelude, asking):
        """`asking` makes the script that prints what is offered for the last of some words."""
        if not shutil.which(shell):
            self.skipTest(f"needs {shell}")
        stutter = TRACES / "stutter.dat"
        accepted = lambda *line: set(re.findall(r"\w+", run(*line, "?", stutter).stderr.split("needs ")[1].split("(see")[0])) - {"one", "of", "or"}
        wanted = {("",): set(commands()), ("--",): set(options()), ("su",): {"summary"}}
        wanted |= {(command, "--"): set(options(command)) for command in commands()}
        wanted |= {(*line, ""): accepted(*line) for line in (("stats", "--table"), ("stats", "--of"), ("live", "--color"))}
        wanted["stats", "--measure", ""] = {name for rows in ("jobs", "frames", "spans", "threads", "stages", "counters") for name in accepted("stats", "--of", rows, "--measure")}
        define = f"function gpugantt; {shlex.join(BINARY)} $argv; end" if shell == "fish" else f'gpugantt() {{ {shlex.join(BINARY)} "$@"; }}'
        script = "\n".join([define, prelude, *(f"{asking(['gpugantt', *words])}; echo END" for words in wanted)])
        with tempfile.TemporaryDirectory() as empty:
            printed = subprocess.run([shell, "-c", script], env=ENVIRONMENT, cwd=empty, capture_output=True, text=True, check=True).stdout
        offered = [{line.split("\t")[0] for line in part.splitlines() if line} for part in printed.split("END")]
        for (words, choices), got in zip(wanted.items(), offered[:-1], strict=True):
            self.assertEqual(got, choices, words)

    def test_bash(self):
        self.check("bash", f". {shlex.quote(str(COMPLETIONS / 'gpugantt.bash'))}",
                   lambda words: f"""COMP_WORDS=({shlex.join(words)}); COMP_CWORD={len(words) - 1}; _gpugantt; printf '%s\\n' "${{COMPREPLY[@]}}" """)

    def test_fish(self):
        self.check("fish", f"source {shlex.quote(str(COMPLETIONS / 'gpugantt.fish'))}", lambda words: f"complete -C '{' '.join(words)}'")

    def test_zsh(self):
        self.check("zsh", "compadd() { shift; print -l -- ${(M)@:#$PREFIX*} }; _files() { }",
                   lambda words: f"words=({shlex.join(words)}); CURRENT={len(words)}; PREFIX='{words[-1]}'; () {{ . {shlex.quote(str(COMPLETIONS / '_gpugantt'))} }}")
