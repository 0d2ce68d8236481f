"""A PyTorch trace of a gigabyte, from the simulated training loop."""
import shutil
import tempfile

from profiler_writer import Training, event_text

BYTES = 10**9


def write_pytorch(target):
    """As in a real one, all operators stand before all calls and kernels."""
    training = Training(steps=0)
    with open(target, "w") as out, tempfile.TemporaryFile("w+", dir=target.parent) as rest:
        size = out.write(training.head())
        number = 0
        while size < BYTES:
            number += 1
            training.step(number, with_faults=True)
            size += out.write("".join(map(event_text, training.host)))
            size += rest.write("".join(map(event_text, training.gpu)))
            training.host, training.gpu, training.jobs = [], [], []
        rest.seek(0)
        shutil.copyfileobj(rest, out)
        out.write(training.tail())
