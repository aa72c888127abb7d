#!/usr/bin/python3
"""Scores `headroom forecast` beside predict_linear rules on synthetic traces. docs/performance.md has the method.

Exits 1 if it makes over half the mistakes of a seed's best rule, or its time left is off by over 10%.
"""
import argparse
import functools
import random
import statistics
import sys

import forecast_rig as rig
from forecast_traces import BENIGN, FILLING, STEP_SECONDS, make_trace

# In samples.
HORIZON, LEAD, JUDGED = (seconds // STEP_SECONDS for seconds in (rig.HORIZON_SECONDS, 120, 600))
TRACES_OF_A_SHAPE = 20


def predict_linear(window_minutes, hold_minutes, capacity, available):
    points, streak = [], 0
    for level, slope in rig.fitted_lines(available, window_minutes * 60 // STEP_SECONDS):
        left = (level - capacity * rig.THRESHOLD) / -slope * STEP_SECONDS if slope < 0 else None
        streak = streak + 1 if left is not None and left < rig.HORIZON_SECONDS else 0
        points.append((streak > hold_minutes * 60 // STEP_SECONDS, left))
    return points


def headroom(capacity, available):
    return rig.headroom(capacity, available, STEP_SECONDS)


BASELINES = {f"predict_linear {window}m, for {hold}m": functools.partial(predict_linear, window, hold)
             for window in (2, 5, 15, 60) for hold in (0, 2, 5)}


def score(forecast, traces):
    missed, false, errors = 0, 0, []
    for capacity, available, crosses in traces:
        points = forecast(capacity, available)
        alerts = [alert for alert, _ in points]
        false += any(alerts[:-3 * HORIZON] if crosses else alerts)
        if crosses:
            missed += not all(alerts[-LEAD:])
            for back in range(LEAD, min(JUDGED + 1, len(points))):
                left, true = points[-back][1], back * STEP_SECONDS
                errors.append(1 if left is None else abs(left - true) / true)
    return missed, false, statistics.median(errors)


def meets_targets(seed):
    chance = random.Random(seed)
    traces = [make_trace(shape, chance) for shape in (BENIGN | FILLING).values() for _ in range(TRACES_OF_A_SHAPE)]
    capacity, available, _ = traces[-1]
    half = len(available) // 2
    assert headroom(capacity, available)[:half] == headroom(capacity, available[:half]), "it looks ahead"
    ours = score(headroom, traces)
    name, best = min(((name, score(rule, traces)) for name, rule in BASELINES.items()), key=lambda row: sum(row[1][:2]))
    for method, (missed, false, error) in [("headroom", ours), (name, best)]:
        print(f"seed {seed}  {method:28} missed {missed:3}  false {false:3}  error {error:5.1%}", flush=True)
    return 2 * sum(ours[:2]) <= sum(best[:2]) and ours[2] <= 0.1


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("seeds", nargs="*", type=int, default=[1, 2, 3], metavar="SEED")
    return int(not all([meets_targets(seed) for seed in parser.parse_args().seeds]))


if __name__ == "__main__":
    sys.exit(main())
