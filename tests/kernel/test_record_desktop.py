"""What record takes by default names each fault that is planted beside an unmodified weston."""
import os
import subprocess
from pathlib import Path

from guest import KernelCase
from support import BINARY, output, parse_csv

GUEST = {"CLOCK": "exact",
         "MODULES": "vkms ext4 desktop_irq null_blk,irqmode=2,completion_nsec=24000000,gb=1,memory_backed=1"}
TESTS = Path(__file__).resolve().parents[1]


class Desktop(KernelCase):
    def test_planted_faults_get_their_causes(self):
        with open("faults.csv", "w") as key:
            subprocess.run([TESTS / "kernel/lab/desktop.sh", os.environ["SEED"], *BINARY, "record", "--no-open", "--"],
                           stdout=key, check=True)
        self.assertEqual(len(parse_csv(Path("faults.csv").read_text())), 15)
        frames = output("frames", "--csv", "trace.dat")
        subprocess.run(["python3", TESTS / "cases/make/faults.py", "--causes", "faults.csv"], input=frames, text=True,
                       check=True)
        self.assertIn(",io,nullb0,", frames)
