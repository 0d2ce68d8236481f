"""The manuals name everything that exists, and the walk-through says what really happens."""
import re
import shlex
import shutil
import subprocess
import unittest

from support import BINARY, ENVIRONMENT, ROOT, TRACES, output, run
from terminal import TerminalCase


def manual(name):
    return re.sub(r"\\f[BIRP]|\\&", "", (ROOT / "man" / name).read_text()).replace("\\-", "-")


class Manuals(TerminalCase):
    def assert_documented(self, words, page="gpugantt.1", pattern=r"(?<![\w-]){}(?![\w-])"):
        self.assertGreater(len(words), 5)
        self.assertEqual([word for word in words if not re.search(pattern.format(re.escape(word)), manual(page), re.M)], [])

    def test_commands_and_options(self):
        commands = re.findall(r"^  ([a-z]+)  ", output("--help"), re.M)
        self.assert_documented(commands, pattern="^{}( |$)")
        self.assert_documented({option for command in ([], *zip(commands)) for option in re.findall(r"(?<= )--?[a-zA-Z][a-z-]*\b", output(*command, "--help"))})

    def test_columns(self):
        intel = TRACES / "simulated/intel.i915perf.gz"
        headings = [output(*command, intel).split("\n")[0] for command in (["jobs"], ["jobs", "--slices"], ["events"], ["stats", "--csv"])]
        self.assert_documented({name for heading in headings for name in heading.split(",") if not re.fullmatch(r"p\d+_ns", name)})
        self.assert_documented(run("jobs", intel, "--filter", "no=1").stderr.split("are: ")[1].split())

    def test_keys_and_prompt_commands(self):
        self.start(TRACES / "android.dat", size=(120, 150))
        self.keys("?")
        keys, commands = self.see("Symbols").split("Symbols")[0].split("Commands")
        self.assert_documented([keys.strip() for keys in re.findall(r"^   (\S.*?)  ", keys, re.M)], pattern="^.TP\n{}$")
        self.assert_documented(re.findall(r":\w+", " ".join(re.findall(r"^   (\S+)", commands, re.M))), pattern="^{}( |$)")

    def test_events(self):
        line = output("record", "--dry-run", "--tracefs", "/nonexistent")
        self.assert_documented([name for name in re.findall(r"-e \w+:(\w+)", line) if not name.startswith("i915_gem_")], "gpugantt-events.7")

    def test_the_walk_through(self):
        """Each command's output must hold the lines that follow it; "..." leaves some out."""
        (self.directory / "traces").symlink_to(TRACES)
        examples = re.findall(r"^    \$ gpugantt (.*)\n((?:    (?!\$).*\n|\n(?=    [^$]))*)", (ROOT / "docs/walk-through.md").read_text(), re.M)
        self.assertGreater(len(examples), 5)
        for command, shown in examples:
            with self.subTest(command):
                done = run(*shlex.split(command), cwd=self.directory)
                self.assertEqual(done.returncode, int("FAIL" in shown))
                for part in shown.split("..."):
                    self.assertIn(" ".join(part.split()), " ".join(done.stdout.split()))


class Completions(unittest.TestCase):
    def complete(self, shell, script):
        if not shutil.which(shell):
            self.skipTest(f"needs {shell}")
        define = f"function gpugantt; {shlex.join(BINARY)} $argv; end" if shell == "fish" else f'gpugantt() {{ {shlex.join(BINARY)} "$@"; }}'
        return subprocess.run([shell, "-c", f"{define}\n{script}"], env=ENVIRONMENT, cwd=ROOT, capture_output=True, text=True, check=True).stdout.split()

    def test_bash(self):
        words = lambda line: self.complete("bash", f'. packaging/completions/gpugantt.bash; COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _gpugantt; echo "${{COMPREPLY[@]}}"')
        self.assertEqual((words("gpugantt su"), words("gpugantt jobs --sl"), words("gpugantt stats --table h")), (["summary"], ["--slices"], ["histogram"]))

    def test_fish(self):
        self.assertEqual(self.complete("fish", "source packaging/completions/gpugantt.fish; complete -C 'gpugantt jobs --sl'")[0], "--slices")

    def test_zsh(self):
        script = "compadd() { shift; print -- $@ }; _files() { }; words=(gpugantt jobs --); CURRENT=3; PREFIX=--; . packaging/completions/_gpugantt"
        self.assertIn("--slices", self.complete("zsh", script))
