"""A strict reader of Prometheus's text format."""

import re
from collections import namedtuple

Sample = namedtuple("Sample", "name labels value")
LABEL = r'([a-z_]+)="((?:[^"\\\n]|\\["\\n])*)"'
LINE = re.compile(rf"(?P<name>[a-z_]+)(?:{{(?P<labels>(?:{LABEL},?)*)}})? (?P<value>\S+)")


def unescape(text):
    return re.sub(r"\\(.)", lambda match: "\n" if match[1] == "n" else match[1], text)


def parse(text):
    samples = []
    for line in text.split("\n"):
        if line and not line.startswith("#"):
            match = LINE.fullmatch(line)
            assert match, f"not a sample: {line!r}"
            labels = {name: unescape(value) for name, value in re.findall(LABEL, match["labels"] or "")}
            samples.append(Sample(match["name"], labels, float(match["value"])))
    series = [(sample.name, *sorted(sample.labels.items())) for sample in samples]
    assert len(set(series)) == len(series), "a series is repeated"
    return samples
