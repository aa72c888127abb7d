"""Each sample in the README and the manual is what the command prints. A line with only "…" stands for any lines."""
import re

import pytest

from clikit.command import run
from clikit.samples import CHECKOUT, write_inputs

SAMPLES = [(page.name, command, shown) for page in [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
           for command, shown in re.findall(r"^```\n\$ headroom (.*?)\n(.*?)^```", page.read_text(), re.M | re.S)]


def test_the_samples_are_found():
    assert {"README.md", "cli.md", "tour.md", "drain.md", "planning.md", "workstation.md"} <= {
        page for page, _, _ in SAMPLES}


@pytest.mark.parametrize("page, command, shown", SAMPLES, ids=[f"{page}: {command}" for page, command, _ in SAMPLES])
def test_a_sample_is_what_the_command_prints(tmp_path, page, command, shown):
    printed = run(*command.split(), cwd=write_inputs(tmp_path)).stdout
    assert re.fullmatch(".*".join(map(re.escape, shown.split("…\n"))), printed, re.S), printed
