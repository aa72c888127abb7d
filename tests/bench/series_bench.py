#!/usr/bin/python3
"""Score `headroom forecast` as a pager, beside the rules that operators use today, on series from real machines.

Each *.csv.gz of the folder starts with "# capacity=N line=N", where the line may be empty, and then has a heading and
rows of "seconds,used". It is replayed in three ways:
  real     against its true limit or eviction line, where that is known. Few series come near it.
  what-if  against lines 8% apart, from its median to 17% over its peak. The grid takes no notice of where it turns.
  leak     with a steady leak added, which in 10 minutes to 6 hours meets a line 15% over the peak of that stretch.

A point pages if its `steady` is true. A page is sent at most every 45 minutes.
It is timely if a crossing follows in 2 to 45 minutes, and false if none follows in 45. The 6 hours after a
reading past the line are an open incident, and are not judged.

`precision`: timely / (timely + false) at the what-if lines. A page under 2 minutes ahead counts as neither.
`foreseeable`: the share of foreseeable crossings with a timely page. A crossing is foreseeable if, by 2 minutes before
    it, half of the room was used over 3 to 45 minutes with no minute taking over half of that. The room is the least
    that there was in the hour before, so that jitter near the line does not count as growth.
`all`: the same share of all crossings. `leaks`: the same share of the added leaks. `notice`: the mean, if timely.
`false/month`: false pages per 30 days of one series, at real lines and at what-if lines.

There is no goal for precision. It follows how often the machines at hand fill steadily, and rests on few pages.
"""
import argparse
import gzip
import json
import re
import statistics
import subprocess
import sys
import zlib
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain
from pathlib import Path
from typing import Any, NamedTuple

from forecast_rig import BUILD

MINUTE, HOUR, MONTH = 60, 3600, 30 * 86400
HORIZON, LEAD, PATIENCE, INCIDENT = 15 * MINUTE, 2 * MINUTE, 45 * MINUTE, 6 * HOUR
GRID, TOP, LEAK_MARGIN, LEAK_MINUTES = 1.08, 1.17, 1.15, (10, 30, 120, 360)
WINDOW_MINUTES, HOLD_MINUTES = (5, 15, 30, 60, 120, 240), (0, 2, 5, 10)
THRESHOLD_BYTES, LINE_BYTES = 15 << 30, 85 << 30
GOAL_LEAKS, GOAL_FALSE_PER_MONTH = 0.5, 0.2
GOAL_ALERT_FORESEEABLE, GOAL_ALERT_LEAKS = 0.65, 0.85


class Replay(NamedTuple):
    kind: str
    name: str
    times: list[int]
    used: list[float]
    line: float
    capacity: float


def read_series(path: Path) -> Replay:
    """The series against its real line, which is 0 if unknown."""
    facts, _, *rows = gzip.decompress(path.read_bytes()).decode().splitlines()
    capacity, line = re.findall(r"=(\d*)", facts)
    times, used = zip(*(map(int, row.split(",")) for row in rows))
    return Replay("real", path.name.removesuffix(".csv.gz"), list(times), list(used), int(line or 0), int(capacity))


def with_line(series: Replay, kind: str, line: float) -> Replay:
    """A smaller machine of the same kind: the line keeps its share of the capacity."""
    share = series.line / series.capacity if series.line else 1
    return series._replace(kind=kind, line=line, capacity=line / share)


def leaks(series: Replay, seed: int) -> Iterator[Replay]:
    times = series.times
    for count, day in enumerate(range(0, times[-1], 86400), seed):
        length = LEAK_MINUTES[count % len(LEAK_MINUTES)] * MINUTE
        start = min(day + INCIDENT, times[-1] - length - 2 * MINUTE)
        if start < day + 10 * MINUTE:
            continue
        first, last = bisect_left(times, day), bisect_right(times, start + 1.5 * length)
        used = series.used[first:last]
        line = LEAK_MARGIN * max(used)
        rate = (line - statistics.median(used)) / length
        used = [value + rate * max(0, time - start) for time, value in zip(times[first:last], used)]
        if end := next((i + 1 for i, value in enumerate(used) if value > line), None):
            yield with_line(series, "leak", line)._replace(times=times[first:first + end], used=used[:end])


def replays(series: Replay) -> Iterator[Replay]:
    seed = zlib.crc32(series.name.encode())
    if series.line:
        yield series
    line, top = max(1, statistics.median(series.used)) * GRID ** ((seed % 997 + 1) / 998), TOP * max(series.used)
    while line < top:
        yield with_line(series, "what-if", line)
        line *= GRID
    yield from leaks(series, seed)


