"""The points of the plot, on MultiWOZ's test set."""

import json
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from benches.plot import Point

TITLES = "JGA on MultiWOZ 2.1", "JGA on MultiWOZ 2.4 (ours on rebuilt labels)"
PUBLISHED = (
    # From the README of smartyfh/MultiWOZ2.4.
    ("STAR", "bert", (56.36, 73.62)),
    ("TripPy", "bert", (55.18, 59.62)),
    # From DST/README.md of awslabs/pptod.
    ("PPTOD-small (on 2.0)", "t5", (51.50,)),
)
"""A tracker, the contender that is its backbone, and its JGA in each panel."""


def measured(program: Path, model: Path | None, labels: Sequence[Path]) -> list[float]:
    """A tracker's JGA against each file, which hold the same dialogues."""
    options: list[str | Path] = ["--model", model] if model else []
    with tempfile.NamedTemporaryFile(suffix=".jsonl") as states:
        subprocess.run([program, "track", *options, labels[0]], stdout=states, check=True)
        reports = [subprocess.check_output([program, "eval", it, states.name]) for it in labels]
    return [json.loads(report)["jga"] for report in reports]


def panels(
    program: Path, soloist: Path | None, labels: Sequence[Path], times: Mapping[str, float]
) -> dict[str, list[Point]]:
    """`times` has each contender's p50."""
    ours = [("turnstate", "turn", measured(program, None, labels))]
    if soloist:
        ours.append(("turnstate, SOLOIST", "soloist", measured(program, soloist, labels)))
    points: dict[str, list[Point]] = {title: [] for title in TITLES}
    for trackers in (ours, PUBLISHED):
        for name, contender, scores in trackers:
            for title, score in zip(TITLES, scores, strict=False):
                points[title].append(Point(name, times[contender], score, trackers is ours))
    return points
