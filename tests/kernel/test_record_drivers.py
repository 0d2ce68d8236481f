"""record on two of the kernel's own drivers, and then on none."""
import fcntl
import struct
import subprocess
from pathlib import Path

from guest import KernelCase, is_recording, wait_until
from support import BINARY, jobs, output

GUEST = {"MODULES": "virtio-gpu vkms", "QEMU": "-device virtio-gpu-pci"}
WAIT_VBLANK, RELATIVE = 0xC018643A, 1
SET_MODE, GET_MODE, ACTIVATE_AT, FORCE = 0x4601, 0x4600, 84, 128


def device_of(driver, kind, pattern):
    nodes = Path("/sys/class", kind).glob(pattern)
    return next(node.name for node in nodes if driver in str(node.resolve()))


def draw():
    with open("/dev/" + device_of("pci", "graphics", "fb?"), "wb", buffering=0) as screen:
        for shade in range(20):
            screen.write(bytes([shade]) * 65536)
            subprocess.run(["sleep", "0.05"])


def wait_for_vblanks():
    with open("/dev/" + device_of("vkms", "graphics", "fb?"), "wb") as screen:
        mode = bytearray(160)
        fcntl.ioctl(screen, GET_MODE, mode)
        mode[ACTIVATE_AT] = FORCE
        fcntl.ioctl(screen, SET_MODE, mode)
    with open("/dev/dri/" + device_of("vkms", "drm", "card?"), "rb") as card:
        for _ in range(10):
            fcntl.ioctl(card, WAIT_VBLANK, struct.pack("IIqq", RELATIVE, 1, 0, 0))


def unload(*modules):
    for module in modules:
        subprocess.run(["/busy/busybox", "rmmod", module], check=True)


class Drivers(KernelCase):
    def record(self, work):
        with subprocess.Popen([*BINARY, "record", "-o", "t.dat"], stderr=subprocess.PIPE, text=True) as process:
            try:
                wait_until(is_recording)
                work()
            finally:
                process.terminate()
            said = process.communicate()[1]
        self.assertEqual(process.returncode, 0, said)
        self.assertNotIn("load", said)
        return said

    def test_each_in_turn(self):
        self.assertNotIn("warning", self.record(draw))
        self.assertGreater(len(jobs("t.dat")), 5)

        unload("virtio_gpu")
        self.assertIn("no supported GPU job events", self.record(wait_for_vblanks))
        self.assertGreaterEqual(output("events", "t.dat").count("drm_vblank_event"), 10)

        loaded = [line.split()[0] for line in Path("/proc/modules").read_text().splitlines()]
        unload(*(module for module in loaded if module.startswith(("vkms", "drm"))))
        self.assert_fails(3, "no GPU or display events .* load the GPU's driver", "record", "-d", "1")