def is_foreseeable(replay: Replay, crossing: int) -> bool:
    times, used = replay.times, replay.used
    now = bisect_right(times, times[crossing] - LEAD) - 1
    for minutes in (3, 5, 10, 15, 30, 45) if now > 0 else ():
        first = bisect_right(times, times[now] - minutes * MINUTE) - 1
        if first < 0:
            break
        level = max(used[bisect_left(times, times[first] - HOUR):first + 1])
        growth = used[now] - level
        if growth < (replay.line - level) / 2:
            continue
        highs = list(accumulate(used[first + 1:now + 1], max, initial=level))
        steps = (high - highs[max(0, bisect_left(times, times[first + i] - MINUTE - 1) - first)]
                 for i, high in enumerate(highs))
        if max(steps) <= growth / 2:
            return True
    return False


class Judge:
    """Turns the rows at which a method pages into its counts on one replay."""

    def __init__(self, replay: Replay) -> None:
        self.replay, self.judged, self.crossings, self.seconds = replay, bytearray(len(replay.times)), [], 0
        open_until = -1
        for i, (time, used) in enumerate(zip(replay.times, replay.used)):
            if used > replay.line:
                if i and time > open_until:
                    self.crossings.append(i)
                open_until = time + INCIDENT
            elif time > open_until:
                self.judged[i] = 1
                self.seconds += time - replay.times[i - 1] if i else 0
        self.times = [replay.times[i] for i in self.crossings]
        self.foreseeable = [is_foreseeable(replay, i) for i in self.crossings]

    def count(self, rows: Iterable[int]) -> Counter[str]:
        counts = Counter(seconds=self.seconds, crossings=len(self.times), foreseeable=sum(self.foreseeable))
        quiet_until = 0
        for row in rows:
            time = self.replay.times[row]
            if time < quiet_until or not self.judged[row]:
                continue
            quiet_until = time + PATIENCE
            following = bisect_right(self.times, time)
            if following == len(self.times) or self.times[following] > quiet_until:
                counts["false"] += 1
            elif self.times[following] >= time + LEAD:
                counts.update(timely=1, foreseen=self.foreseeable[following], notice=self.times[following] - time)
        return Counter({f"{self.replay.kind} {key}": value for key, value in counts.items()})


def linear_fit(times: list[int], used: list[float], window: int) -> tuple[list[float], list[float]]:
    """Level and slope at each row, by least squares over the window, as in Prometheus's predict_linear."""
    values = [round(value * 1000) for value in used]  # Whole numbers keep the running sums exact.
    sum_t, sum_y = [0, *accumulate(times)], [0, *accumulate(values)]
    sum_tt, sum_ty = [0, *accumulate(t * t for t in times)], [0, *accumulate(map(int.__mul__, times, values))]
    levels, slopes, first = [], [], 0
    for end, time in enumerate(times, 1):
        while times[first] < time - window:
            first += 1
        n, t, y = end - first, sum_t[end] - sum_t[first], sum_y[end] - sum_y[first]
        spread = n * (sum_tt[end] - sum_tt[first]) - t * t
        slope = (n * (sum_ty[end] - sum_ty[first]) - t * y) / spread if spread else 0
        levels.append((y / n + slope * (time - t / n)) / 1000)
        slopes.append(slope / 1000)
    return levels, slopes


def held_for(rows: list[int], times: list[int], seconds: int) -> Iterator[int]:
    previous, since = -2, 0
    for row in rows:
        if row != previous + 1:
            since = times[row]
        previous = row
        if times[row] - since >= seconds:
            yield row


def predictions(replay: Replay) -> dict[str, list[float]]:
    def ahead(window: int, *horizons: int) -> list[list[float]]:
        levels, slopes = linear_fit(replay.times, replay.used, window)
        return [[level + slope * horizon for level, slope in zip(levels, slopes)] for horizon in horizons]

    result = dict(zip(("warning", "critical"), ahead(6 * HOUR, 24 * HOUR, 4 * HOUR)))
    for window in WINDOW_MINUTES:
        result[f"{window}m"], = ahead(window * MINUTE, HORIZON)
    return result


