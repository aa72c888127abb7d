"""`headroom forecast` on series as users save them."""
from datetime import datetime, timezone

import pytest

from clikit.command import Answer, refusal
from clikit.directory import write
from clikit.objects import GI, MI
from clikit.table import table

START = 1767225600
HEADING = "time,available_bytes,capacity_bytes"
FILLING = [(START + second, 30 * GI - 10 * MI * second, 100 * GI) for second in range(0, 1201, 10)]


def csv(rows=FILLING, heading=HEADING, form="{},{},{}", end="\n"):
    return end.join([heading, *(form.format(*row) for row in rows), ""])


def forecast(tmp_path, content, *flags):
    return Answer("forecast", write(tmp_path, {"series.csv": content}) / "series.csv", *flags)


def test_a_steady_writer_is_foreseen(tmp_path):
    answer = forecast(tmp_path, csv(), "--threshold", "15%", "--horizon", "15m")
    assert (answer.status, len(answer["points"]), answer["points[].alert"][0]) == (1, len(FILLING), False)
    assert answer["points"][-1]["secondsToThreshold"] == pytest.approx(15 * 1024 / 10 - 1200, rel=0.02)


def test_a_point_rests_on_earlier_rows_only(tmp_path):
    assert forecast(tmp_path, csv(FILLING[:80]))["points"] == forecast(tmp_path, csv())["points"][:80]


@table("rows, flags, status", {
    "a short horizon": (FILLING, ["--horizon", "1m"], 0),
    "a threshold in bytes": (FILLING, ["--threshold", "1Gi"], 0),
    "one step down": ([(time, (50 if time < START + 600 else 20) * GI, size) for time, _, size in FILLING], [], 0),
    "full and still": ([(time, 0, size) for time, _, size in FILLING], [], 1),
    "one row": (FILLING[:1], [], 0),
})
def test_the_last_point_decides_the_status(tmp_path, rows, flags, status):
    assert forecast(tmp_path, csv(rows), *flags).status == status


@table("content", {
    "ISO times": csv([(datetime.fromtimestamp(time, timezone.utc).isoformat(), *rest) for time, *rest in FILLING]),
    "milliseconds": csv(form="{}000,{},{}"),
    "Excel's UTF-8": "\ufeff" + csv(end="\r\n"),
    "UTF-16 with tabs": csv().replace(",", "\t").encode("utf-16"),
    "semicolons below a title": "Disk of w0\n\n" + csv().replace(",", ";"),
    "grouped digits": csv(form='{},"{:,}","{:,}"'),
    "other columns in another order": csv(heading="Capacity Bytes,node,Time,Available Bytes", form="{2},w0,{0},{1}"),
})
def test_other_spellings_read_alike(tmp_path, content):
    assert forecast(tmp_path, content).json == forecast(tmp_path, csv()).json


@table("content, flags, cause", {
    "no heading": (csv(heading=""), [], "no heading"),
    "no rows": (csv([]), [], "no rows"),
    "a unit": (csv([(START, "3GB", 9)]), [], "line 2: available_bytes"),
    "an ambiguous date": (csv([("01/02/2026", 1, 2)]), [], "line 2: time"),
    "swapped columns": (csv(form="{0},{2},{1}"), [], "more than capacity_bytes"),
    "newest first": (csv(FILLING[::-1]), [], "oldest first"),
    "threshold": (csv(), ["--threshold", "150%"], "--threshold"),
    "horizon": (csv(), ["--horizon", "soon"], "--horizon"),
})
def test_bad_series(content, flags, cause):
    assert cause in refusal("forecast", "-", *flags, input=content)
