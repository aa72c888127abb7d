"""Three hours of a synthetic disk's available bytes. A trace that fills ends where it crosses the threshold."""
import math
from itertools import accumulate

from forecast_rig import THRESHOLD

STEP_SECONDS, SAMPLES = 10, 1080


# A shape gives the bytes used at each sample, as a share of the room above the line at the start.
def ramp(start, length, height):
    return [height * min(max((i - start) / length, 0), 1) for i in range(SAMPLES)]


def add(*shapes):
    return [sum(values) for values in zip(*shapes)]


def log_rotation(r):
    period, height = r.randint(12, 90), r.uniform(0.02, 0.15)
    return [height * (i % period) / period for i in range(SAMPLES)]


def image_pulls(r):
    count = r.randint(2, 5)
    return add(*(ramp(r.randint(30, 1000), r.randint(2, 9), r.uniform(0.3, 0.7) / count) for _ in range(count)))


def build_jobs(r):
    shapes, at = [], r.randint(10, 60)
    while at < SAMPLES:
        grow, hold, height = r.randint(4, 16), r.randint(3, 30), r.uniform(0.1, 0.4)
        shapes += [ramp(at, grow, height), ramp(at + grow + hold, 1, -height)]
        at += grow + hold + r.randint(5, 60)
    return add(*shapes)


def warm_up(r):
    start, scale, height = r.randint(30, 400), r.uniform(6, 30), r.uniform(0.3, 0.6)
    return [height * (1 - math.exp(-max(i - start, 0) / scale)) for i in range(SAMPLES)]


def slow_growth(r):
    return ramp(0, SAMPLES, r.uniform(0.1, 0.6))


def leak(r):
    return ramp(r.randint(200, 500), 2 * r.randint(100, 400), 2)


def runaway(r):
    return ramp(r.randint(200, 800), 2 * r.randint(36, 80), 2)


def bursty(r):
    start, period, on = r.randint(200, 400), r.randint(8, 24), r.uniform(0.2, 0.5)
    rate = 1 / r.randint(150, 400) / on
    return list(accumulate(rate if i > start and i % period < period * on else 0 for i in range(SAMPLES)))


def accelerating(r):
    start, length = r.randint(200, 400), r.randint(150, 500)
    return [(max(i - start, 0) / length) ** 2 for i in range(SAMPLES)]


BENIGN = {f.__name__: f for f in (log_rotation, image_pulls, build_jobs, warm_up, slow_growth)}
FILLING = {f.__name__: f for f in (leak, runaway, bursty, accelerating)}
FILLING["leak_under_logs"] = lambda r: add(leak(r), log_rotation(r))


def make_trace(shape, r):
    capacity = r.choice([20, 50, 100, 500]) << 30
    room = r.uniform(0.08, 0.5)
    available = [int(capacity * (THRESHOLD + room * (1 - used + r.gauss(0, 0.0005)))) for used in shape(r)]
    crossing = next((i for i, value in enumerate(available) if value < capacity * THRESHOLD), None)
    return capacity, available[:crossing], crossing is not None
