"""A long wait shows its progress on a terminal, and nowhere else."""
import json
import os
import pty
import subprocess
import time

from clikit.cluster import FINISHED
from clikit.command import HEADROOM, drain
from clikit.objects import listed, worker
from clikit.table import table

ERASE = b"\r\x1b[K"
CLUSTER = json.dumps(listed(FINISHED, *(worker(f"w{index}") for index in range(100)))).encode()


def run_on_slow_input(args, stderr):
    """Progress appears after half a second. The input is held open for longer, which load can only lengthen."""
    with subprocess.Popen([HEADROOM, *args, "--objects", "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=stderr) as process:
        start, bracket, rest = CLUSTER.partition(b"[")
        # The padding is more than a pipe holds, so writing it ends only once the command is reading.
        process.stdin.write((start + bracket).ljust(2 << 20))
        process.stdin.flush()
        time.sleep(0.6)
        answer, complaints = process.communicate(rest, timeout=300)
    assert process.returncode == 0
    return answer, complaints


@table("args", {"plan": ["plan", "--lose", "1"], "each": ["drain", "--each"]})
def test_only_a_terminal_shows_progress_and_it_is_erased(args):
    answer, complaints = run_on_slow_input(args, subprocess.PIPE)
    assert complaints == b"" and ERASE not in answer

    ours, theirs = pty.openpty()
    with open(ours, "rb", 0) as terminal:
        assert run_on_slow_input(args, theirs)[0] == answer
        os.close(theirs)
        shown = drain(terminal)
    assert shown.startswith(ERASE + b"Reading the file: 100 objects so far") and shown.endswith(ERASE)
