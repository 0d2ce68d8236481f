"""CPU samples and call chains: reading them, naming them, and what `stacks` and `cut` make of them."""
import gzip
import random
import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import perf_stacks_writer as stacks
import perf_writer as perf
import perfetto_writer as pb
from perf_stacks_writer import Profile, Program, Sample, folded, tool
from support import MS, SECOND, SHARED, US, Case, needs_shared, output, parse_csv, run
from writer import IDLE, Task, Trace

GAME, HOG = Task(100, "game", 0), Task(200, "hog", 1)
START, PERIOD, FRAMES, LATE = 10 * SECOND, 16 * MS, 40, (10, 25)
HOT, SLOW, FAULT = ("main", "draw", "hot"), ("main", "draw", "slow"), ("main", "draw", "hot", "clear_page")
NAP = ("main", "nap", "do_syscall_64", "do_nanosleep", "schedule", "__schedule")
MANGLED = {
    "_ZN4game5Scene6updateEf": "game::Scene::update",
    "_ZN4core3fmt5write17h0123456789abcdefE": "core::fmt::write",
    "_ZN3VecIiE4pushEi": "Vec<int>::push",
    "_Znot_mangled": "_Znot_mangled",
}
FUNCTIONS = ("main", "draw", "hot", "slow", "nap", "spin", "secret_function", *MANGLED)


def counts(text):
    return Counter({line.rsplit(" ", 1)[0]: int(line.rsplit(" ", 1)[1]) for line in text.splitlines()})


