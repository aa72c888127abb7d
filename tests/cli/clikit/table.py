"""Tables of cases, keyed by what each one shows."""
import pytest


def table(names, rows):
    return pytest.mark.parametrize(names, list(rows.values()), ids=[name.replace(" ", "-") for name in rows])
