"""A kernel that will not let us trace. Lockdown lasts until the guest ends, so it comes last."""
import re
import subprocess
from pathlib import Path

from guest import TRACEFS, instances
from support import BINARY, ROOT, Case

GUEST = {"MODULES": ""}
RECORD = (*BINARY, "record", "--no-open", "-e", "sched_process_wait", "-o", "/dev/null", "--", "true")
USER, GROUP = 1000, 50


class Refusals(Case):
    def as_member(self):
        return subprocess.run(RECORD, user=USER, group=USER, extra_groups=[GROUP], capture_output=True, text=True)

    def test_a_member_of_the_tracing_group(self):
        ROOT.chmod(0o755)
        subprocess.run(["mount", "-o", f"remount,gid={GROUP},mode=750", TRACEFS], check=True)
        for writable in ("README", "tracing_on", "instances"):
            with self.subTest(writable):
                subprocess.run(["chmod", "g+w", TRACEFS / writable], check=True)
                done = self.as_member()
                self.assertEqual((done.returncode, instances()), (3, []))
                self.assertRegex(done.stderr, "group may only read.*sudo")
        remedy = re.search(r"sudo (chown .*)", done.stderr)
        subprocess.run(remedy[1], shell=True, check=True, env={"USER": str(USER)})
        done = self.as_member()
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_lockdown(self):
        subprocess.run(["mount", "-t", "securityfs", "none", "/sys/kernel/security"], check=True)
        Path("/sys/kernel/security/lockdown").write_text("integrity")
        self.assertEqual(subprocess.run(RECORD, capture_output=True).returncode, 0)
        Path("/sys/kernel/security/lockdown").write_text("confidentiality")
        for arguments in (RECORD[len(BINARY):], ("live",)):
            self.assert_fails(3, "locked down for confidentiality.*lockdown=integrity", *arguments)
