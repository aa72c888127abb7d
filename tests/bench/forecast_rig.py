"""The forecasters that are scored: `headroom forecast`, and Prometheus's predict_linear."""
import json
import os
import subprocess
from itertools import accumulate
from pathlib import Path

BUILD = Path(os.environ.get("HEADROOM_BUILD", Path(__file__).resolve().parents[2] / "build"))
THRESHOLD, HORIZON_SECONDS = 0.15, 900


def headroom(capacity, available, step_seconds):
    """For each sample: whether it alerts, and the seconds that it gives as left."""
    rows = "".join(f"{1_700_000_000 + i * step_seconds},{value},{capacity}\n" for i, value in enumerate(available))
    done = subprocess.run(
        [BUILD / "headroom", "forecast", "-", "--threshold", f"{THRESHOLD:.0%}", "--horizon", f"{HORIZON_SECONDS}s",
         "-o", "json"], input="time,available_bytes,capacity_bytes\n" + rows, stdout=subprocess.PIPE, text=True)
    points = json.loads(done.stdout)["points"]
    assert len(points) == len(available), "one point for each sample"
    return [(point.get("alert", False), point.get("secondsToThreshold")) for point in points]


def fitted_lines(values, window):
    """For each sample: the level and the slope of the least-squares line through it and the `window` before it."""
    sum_y = [0, *accumulate(values)]
    sum_xy = [0, *accumulate(i * y for i, y in enumerate(values))]
    yield values[0], 0
    for now in range(1, len(values)):
        first = max(0, now - window)
        count, middle = now - first + 1, (first + now) / 2
        total = sum_y[now + 1] - sum_y[first]
        slope = (sum_xy[now + 1] - sum_xy[first] - middle * total) / (count * (count * count - 1) / 12)
        yield total / count + slope * (now - middle), slope
