"""Compressed and piped text is parsed as it comes, and must read as the plain file does."""
import gzip
import os
import random
import resource
import signal
import struct
import subprocess
import zlib

import samples
from support import Case, output, run, sample_text

CHUNK = 256 << 10


def no_room():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (CHUNK, CHUNK))


def zstd(data):
    return subprocess.run(["zstd", "-1"], input=data, capture_output=True, check=True).stdout


class Streaming(Case):
    @classmethod
    def setUpClass(cls):
        """Long lines of no driver's make it longer than the ring, and lie across the chunks' edges."""
        chance = random.Random(16)
        cls.lines = []
        for line in samples.amdgpu(count=300)[0].lines():
            cls.lines.append(line.encode())
            if chance.random() < 0.1:
                columns = line[:line.index(": ")]
                cls.lines.append(f"{columns}: filler: {'x' * chance.randrange(50000)}\n".encode())
        cls.text = b"".join(cls.lines)
        assert len(cls.text) > 18 * CHUNK

    def result(self, content, *arguments, piped=False):
        path = self.save(content)
        done = run(*arguments, "-" if piped else path, stdin=content if piped else b"")
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout, done.stderr.replace("standard input", str(path))

    def assert_forms_agree(self, text, *arguments, threads=(3,)):
        expected = self.result(text, *arguments, "--threads", 1)
        self.assertGreater(len(expected[0]), 500)
        forms = {"plain": text, "gzip": gzip.compress(text, 1), "zstd": zstd(text), "piped": text}
        for name, content in forms.items():
            for count in threads:
                got = self.result(content, *arguments, "--threads", count, piped=name == "piped")
                self.assertTrue(got == expected, (name, count, arguments))

    def test_any_number_of_threads(self):
        self.assert_forms_agree(self.text, "jobs", threads=(1, 2, 5, 16))

    def test_commands_that_read_again(self):
        for arguments in (("events",), ("events", "--job", 250), ("jobs", "--window", "0.01,0.2")):
            self.assert_forms_agree(self.text, *arguments)

    def test_unsorted(self):
        half = len(self.lines) // 2
        for lines in (self.lines[half:] + self.lines[:half], random.Random(1).sample(self.lines, len(self.lines))):
            self.assert_forms_agree(b"".join(lines), "jobs")

    def test_ends_around_a_chunk(self):
        for size in (2 * CHUNK - 1, 2 * CHUNK, 2 * CHUNK + 1):
            self.assert_forms_agree(self.text[:size], "jobs")

    def test_cut_short(self):
        packed = gzip.compress(self.text, 1)
        packed = packed[:len(packed) * 9 // 10]
        for command in ("jobs", "events"):
            printed, warnings = self.result(packed, command)
            self.assertTrue(printed == self.result(zlib.decompressobj(31).decompress(packed), command)[0])
            self.assertEqual(warnings.count(f"offset {len(packed)}: the compressed data is truncated"), 1)

    def test_summary_of_a_large_file_reads_its_states_at_once_and_needs_no_copy(self):
        text = sample_text("stutter")
        expected = self.result(text, "summary")[0]
        padding = 48 << 20
        path = self.save(zstd(text) + struct.pack("<II", 0x184D2A50, padding))  # a frame that is skipped
        os.truncate(path, path.stat().st_size + padding)
        printed = output("summary", path, preexec_fn=no_room)
        self.assertIn("audio-mixer", printed)  # only thread states tell of it
        self.assertEqual(printed, expected)

    def test_only_what_may_be_read_again_is_copied(self):
        path = self.save(zstd(self.text))
        self.assertEqual(run("jobs", path, preexec_fn=no_room).returncode, 0)
        wording = "cannot write a temporary copy: .* set TMPDIR"
        self.assert_fails(3, wording, "events", path, preexec_fn=no_room)
        self.assert_fails(3, wording, "jobs", "-", stdin=self.text, preexec_fn=no_room)
        self.assert_fails(3, wording, "jobs", self.save(zstd(b"".join(self.lines[::-1]))), preexec_fn=no_room)
