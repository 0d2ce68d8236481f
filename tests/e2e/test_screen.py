"""The interactive view, driven by keys."""
import os
import random
import re
import shlex
import shutil
import signal
import subprocess

import recordings
from samples import CLIENTS, START, Job, add_scheduler
from support import MS, ROOT, TRACES, jobs, output, parse_csv
from terminal import TerminalCase
from test_bad_input import hostile_names
from writer import Trace

ANDROID, NVDLA, DRM = (TRACES / f"{name}.dat" for name in ("android", "nvdla", "drm"))


class MainJob(TerminalCase):
    def test_first_screen(self):
        """Compared with its colours. UPDATE_SCREENS=1 rewrites the picture, which `cat` shows."""
        self.start(ANDROID, ready="findings?: press")
        picture = ROOT / "tests/expected/android-80x24.ansi"
        if os.environ.get("UPDATE_SCREENS"):
            picture.write_text(self.screen("-e"))
        self.assertEqual(self.styled_cells(self.screen("-e")), self.styled_cells(picture.read_text()))
        self.quit("q")

    @staticmethod
    def styled_cells(screen):
        """Each line's visible characters with their style, whichever sequences this tmux chose to set it."""
        style, lines = {}, []
        for line in screen.splitlines():
            lines.append([])
            for codes, character in re.findall(r"\x1b\[([\d;]*)m|(\S)", line):
                for code in re.findall(r"[34]8;5;\d+|\d+", codes):
                    style = {} if code == "0" else style | {code[0] if len(code) > 1 else f"attribute {code}": code}
                lines[-1] += [(character, sorted(set(style.values()) - {"39", "49"}))] * bool(character)
        return lines

    def test_find_the_slowest_job_and_export_the_tail(self):
        self.start(ANDROID, "--job", 1)
        self.keys("S")
        self.see(r"job 274 took 41.9 ms: 34.8 ms behind camera.ml")
        self.keys(",")
        self.see(r"job 280 took", r"compute: total, n=60")
        self.type("/type=3D total>p95")
        self.see(r"6 match")
        self.keys("Enter", "e")
        self.see("Export 6 jobs to: jobs.csv")
        self.keys("Enter")
        self.see("Wrote 6 rows to jobs.csv")
        self.assertEqual((self.directory / "jobs.csv").read_text(), output("jobs", ANDROID, "--filter", "type=3D total>p95"))
        self.quit()

    def test_an_export_asks_before_it_replaces(self):
        kept = self.save("precious", "out.csv")
        self.start(shutil.copy(ANDROID, self.directory), "--job", 85)
        self.keys("m", "j", "m")
        self.enter("eout.csv")
        self.see("out.csv exists. Replace it", "2 marked")
        self.keys("Enter")
        self.see("Nothing was written")
        self.assertEqual(kept.read_text(), "precious")
        self.enter("eout.csv")
        self.keys("y")
        self.see("Wrote 2 rows")
        self.assertEqual([row["id"] for row in parse_csv(kept.read_text())], [85, 88])
        self.enter("eandroid.dat")
        self.keys("y")
        self.see("is an input")

    def test_filter_prompt(self):
        self.start(ANDROID)
        self.type("/camera(")
        self.see("missing closing parenthesis", r"^ {8}v$")
        self.keys("BSpace", "C-a", "C-d", "C", "End")
        self.see("^/Camera$", " 0 match")
        self.keys("C-u")
        self.enter("blit")
        self.see("120 match", r"^ GPU 0 .*░", "hwc-blit 2, ctx 4")
        self.keys("/", "C-w", "e", "x", "Tab")
        self.see("^/exec$")
        self.keys("Up")
        self.see("^/blit$")
        self.escape("/blit", r"\? help")
        self.escape("420 jobs", without="match")

    def test_range_and_ruler(self):
        self.start(ANDROID, "--job", 85)
        self.keys("x", "j")
        self.see(r"16.\d ms from 0.63\d+ s to 0.64\d+ s")
        self.keys("x", "v", "j", "j", "v")
        self.see(r"0.647-0.687 s +11 match")
        self.enter(":range 1s 1.1s")
        self.enter(":export range.csv")
        self.see("Wrote")
        self.assertEqual((self.directory / "range.csv").read_text(), output("jobs", ANDROID, "--from", "1s", "--to", "1.1s"))

    def test_table(self):
        self.start(ANDROID)
        self.keys("C")
        self.see(r"▸ ■ RenderThread, ctx 7 n=120 p50 8.38ms p99 33.0ms", r"▸ ■ camera.ml, ctx 12 +n=60 +p50 2.31ms p99 37.8ms")
        self.keys("z")
        self.see(r"RenderThread, ctx 7 +120 jobs load 36%", r"camera.ml, ctx 12 +60 jobs load 7%")
        self.keys("z", "t", *">>>>>>>>")
        self.see("▾exec", r"▸ +273 compute")
        self.keys("I")
        fastest = min(jobs(ANDROID), key=lambda row: row["exec_ns"])
        self.see("▴exec", f"job {fastest['id']} took")

    def test_histogram(self):
        self.start(ANDROID, "--job", 1)
        self.keys("Tab", "G", "Enter")
        self.see("Jobs: 3D total 13.2 ms to 41.9 ms", "n=7 ", "job 274 took")
        self.keys("p", "L")
        self.see("3D: preempted, n=120, log")
        self.enter(":measure exec")
        self.keys("Tab", "z")
        self.see("p50 7.09 ms", "max 12.7 ms", without="pc")
        self.keys("P")
        self.see(r"median +7.09 ms", r"100pc +12.7 ms", r"var +\d.* ms²", "p99")

    def test_timeline(self):
        self.start(DRM, "--job", 108)
        self.keys(*"w" * 30)
        self.see(r"^ +6\d ns ", r"gfx_0.0.0 +\d+%")
        self.keys("F")
        self.see(r"^ +2.35 s ", r"gfx_0.0.0 +4\d% .*[▃▄]{5}")
        self.keys("f", "c")
        self.see(r"^ Web Content", r"gfx_0.0.0 22.0 ms")
        self.enter(":hide Web")
        self.see("gnome-shell", without="^ Web Content")
        self.keys("U")
        self.see("^ Web Content")

    def test_details_fences_and_the_way_back(self):
        self.start(NVDLA, "--job", 62, size=(100, 76))
        self.keys("Enter")
        self.see(r"waits for +syncpt:21:\d+ +job 61 \(DLA0, detector\)", "Timestamps", "Slices")
        for key, shown in (("[", "job 61 took"), ("]", "job 62 took"), ("u", "job 61 took"), ("u", "job 62 took"), ("r", "Root cause: job 61")):
            self.keys(key)
            self.see(shown)
        self.keys("J")
        self.see("Events of job 61", "job_submit: .*class_id=243", "job_postfence", without="sched_switch")

    def test_views(self):
        self.start(ANDROID, "--job", 1, "--baseline", ANDROID)
        self.see("total: ▀3D ▄old", "▄ p50 8.38 ms")
        for key, shown in (("2", "RenderThread runs at 60 fps"), ("3", "Outliers, by"), ("4", "Who delays whom"), ("5", "nothing queued"), ("6", "120 frames, from 'DrawFrame'"),
                           ("8", "No significant change"), ("?", "Why was it late"), ("7", "gpu_job_enqueue: ctx_id=7 job_id=0"), ("G", "2.41"), ("!", "camera.ml"), ("Enter", "^ frame 79 of")):
            self.keys(key)
            self.see(shown)
        self.keys("7")
        self.enter("/type=compute")
        self.see("camera.ml-127 gpu_job_enqueue", without="sched_switch")
        self.enter(":marker DrawFrame")
        self.keys("q", "{")
        self.see("frame 25 of RenderThread is late")
        self.keys("}")
        self.see("frame 79 of RenderThread is late", "!job 273")

    def test_the_command_line_reproduces_the_view(self):
        self.start(DRM, size=(200, 40))
        self.enter("/vk|gnome exec>1ms")
        self.keys("t", ">", "S", "w", "L", "c")
        self.enter(":cmdline")
        self.see("gpugantt .* --job")
        words = shlex.split(self.tmux("show-buffer"))
        self.keys("C-l")
        before = self.see("took").splitlines()
        self.assertEqual(self.start(*words[1:], size=(200, 40), ready="Causes").splitlines()[:12], before[:12])

    def test_reload_and_copy(self):
        path = self.save(ANDROID.read_bytes())
        self.start(path, "--job", 85)
        self.keys("y")
        self.see("clipboard")
        self.assertEqual(self.tmux("show-buffer"), output("jobs", ANDROID, "--filter", "id=85"))
        path.write_bytes(b"junk\0")
        self.keys("R")
        self.see("not a trace", "420 jobs")
        path.write_bytes(DRM.read_bytes())
        self.keys("R")
        self.see("540 jobs", "gfx_0.0.0")
        self.quit()

    def test_traces_that_are_not_whole(self):
        self.start(self.save("a-1 [0] 1.0: i915_reg_rw: read\n"))
        self.see("no GPU jobs", "i915_request_add")
        self.quit("q")
        self.start(TRACES / "drm-overrun.dat")
        self.see("data loss", "more +╱╱╱")
        self.start(self.save(recordings.swprofile(recordings.profile_rows(1))))
        self.keys("t", "p", "p")
        self.see("kickoff: entry, n=392, per stage", "p50")
        self.start(TRACES / "simulated/intel.i915perf.gz", size=(100, 50))
        self.keys("Enter")
        self.see("^ EU active", r"GPU clock +1250.0 +MHz")

    def test_marks_that_share_the_fullest_bucket_all_show(self):
        trace = Trace()
        for number, length in enumerate([1] * 30 + [3] * 30 + [5] * 40):
            start = START + number * 10 * MS
            add_scheduler(trace, Job(number, CLIENTS[0], number, start, start + 1000, None, start + length * MS), "gfx")
        self.start(self.save(trace.text()))
        self.see("30 +p50", "40 +p95 p99")


