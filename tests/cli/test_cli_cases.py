"""Each folder with an expect.json: commands to run in it, and what they must answer."""
import json
from pathlib import Path

import pytest

from clikit.command import Answer, run

CHECKS = [pytest.param(path.parent, check, id=f"{path.parent.name}: {check['run']}")
          for path in sorted(Path(__file__).parent.glob("*/*/expect.json")) for check in json.loads(path.read_text())]


@pytest.mark.parametrize("folder, check", CHECKS)
def test_case(folder, check):
    done = run(*check["run"].split(), "-o", "json", cwd=folder)
    allowed = check.get("exit", [0, 1, 3])
    assert done.returncode in (allowed if isinstance(allowed, list) else [allowed]), done.stdout + done.stderr
    if done.returncode == 2 or (done.returncode == 3 and isinstance(check.get("exit"), list)):
        said = done.stdout + done.stderr
    else:
        answer = Answer(*check["run"].split(), cwd=folder)
        answer.expect(check.get("want", {}))
        said = json.dumps(answer.json)
    assert [word for word in check.get("says", []) if word not in said] == []
