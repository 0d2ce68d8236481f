"""The manuals name everything that exists, their examples say what really happens, and the shells complete it all."""
import re
import shlex
import shutil
from functools import cache

from support import BINARY, ROOT, TRACES, output, run
from terminal import TerminalCase

COMPLETIONS = ROOT / "packaging/completions"


def manual(name):
    return re.sub(r"\\f[BIRP]|\\&", "", (ROOT / "man" / name).read_text()).replace("\\-", "-").replace("\\e", "\\")


@cache
def commands():
    return re.findall(r"^  ([a-z]+)  ", output("--help"), re.M)


@cache
def options(*command):
    return re.findall(r"^  (?:-., )?(--[a-z-]+)", output(*command, "--help"), re.M)


class Manuals(TerminalCase):
    def assert_documented(self, words, page="gpugantt.1", pattern=r"(?<![\w-]){}(?![\w-])"):
        self.assertGreater(len(words), 5)
        self.assertEqual([word for word in words if not re.search(pattern.format(re.escape(word)), manual(page), re.M)], [])

    def test_commands_and_options(self):
        self.assert_documented(commands(), pattern="^{}( |$)")
        self.assert_documented({option for command in ([], *zip(commands())) for option in re.findall(r"(?<= )--?[a-zA-Z][a-z-]*\b", output(*command, "--help"))})

    def test_the_help_fits_a_terminal(self):
        for command in ([], *zip(commands())):
            self.assertLessEqual(max(map(len, output(*command, "--help").splitlines())), 80, command)

    def test_the_examples_in_the_help(self):
        for name, sample in {"trace.dat": "stutter.dat", "before.dat": "stutter.dat", "after.dat": "stutter-smp.dat",
                             "trace.pftrace": "simulated/mesa-msm.pftrace.gz"}.items():
            (self.directory / name).symlink_to(TRACES / sample)
        for command in set(commands()) - {"record", "live"}:
            example = re.search(f"^Example: gpugantt ({command} .*)", output(command, "--help"), re.M)[1]
            self.assertEqual(run(*shlex.split(example), cwd=self.directory).returncode, int(command == "check"), example)

    def test_columns(self):
        intel = TRACES / "simulated/intel.i915perf.gz"
        headings = [output(*command, intel).split("\n")[0] for command in (["jobs"], ["jobs", "--slices"], ["events"], ["stats", "--csv"])]
        headings += [output(*command, TRACES / "stutter.dat").split("\n")[0] for command in (["frames", "--csv"], ["threads", "--csv"], ["spans"])]
        headings.append(output("stages", TRACES / "simulated/mesa-msm.pftrace.gz").split("\n")[0])
        self.assert_documented({name for heading in headings for name in heading.split(",") if not re.fullmatch(r"p\d+_ns", name)})
        self.assert_documented(run("jobs", intel, "--filter", "no=1").stderr.split("are: ")[1].split())

    def test_keys_and_prompt_commands(self):
        self.start(TRACES / "android.dat", size=(120, 180))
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
        self.start(TRACES / "android.dat", size=(120, 180))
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

    def test_the_topic_pages(self):
        self.assert_examples("docs/sql.md", "docs/frames.md", "docs/causes.md", "docs/jobs.md", least=4)

    def test_the_walk_through(self):
        self.assert_examples("docs/walk-through.md", least=6)

    def assert_examples(self, *pages, least):
        """Each command's output must hold the lines that follow it; "..." leaves some out."""
        (self.directory / "traces").symlink_to(TRACES)
        text = "".join((ROOT / page).read_text() for page in pages)
        examples = re.findall(r"^    \$ gpugantt (.*)\n((?:    (?!\$).*\n|\n(?=    [^$]))*)", text, re.M)
        self.assertGreaterEqual(len(examples), least)
        for command, shown in examples:
            with self.subTest(command):
                done = run(*shlex.split(command), cwd=self.directory)
                self.assertEqual(done.returncode, int("FAIL" in shown))
                for part in shown.split("..."):
                    self.assertIn(" ".join(part.split()), " ".join(done.stdout.split()))


class Completions(TerminalCase):
    def offered(self, *words):
        return {line.split("\t")[0] for line in output("--complete", *words).splitlines()}

    def test_commands_and_options(self):
        self.assertEqual(self.offered(""), {*commands(), ":files"})
        for command in ([], *zip(commands())):
            self.assertEqual(self.offered(*command, "-"), set(options(*command)))

    def test_values(self):
        """They are those that the program names when it refuses another."""
        def accepted(*line):
            refusal = run(*line, "no", TRACES / "stutter.dat").stderr
            return set(re.findall(r"\w+", re.split("needs |are: ", refusal)[1].split("(see")[0])) - {"one", "of", "or"}
        for line in ("stats", "--table"), ("stats", "--of"), ("--color",):
            self.assertEqual(self.offered(*line, ""), accepted(*line))
        for rows in accepted("stats", "--of"):
            self.assertEqual(self.offered("stats", "--of", rows, "--measure", ""), accepted("stats", "--of", rows, "--measure"))
            fields = accepted("stats", "--of", rows, "--filter=no=1", "--by")
            self.assertEqual(self.offered("stats", "--of", "=", rows, "--by", "1s,"), {"1s," + field for field in fields})
            self.assertEqual(self.offered("--of", rows, "--sort=-"), {"--sort=-" + field for field in fields})
        self.assertEqual(self.offered("stats", "--of", "no", "--measure", ""), accepted("stats", "--measure"))
        self.assertEqual(self.offered("--run", ""), set(re.findall(r"^.TP\n:(\w+)", manual("gpugantt.1"), re.M)))

    def test_files(self):
        for words in ("why", ""), ("a.dat", "su"), ("cut", "-o", ""), ("--baseline", ""), ("sql", "select 1", ""), ("record", "ls", "-"):
            self.assertEqual(self.offered(*words), {":files"}, words)
        self.assertEqual(self.offered("--symfs", ""), {":directories"})
        self.assertEqual(self.offered("--from", "") | self.offered("sql", ""), set())

    def press_tab(self, shell, options, setup):
        if not shutil.which(shell):
            self.skipTest(f"needs {shell}")
        self.start("--version", ready="^status 0")
        self.save(f'#!/bin/sh\nexec {shlex.join(BINARY)} "$@"\n', "gpugantt").chmod(0o755)
        (self.directory / "symbols").mkdir()
        self.save("", "symptom.dat")
        self.save(setup + "; echo ready", "setup")
        self.shell(f"HOME=$PWD PATH=$PWD:$PATH exec {shell} {options}")
        self.shell("source ./setup")
        self.see("^ready")
        for typed, completed in (("summ", "summary"), ("symp", "symptom.dat"), ("why symp", "why symptom.dat"), ("why --fra", "why --frame"),
                                 ("stats --of=fr", "stats --of=frames"), ("stats --by ctx,com", "stats --by ctx,comm"),
                                 ("--symfs sym", "--symfs symbols/"), ("--baseline=symp", "--baseline=symptom.dat")):
            self.type(f"gpugantt {typed}\t@")
            self.see(f"gpugantt {completed} ?@")
            self.keys("C-u")

    def test_bash(self):
        self.press_tab("bash", "--norc", f"source {shlex.quote(str(COMPLETIONS / 'gpugantt.bash'))}")

    def test_fish(self):
        self.press_tab("fish", "--no-config", f"source {shlex.quote(str(COMPLETIONS / 'gpugantt.fish'))}")

    def test_zsh(self):
        self.press_tab("zsh", "-f", f"fpath+=({shlex.quote(str(COMPLETIONS))}); autoload compinit; compinit -u -D")