class Manners(TerminalCase):
    def test_every_way_out_restores_the_terminal(self):
        for way, status in (("C-c", 0), (signal.SIGTERM, 143), (signal.SIGHUP, 129)):
            self.start(ANDROID, "--mouse")
            self.keys(way) if isinstance(way, str) else os.kill(self.process(), way)
            self.see(f"^status {status} sane")
            self.assertEqual(self.tmux("display", "-p", "#{alternate_on}#{mouse_any_flag}#{cursor_flag}"), "001\n")

    def test_suspend_and_resume_at_another_size(self):
        self.start(ANDROID)
        self.keys("C-z")
        self.see("Stopped", without="RenderThread")
        self.tmux("resize-window", "-x", "120", "-y", "30")
        self.shell("fg")
        self.see(r"^ android.dat.{100,}", r"\? help")

    def test_any_size_keeps_a_half_typed_prompt(self):
        self.start(ANDROID)
        self.type("/cam")
        for width, height in ((1, 1), (29, 7), (30, 8), (250, 70), (5, 40), (71, 15), (80, 24)):
            self.tmux("resize-window", "-x", str(width), "-y", str(height))
            self.see("^/cam$" if width >= 30 else "^Too small" if width > 9 else "^Too s" if width > 1 else "^.?$")
        self.see("60 match")

    def test_plain_terminals(self):
        self.assertTrue(self.start(ANDROID, before="LC_ALL=C").isascii())
        self.see(r"GPU 0 .*@")
        for before in ("NO_COLOR=1", "TERM=vt100"):
            self.start(ANDROID, before=before)
            self.assertNotRegex(self.screen("-e"), r"\x1b\[(3[0-8]|4[0-8])")
            self.see("▚", "▓")
        self.start(ANDROID, "--color=always", before="NO_COLOR=1 TERM=screen")
        self.assertRegex(self.screen("-e"), r"\x1b\[36m")
        self.start(ANDROID, before="TERM=unheard-of")

    def test_a_trace_on_standard_input(self):
        self.start("-", before=f"cat {ANDROID} |")
        self.enter(":85")
        self.see("standard input", "job 85 took")
        self.quit()

    def test_names_cannot_reach_the_terminal(self):
        title = self.start(self.save(hostile_names()), "--flat", size=(120, 40)) and self.tmux("display", "-p", "#{pane_title}")
        self.assertNotEqual(title, "title\n")
        rows = [line.split("│")[0] for line in self.see("图形图形", r"\?\]0;title").splitlines() if re.match(r".. *[16] ", line)]
        self.assertEqual(len({len(row) + row.count("图") + row.count("形") for row in rows}), 1)

    def test_mouse(self):
        self.start(ANDROID, "--mouse")
        listed = [row.split()[0] for row in self.screen().replace("▸", " ").splitlines()]
        self.mouse(0, 20, 14)
        self.mouse(0, 20, 14, release=True)
        self.see(f"job {listed[14]} took")
        self.mouse(65, 20, 14)
        self.see(f"job {listed[17]} took")
        for button, x, release in ((0, 30, False), (32, 40, False), (0, 50, True)):
            self.mouse(button, x, 1, release)
        self.see(r"1\.\d+-1\.\d+ s +\d+ match")

    def test_idle_sleeps_and_a_step_sends_little(self):
        self.start(ANDROID, "--job", 274, size=(200, 60), ready="Causes")
        log = self.directory / "sent"
        self.tmux("pipe-pane", f"cat > {log}")
        switches = lambda: re.findall(r"\d+", subprocess.run(["grep", "^voluntary", f"/proc/{self.process()}/status"], capture_output=True, text=True).stdout)
        before = switches()
        for _ in range(10):
            self.see("job 274")
        self.assertEqual(switches(), before)
        self.keys("m")
        self.see("1 marked")
        self.assertTrue(0 < len(log.read_bytes()) < 600, log.read_bytes())

    def test_random_keys(self):
        keys = [*"jkgGwsadfF,.cHUxSr[]u{}J12345678<>ItCpLPnNmvyYz?oAOTV_|", "Enter", "Tab", "BTab", "NPage", "PPage"]
        empty, profile = self.save("# tracer: nop\n", "empty"), TRACES / "simulated/nvgpu-raw_data.gz"
        for seed, (path, size) in enumerate(((ANDROID, (200, 60)), (TRACES / "drm-overrun.dat", (30, 8)), (TRACES / "simulated/xe.dat.gz", (80, 24)),
                                             (profile, (80, 24)), (empty, (80, 24)))):
            self.start(path, size=size, ready="help")
            dice = random.Random(seed)
            for _ in range(60):
                self.keys(*dice.choices(keys, k=5))
            self.quit()
