#!/usr/bin/python3
"""Scores `headroom forecast` beside the usual alerts on real machines' series. docs/performance.md has the method.

Each *.csv or *.csv.gz of the folder is one column of memory or disk use, in any unit: a heading, then a reading for
each minute. Exits 1 if the score is under 1.1 times the best baseline's, or more safe time is spent in alert.
"""
import argparse
import gzip
import re
import sys
from pathlib import Path

import forecast_rig as rig

# In minutes, which are also rows.
HORIZON, LEAD, CLEAR = rig.HORIZON_SECONDS // 60, 2, 360
WINDOWS, HOLDS = (5, 15, 30, 60, 120, 240), (0, 2, 5)
CAPACITY, QUANTILES, MARGINS = 100 << 30, (0.8, 0.95, 0.99), (0.002, 0.005, 0.01, 0.02)
JITTER, GOAL = 0.05, 1.1


def read_series(path):
    """Use, counted from the lowest reading, on a scale where the whole range is half the capacity."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        try:
            used = [float(row) for row in list(file)[1:] if row.strip()]
        except ValueError as error:
            sys.exit(f"{path} is not one column of numbers: {error}")
    if len(used) <= CLEAR or (low := min(used)) == (high := max(used)):
        sys.exit(f"{path} needs more than {CLEAR} readings, and not all the same")
    return [(value - low) / (high - low) / 2 for value in used]


def runs(flags):
    return [match.span() for match in re.finditer(b"\1+", bytes(flags))]


def judge(past):
    """Gives a function from the spans of a method's alerts to its counts on this replay."""
    spans = runs(past)
    ends = [0, *(end for _, end in spans)]
    crossings = [start for (start, _), clear_since in zip(spans, ends) if start - clear_since >= CLEAR]
    clear_ahead, safe = (bytearray(i >= CLEAR for i in range(len(past))) for _ in range(2))
    for start, end in spans:
        first, last = max(0, start - 3 * HORIZON), min(end + HORIZON, len(past))
        clear_ahead[first:end], safe[first:last] = bytes(end - first), bytes(last - first)

    def count(alerts):
        on = bytearray(past)
        for start, end in alerts:
            on[start:end] = b"\1" * (end - start)
        episodes = runs(on)
        return (sum(all(on[at - LEAD:at]) for at in crossings), len(crossings),
                sum(clear_ahead[start] for start, _ in episodes),
                sum(safe.count(1, start, end) for start, end in episodes), safe.count(1))
    return count


def replay(used):
    ranked = sorted(used)
    predictions = {window: [level + slope * HORIZON for level, slope in rig.fitted_lines(used, window)]
                   for window in WINDOWS}
    for quantile in QUANTILES:
        line = ranked[int(quantile * len(used))] + 1e-9  # A reading on the line is not past it.
        if line - ranked[len(used) // 2] < JITTER * ranked[-1]:
            continue
        count = judge(bytes(y > line for y in used))
        for window, predicted in predictions.items():
            due = runs([y > line for y in predicted])
            for hold in HOLDS:
                yield f"predict_linear {window}m, for {hold}m", count((a + hold, b) for a, b in due if a + hold < b)
        for margin in MARGINS:
            yield f"within {margin:.1%} of the line", count(runs([y > line - margin for y in used]))
        available = [max(0, int(CAPACITY * (rig.THRESHOLD + line - y))) for y in used]
        yield "headroom", count(runs([alert for alert, _ in rig.headroom(CAPACITY, available, 60)]))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    counts, results = {}, {}
    for path in sorted([*folder.glob("*.csv"), *folder.glob("*.csv.gz")]):
        for name, row in replay(read_series(path)):
            counts.setdefault(name, []).append(row)
    if not any(crossings for _, crossings, *_ in counts.get("headroom", [])):
        parser.error(f"no *.csv or *.csv.gz in {folder} has a crossing to foresee")
    for name, rows in counts.items():
        timely, crossings, false, false_minutes, safe_minutes = map(sum, zip(*rows))
        results[name] = score, time = 2 * timely / (timely + crossings + false), false_minutes / max(1, safe_minutes)
        print(f"{name:28} timely {timely:3}/{crossings}  false {false:5}  false time {time:6.2%}  score {score:.3f}")
    score, time = results.pop("headroom")
    best, (best_score, best_time) = max(results.items(), key=lambda item: item[1][0])
    print(f"score {score:.3f} (target: at least {GOAL * best_score:.3f}), against {best_score:.3f} for {best};"
          f" false time {time:.2%} (target: at most {best_time:.2%})")
    return int(score < GOAL * best_score or time > best_time)


if __name__ == "__main__":
    sys.exit(main())