class Game:
    """Each frame computes for 5 ms, and a late one for 30 ms more. A hog has another CPU all the while."""

    def __init__(self):
        self.trace, self.samples, self.sleeps, self.frames, self.asleep = Trace(), [], {}, [], 0
        time = START
        for number in range(FRAMES):
            work = [HOT] * 4 + [FAULT] + [SLOW] * 30 * (number in LATE)
            self.switch(time, IDLE, GAME, 0)
            self.trace.add(time + US, GAME, "print", buf="B|100|frame")
            self.frames.append([Sample(time + place * MS + MS // 2, GAME, stack) for place, stack in enumerate(work)])
            end = time + len(work) * MS
            self.trace.add(end - US, GAME, "print", buf="E|100")
            self.switch(end, GAME, IDLE, 1)
            self.sleeps[end] = NAP
            time = end + (START - end) % PERIOD
            self.asleep += (time - end) * (number + 1 < FRAMES)
        self.samples = sorted(
            sum(self.frames, []) + [Sample(at, HOG, ("main", "spin")) for at in range(START + 7, end, 4 * MS)]
        )

    def switch(self, time, old, new, state):
        self.trace.add(
            time,
            old,
            "sched_switch/whole",
            prev_comm=old.comm,
            prev_pid=old.pid,
            prev_state=state,
            next_comm=new.comm,
            next_pid=new.pid,
        )


class StacksCase(Case):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.program, cls.game = Program(Path(folder.name) / "game.so", FUNCTIONS), Game()
        cls.symbols = Path(folder.name) / "kallsyms"
        cls.symbols.write_text(stacks.kallsyms())

    def profile(self, **options):
        return Profile(self.program, self.game.samples, self.game.trace, self.game.sleeps, **options)

    def run_stacks(self, *arguments):
        done = run("stacks", *arguments, env={"HOME": str(self.directory), "DEBUGINFOD_URLS": ""})
        self.assertEqual(done.returncode, 0, done.stderr)
        return counts(done.stdout), done.stderr

    def stacks(self, content, *arguments):
        return self.run_stacks(self.save(content), "--kallsyms", self.symbols, *arguments)[0]


class Reading(StacksCase):
    def test_every_form_gives_the_stacks_that_were_written(self):
        text = self.profile().text()
        forms = {
            "perf.data": self.profile().write(),
            "pipe": self.profile(pipe=True).write(),
            "zstd": self.profile(packed=perf.COMPRESSED).write(),
            "big-endian": self.profile(big_endian=True).write(),
            "cycles": self.profile(counter=stacks.CYCLES).write(),
            "alone": Profile(self.program, self.game.samples).write(),
            "text": text,
            "CRLF": "\ufeff" + text.replace("\n", "\r\n"),
            "blanks": text.expandtabs(),
            "gzip": gzip.compress(text.encode()),
            "hybrid": self.profile().text("cpu_core/cycles/P"),
            "no period": text.replace("1000000 cpu-clock:ppp:", "cycles:"),
            "Perfetto": self.profile().perfetto(),
            "Perfetto with addresses": self.profile().perfetto(names=False),
        }
        for name, content in forms.items():
            with self.subTest(name):
                self.assertEqual(
                    self.run_stacks(self.save(content), "--kallsyms", self.symbols), (folded(self.game.samples), "")
                )

    def test_a_chain_goes_on_across_the_readers_chunks(self):
        dice = random.Random(1)
        samples = [
            Sample(START + place * MS, GAME, tuple(dice.choices(FUNCTIONS[:6], k=dice.randint(1, 200))))
            for place in range(300)
        ]
        self.assertEqual(self.stacks(Profile(self.program, samples).text()), folded(samples))

    def test_a_sample_with_no_chain_has_its_own_function(self):
        wanted = folded(sample._replace(stack=sample.stack[-1:]) for sample in self.game.samples)
        self.assertEqual(self.stacks(Profile(self.program, self.game.samples, fields=perf.USUAL).write()), wanted)
        line = "game 100 [000] 10.0{}: 1 cpu-clock: 7f00000012ab {} (/usr/lib/a b.so (deleted))\n".format
        self.assertEqual(
            self.stacks(line(1, "f(int) const+0x1b") + line(2, "[unknown]")),
            {"game;f(int) const": 1, "game;a b.so@0x7f00000012ab": 1},
        )

    def test_the_idle_task_and_one_that_has_all_but_ended(self):
        samples = [
            Sample(START + place * MS, task, HOT)
            for place, task in enumerate((Task(0, "swapper", 0), Task(-1, ":-1", 0), Task(1, "init", 0)))
        ]
        self.assertEqual(
            self.stacks(Profile(self.program, samples).text()),
            {f"{comm};main;draw;hot": 1 for comm in ("swapper", "[unknown]", "init")},
        )

    def test_what_does_not_count_time_is_no_cpu_sample(self):
        for content in (
            self.profile(counter=stacks.PAGE_FAULTS).write(),
            self.profile().text("page-faults"),
            self.profile().perfetto(timebase={4: 2}),
        ):
            found, said = self.run_stacks(self.save(content))
            self.assertEqual(found, {})
            self.assertIn("no CPU samples; record them with", said)

    def test_two_clocks_do_not_count_twice(self):
        text = self.profile().text() + Profile(self.program, self.game.samples[:9]).text("cycles")
        self.assertEqual(self.stacks(text), folded(self.game.samples))

    def test_a_fork_inherits_its_mappings_and_an_exec_ends_them(self):
        other = Program(self.directory / "other.so", ("first", "second", "third"), "ef" * 20)
        writer, child = Profile(self.program, self.game.samples[:2]), Task(101, "game", 0)
        after = lambda steps, task=child: writer.cpu_sample(START + steps * MS, task, ("draw",))
        executes = writer.marked(perf.COMM, stacks.EXEC, writer.comm(START + 2 * MS, child._replace(comm="other"))[8:])
        # One CPU's records may come long before another's.
        records = [
            after(1),
            after(3),
            after(5),
            after(6, GAME),
            *writer.preamble(),
            writer.fork(START, child, GAME.pid),
            executes,
            writer.program_mapping(START + 4 * MS, child, other),
        ]
        self.assertEqual(self.stacks(writer.write(records)), {"game;draw": 2, "other;[unknown]": 1, "other;second": 1})

    def test_stacks_that_need_unwinding_point_to_perf_script(self):
        content = Profile(self.program, self.game.samples, fields=perf.USUAL | perf.CALLCHAIN | perf.STACK).write()
        self.assertIn("perf script", self.run_stacks(self.save(content))[1])

    def test_samples_lie_beside_a_trace_dat_of_the_same_clock(self):
        dat = self.save(self.game.trace.dat(clock="mono"), "trace.dat")
        beside = lambda clock: self.run_stacks(
            dat,
            self.save(Profile(self.program, self.game.samples, clock=clock).write()),
            "--kallsyms",
            self.symbols,
            "--span",
            LATE[0] + 1,
        )
        self.assertEqual(beside(1), (folded(self.game.frames[LATE[0]]), ""))
        found, said = beside(None)
        self.assertEqual(found, {})
        self.assertRegex(said, "its clock is 'perf' and that of .*trace.dat is 'mono'.*-k mono")

    def test_perfetto_takes_symbols_that_were_appended(self):
        lines = lambda name: [{1: "inlined"}, {1: name}]
        symbols = {
            1: "/gone/game.so",
            2: bytes.fromhex(self.program.build_id),
            3: [{1: address, 2: lines(name)} for name, address in self.program.linked.items()],
        }
        content = self.profile(path="/gone/game.so").perfetto(names=False) + pb.packet({61: symbols})
        self.assertEqual(self.stacks(content), folded(self.game.samples))


class Naming(StacksCase):
    def named(self, *arguments, program=None, stack=HOT, path="/opt/game.so"):
        """Of a program that ran from a path which is not here."""
        content = Profile(program or self.program, [Sample(START, GAME, stack)], path=path).write()
        found, said = self.run_stacks(self.save(content), *arguments)
        return next(iter(found)).split(";")[-1], said

    def place(self, name, source=None):
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source or self.program.path, path)
        return path

    def unnamed(self):
        return f"game.so+{self.program.offsets['hot']:#x}"

    def test_an_address_with_no_name_shows_its_module_and_offset(self):
        name, said = self.named()
        self.assertEqual(name, self.unnamed())
        self.assertIn("give --symfs", said)
        name, said = self.named(stack=FAULT)
        self.assertEqual(name, "kernel+0x140")
        self.assertIn("give --kallsyms", said)

    def test_each_place_where_the_symbols_may_be(self):
        root = self.directory / "root"
        debug, stripped = self.directory / "game.debug", self.directory / "stripped"
        tool("objcopy", "--only-keep-debug", self.program.path, debug)
        tool("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", self.program.path, stripped)
        by_id = f".build-id/ab/{'ab' * 19}"
        whole, code = self.program.path, {"root/opt/game.so": stripped}
        for files in (
            {"root/opt/game.so": whole},
            {"root/game.so": whole},
            {f".debug/{by_id}/elf": whole},
            {f"root/.debug/{by_id}/elf": whole},
            code | {"root/opt/game.debug": debug},
            code | {"root/opt/.debug/game.debug": debug},
            code | {"root/usr/lib/debug/opt/game.debug": debug},
            code | {f"root/usr/lib/debug/{by_id}.debug": debug},
            {f"root/usr/lib/debug/{by_id}.debug": debug},
            code | {f".debug/{by_id}/debug": debug},
            code,
        ):
            with self.subTest(list(files)):
                root.mkdir(exist_ok=True)
                placed = [self.place(name, source) for name, source in files.items()]
                self.assertEqual(self.named("--symfs", root)[0], self.unnamed() if files is code else "hot")
                for path in placed:
                    path.unlink()

    def test_a_file_of_another_build_is_never_used(self):
        Program(self.directory / "opt/game.so", FUNCTIONS, "ef" * 20)
        name, said = self.named("--symfs", self.directory)
        self.assertEqual(name, self.unnamed())
        self.assertRegex(said, "warning: .*opt/game.so: its build id does not match")

    def test_with_no_build_id_it_takes_the_inode_or_symfs(self):
        program = Program(self.directory / "game.so", FUNCTIONS, None)
        self.assertEqual(self.named(program=program, path=program.path)[0], "hot")
        program.inode += 1
        self.assertRegex(self.named(program=program, path=program.path)[0], r"^game.so\+0x")
        self.assertEqual(self.named("--symfs", "/", program=program, path=program.path)[0], "hot")

    def test_a_damaged_file_gives_a_warning(self):
        whole, path = self.program.path.read_bytes(), self.place("opt/game.so")
        for content in (whole[:40], whole[: len(whole) // 2], whole[:-8], b"", b"#!/bin/sh\n"):
            path.write_bytes(content)
            name, said = self.named("--symfs", self.directory)
            self.assertEqual(name, self.unnamed())
            self.assertRegex(said, "warning: .*opt/game.so: damaged")

    def test_names_are_demangled(self):
        for symbol, name in MANGLED.items():
            self.assertEqual(self.named(stack=("main", symbol), path=self.program.path)[0], name)

    def test_the_kernels_symbols_may_be_of_another_boot_or_in_the_cache(self):
        moved = stacks.kallsyms(stacks.KERNEL_TEXT + 0x1E00000).encode()
        for content in (moved, gzip.compress(moved), b"\xef\xbb\xbf" + moved.replace(b"\n", b"\r\n")):
            self.assertEqual(self.named("--kallsyms", self.save(content, "moved"), stack=FAULT)[0], "clear_page")
        self.place(f".debug/.build-id/cd/{'cd' * 19}/kallsyms", self.symbols)
        self.assertEqual(self.named(stack=FAULT)[0], "clear_page")

    def test_symbols_that_cannot_be_used_are_an_error(self):
        trace = self.save(self.profile().text())
        self.assert_fails(
            3, "--kallsyms .*absent: No such file", "stacks", trace, "--kallsyms", self.directory / "absent"
        )
        self.assert_fails(
            3, "no symbol with an address", "stacks", trace, "--kallsyms", self.save("0" * 16 + " T _text\n", "hidden")
        )
        self.assert_fails(3, "--symfs .*: Not a directory", "stacks", trace, "--symfs", trace)


class Choosing(StacksCase):
    def test_a_filter_and_a_range(self):
        content, samples = self.profile().write(), self.game.samples
        for expression, holds in {
            "comm=hog": lambda each: each.task == HOG,
            "tid=100 function=slow": lambda each: each.stack == SLOW,
            "cpu=0 stack~;hot": lambda each: "hot" in each.stack,
            "module=kernel": lambda each: each.stack == FAULT,
        }.items():
            self.assertEqual(self.stacks(content, "--filter", expression), folded(filter(holds, samples)))
        for way in (("--from", "100ms", "--to", "200ms"), ("--window", "100ms,200ms")):
            self.assertEqual(
                self.stacks(content, *way), folded(each for each in samples if 100 * MS <= each.time - START < 200 * MS)
            )
        self.assert_fails(2, ".", "stacks", self.save(content), "--filter", "exec>1ms")

    def test_a_frame_a_span_and_the_late_frames(self):
        content, frames = self.profile().write(), ("--marker", "frame", "--target", "16ms")
        late = [
            row["frame"]
            for row in parse_csv(output("frames", "--csv", self.save(content), *frames))
            if row["late"] == "1"
        ]
        self.assertEqual(self.stacks(content, *frames, "--frame", late[0]), folded(self.game.frames[LATE[0]]))
        self.assertEqual(
            self.stacks(content, *frames, "--late"), folded(sum((self.game.frames[number] for number in LATE), []))
        )
        self.assertEqual(self.stacks(content, "--span", 3), folded(self.game.frames[2]))
        self.assert_fails(2, "--span 999: the trace has 40 spans", "stacks", self.save(content), "--span", 999)

    def test_time_asleep(self):
        for content in (self.profile().write(), self.profile().text()):
            self.assertEqual(self.stacks(content, "--asleep"), {";".join(["game", *NAP]): self.game.asleep // US})
            self.assertEqual(
                self.stacks(content, "--asleep", "--from", "6ms", "--to", "8ms", "--filter", "nap"),
                {";".join(["game", *NAP]): 2000},
            )

    def test_the_picture_has_each_function_and_only_text(self):
        text = self.profile().text().replace(" slow+", " <b>&slow\x1b\xff+").replace("game   100", "a;b   100")
        path = self.save(text)
        self.assertIn("a:b;main;draw;<b>&slow?\xff 60\n", output("stacks", path))
        picture = ElementTree.fromstring(
            output("stacks", path, "--svg", "--late", "--marker", "frame", "--target", "16ms")
        )
        flames = {group[0].text.split(" ")[0]: group for group in picture.findall("{*}g")}
        slow, hot = flames["<b>&slow?\xff"], flames["hot"]
        self.assertRegex(slow[0].text, r"60 samples, 86%, against 0% \(0\) in good frames")
        self.assertAlmostEqual(float(slow[1].get("width")) / float(hot[1].get("width")), 6, places=1)
        self.assertEqual((slow[2].text[0], hot[2].text), ("+", "-hot"))


class Cuts(StacksCase):
    def test_a_cut_keeps_its_samples_and_nothing_of_the_others(self):
        outside = Sample(START + 500 * MS, Task(300, "secret", 2), ("secret_function", "secret_call"))
        writer = Profile(self.program, [*self.game.samples, outside], self.game.trace, self.game.sleeps)
        mapped = writer.mapping(0, GAME, stacks.USER, 4096, 4096, 0, "/secret.so")
        writer.preamble = lambda before=writer.preamble(): [*before, mapped]
        alone = Profile(self.program, [*self.game.samples, outside])
        for name, content in {
            "perf.data": writer.write(),
            "alone": alone.write(),
            "text": writer.text(),
            "Perfetto": writer.perfetto(),
        }.items():
            with self.subTest(name):
                small, stretch = self.directory / "small", ("--from", "100ms", "--to", "300ms")
                output("cut", self.save(content), "--kallsyms", self.symbols, *stretch, "-o", small)
                self.assertNotIn(b"secret", small.read_bytes())
                kept, wanted = self.run_stacks(small)[0], self.stacks(content, *stretch)
                self.assertGreater(wanted["game;main;draw;hot;clear_page"], 5)
                self.assertEqual({stack: count for stack, count in kept.items() if count < wanted[stack]}, {})
                self.assertEqual(kept.keys(), wanted.keys())
                if name in ("perf.data", "text"):
                    self.assertEqual(list(self.run_stacks(small, "--asleep")[0]), [";".join(["game", *NAP])])

    def test_words_of_the_stack_that_are_no_code_stay_out(self):
        writer = Profile(self.program, self.game.samples)
        content = writer.write().replace(writer.pack("Q", self.program.address("main") + 64), b"secret\0\0")
        output("cut", self.save(content), "--to", "100ms", "-o", self.directory / "small")
        self.assertNotIn(b"secret", (self.directory / "small").read_bytes())
        self.assertIn("hog;[unknown];spin", self.run_stacks(self.directory / "small")[0])


class Recorded(StacksCase):
    @needs_shared
    def test_a_real_recording_gives_what_perf_script_printed(self):
        desktop = SHARED / "traces/desktop"
        text = gzip.decompress((desktop / "samples.perf.txt.gz").read_bytes()).decode()
        wanted = Counter()
        for frames in re.findall(r" cpu-clock.*\n((?:\t.*\n)*)", text):
            found = re.findall(r"\t *(\w+) (.*?)(?:\+0x\w+)? \((.*)\)", frames)
            wanted[
                tuple(
                    name
                    for address, name, module in reversed(found)
                    if address.startswith("ffffffff") and module != "[unknown]" or module == "/tmp/desktop"
                )
            ] += 1
        (self.directory / "tmp").mkdir()
        self.save(gzip.decompress((desktop / "samples.planter.gz").read_bytes()), "tmp/desktop")
        for name in ("samples.perf.txt.gz", "samples.perf.data.gz"):
            found = self.run_stacks(
                desktop / name, "--kallsyms", desktop / "samples.kallsyms.gz", "--symfs", self.directory
            )[0]
            self.assertEqual(sum(found.values()), sum(wanted.values()))
            for function in (
                "slow_tasklet",
                "burn_until",
                "do_syscall_64",
                "handle_softirqs",
                "ext4_sync_file",
                "vkms_composer_worker",
            ):
                self.assertEqual(
                    sum(count for stack, count in found.items() if function in stack.split(";")),
                    sum(count for stack, count in wanted.items() if function in stack),
                    function,
                )