def baselines(replay: Replay, predicted: dict[str, list[float]]) -> Iterator[tuple[str, Iterable[int]]]:
    for window in WINDOW_MINUTES:
        due = [i for i, value in enumerate(predicted[f"{window}m"]) if value > replay.line]
        for hold in HOLD_MINUTES:
            yield f"predict_linear {window}m, for {hold}m", held_for(due, replay.times, hold * MINUTE)
    for severity, fullness in (("warning", 0.6), ("critical", 0.8)):  # NodeFilesystemSpaceFillingUp, as shipped.
        due = [i for i, value in enumerate(predicted[severity])
               if value > replay.capacity and replay.used[i] > fullness * replay.capacity]
        yield f"node-mixin {severity}", held_for(due, replay.times, HOUR)


def alerting_points(replay: Replay) -> dict[int, dict[str, Any]]:
    """The points of `headroom forecast` that alert before the line, by row."""
    scale = LINE_BYTES / replay.line
    text = "time,available_bytes\n" + "".join(
        f"{1_700_000_000 + time},{max(0, THRESHOLD_BYTES + round((replay.line - used) * scale))}\n"
        for time, used in zip(replay.times, replay.used))
    command = [BUILD / "headroom", "forecast", "-", "--threshold", str(THRESHOLD_BYTES), "-o", "json"]
    points = json.loads(subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True).stdout)["points"]
    assert len(points) == len(replay.times), "one point per sample"
    return {i: point for i, point in enumerate(points) if point.get("alert") and replay.used[i] <= replay.line}


def product(points: dict[int, dict[str, Any]]) -> Iterator[tuple[str, Iterable[int]]]:
    yield "headroom pages", [i for i, point in points.items() if point.get("steady")]
    yield "headroom alerts", list(points)


class Score(NamedTuple):
    pages: int
    precision: float
    foreseeable: float
    every: float
    leaks: float
    notice_minutes: float
    real_false: float
    what_if_false: float

    def __str__(self) -> str:
        return "{:6}{:10.2f}{:12.2f}{:6.2f}{:7.2f}{:7.0f} m{:19.2f}{:9.2f}".format(*self)


def score(counts: Counter[str]) -> Score:
    def share(part: str, whole: float) -> float:
        return counts[part] / whole if whole else 0

    pages = counts["what-if timely"] + counts["what-if false"]
    return Score(pages, share("what-if timely", pages), share("what-if foreseen", counts["what-if foreseeable"]),
                 share("what-if timely", counts["what-if crossings"]), share("leak timely", counts["leak crossings"]),
                 share("what-if notice", counts["what-if timely"]) / MINUTE,
                 *(share(f"{kind} false", counts[f"{kind} seconds"] / MONTH) for kind in ("real", "what-if")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    paths = sorted(parser.parse_args().folder.glob("*.csv.gz"))
    for path in paths or sys.exit("no *.csv.gz found"):
        series = read_series(path)
        predicted = predictions(series)
        for replay in replays(series):
            judge = Judge(replay)
            for name, rows in chain(baselines(replay, predictions(replay) if replay.kind == "leak" else predicted),
                                    product(alerting_points(replay))):
                totals[name].update(judge.count(rows))

    counts, scores = totals["headroom pages"], {name: score(each) for name, each in totals.items()}
    print(f"{counts['real seconds'] / MONTH:.1f} series-months at real lines; {counts['what-if seconds'] / MONTH:.1f}"
          f" at what-if lines, with {counts['what-if crossings']} crossings, {counts['what-if foreseeable']} of them"
          f" foreseeable; {counts['leak crossings']} leaks")
    print(f"{'':31} pages precision foreseeable   all  leaks   notice  false/month: real  what-if")
    for name, result in scores.items():
        print(f"{name:31}{result}")
    pages, alerts = scores["headroom pages"], scores["headroom alerts"]
    goals = {
        f"at most {GOAL_FALSE_PER_MONTH} false pages a series-month, at real and at what-if lines":
            max(pages.real_false, pages.what_if_false) <= GOAL_FALSE_PER_MONTH,
        f"pages for {GOAL_LEAKS:.0%} of leaks": pages.leaks >= GOAL_LEAKS,
        f"alerts for {GOAL_ALERT_FORESEEABLE:.0%} of foreseeable crossings":
            alerts.foreseeable >= GOAL_ALERT_FORESEEABLE,
        f"alerts for {GOAL_ALERT_LEAKS:.0%} of leaks": alerts.leaks >= GOAL_ALERT_LEAKS,
    }
    for goal, met in goals.items():
        print(f"{'met' if met else 'MISSED':6} {goal}")
    sys.exit(not all(goals.values()))


if __name__ == "__main__":
    main()
