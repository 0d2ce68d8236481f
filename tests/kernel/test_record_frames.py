"""What record takes by default is enough to explain a game's late frames."""
from guest import KernelCase
from support import output, parse_csv

GUEST = {"CLOCK": "exact", "MODULES": "gpulab null_blk,irqmode=2,completion_nsec=36000000,gb=1"}


class Frames(KernelCase):
    def test_planted_faults_get_their_causes(self):
        planted = parse_csv(output("record", "--no-open", "--", "stutter", "5", "150"))
        late = [frame for frame in parse_csv(output("frames", "--csv", "trace.dat")) if frame["late"] == "1"]
        self.assertEqual((len(planted), len(late)), (14, 14))
        for fault in planted:
            cause = fault["cause"].removeprefix("scheduler-")
            culprits = [frame["culprit"] or "" for frame in late if frame["cause"] == cause
                        and frame["begin_ns"] < fault["end_ns"] and frame["end_ns"] > fault["start_ns"]]
            self.assertTrue(any(fault["culprit"] in name for name in culprits), fault)
