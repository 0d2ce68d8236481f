"""Holds the binary's answers against a scene's key."""
import re

from scene import GPU_FAULTS, IO_FUNCTION, LOCK_FUNCTION
from support import US, Case, answer, output, parse_csv

TAIL = 150 * US  # a frame's threads close their spans within this of its last job's end


def frames(*arguments):
    return parse_csv(output("frames", "--csv", *arguments))


def late(*arguments):
    return [frame for frame in frames(*arguments) if frame["late"] == "1"]


def verdict(*arguments):
    return answer("frames", *arguments)["series"][0]["verdict"]


def rows_by_number(scene, rows):
    """The rows that end as one of the key's frames does."""
    return {frame.number: row for row in rows for frame in scene.frames
            if row["end_ns"] and -US <= row["end_ns"] - frame.end <= TAIL}


def own(said):
    return said["cause"], said["culprit"]


def root(said):
    return said["root_cause"], said["root_culprit"]


class KeyedCase(Case):
    def assert_key(self, scene):
        """Each frame is found, and those with a stall are the late ones. Returns the file, and its rows by number."""
        path = self.save(scene.text)
        found = frames(path, *scene.game)
        rows = rows_by_number(scene, found)
        self.assertEqual(len(found), len(scene.frames), "frames")
        self.assertEqual(len(rows), len(scene.frames), "frames that end with their last job")
        self.assertEqual([frame.number for frame in scene.frames if frame.late and rows[frame.number]["late"] != "1"],
                         [], "stalls that are missed")
        for frame in scene.frames:
            if frame.late:
                self.assert_blames(scene, frame.stall, rows[frame.number])
            elif frame.late is not None:
                self.assertEqual(rows[frame.number]["late"], "0", f"frame {frame.number} has no stall")
        return path, rows

    def assert_blames(self, scene, stall, row):
        self.assertIn(own(row), stall.links[:1 + stall.may_skip], stall.trouble)
        self.assertEqual(root(row), stall.links[-1], stall.trouble)
        detail = row["detail"].split(" > ") if row["detail"] else []
        if "lock" in stall.trouble.chain:
            detail = [name for name in detail if name != "a kernel lock"]
        if stall.links[-1] == ("io", IO_FUNCTION):
            self.assertEqual(detail.pop(), IO_FUNCTION)
        elif "lock" in stall.trouble.chain and detail[-1:] == [LOCK_FUNCTION]:
            detail.pop()
        # Where the first stage waits for the rest, its span is the outermost that holds the delay.
        first = rf"{re.escape(scene.name('span of stage 0'))}( \d+)?"
        if detail and re.fullmatch(first, detail[0]) and stall.trouble.place != 0:
            detail = stall.detail[:bool(stall.trouble.chain)] + detail[1:]
        # A job is in no span, so only the span that waits for it through other threads is certain.
        certain = len(stall.trouble.chain[:1]) if stall.trouble.fault in GPU_FAULTS else None
        if own(row) == stall.links[0]:
            self.assertEqual(detail[:certain], stall.detail[:certain], stall.trouble)

    def assert_tiles(self, why, begin, end):
        steps = why["path"]
        self.assertEqual([begin] + [step["end_ns"] for step in steps], [step["begin_ns"] for step in steps] + [end])
        self.assertEqual(sum(part["time_ns"] for part in why["by_cause"]), end - begin)

    def assert_explained(self, path, row):
        """The path tiles the frame, and one of its steps is blamed if it is late."""
        why = answer("why", path, "--frame", row["frame"])
        self.assert_tiles(why, row["begin_ns"], row["end_ns"])
        self.assertEqual([step["cause"] for step in why["path"] if step["blamed"]],
                         [row["cause"]] * (row["late"] == "1"))
        return why
