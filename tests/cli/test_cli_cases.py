"""Each folder with an expect.json: commands to run in it, and what they must answer."""
import json
from pathlib import Path

import pytest

from clikit.command import Answer, refusal

CHECKS = [pytest.param(path.parent, check, id=f"{path.parent.name}: {check['run']}")
          for path in sorted(Path(__file__).parent.glob("*/*/expect.json")) for check in json.loads(path.read_text())]


@pytest.mark.parametrize("folder, check", CHECKS)
def test_case(folder, check):
    if check.get("exit") == 2:
        said = refusal(*check["run"].split(), cwd=folder)
    else:
        answer = Answer(*check["run"].split(), cwd=folder)
        answer.expect({"exit": check.get("exit", answer.status)} | check.get("want", {}))
        said = json.dumps(answer.json)
    assert [word for word in check.get("says", []) if word not in said] == []
