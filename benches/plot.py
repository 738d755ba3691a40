"""Draws accuracy against latency as SVG, with a panel for each set of labels."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

PANEL, LEFT, RIGHT, TOP, BOTTOM, HEIGHT = 440, 50, 20, 40, 280, 375
DECADES, STEP = 3, 5
COLOURS = {True: "#0b62a4", False: "#8a4b00"}
KEY = {
    True: "Accuracy and time measured here",
    False: "Accuracy as published; time measured here, for its backbone alone",
}


@dataclass(frozen=True)
class Point:
    name: str
    milliseconds: float
    accuracy: float
    measured: bool


def text(x: float, y: float, words: object, anchor: str = "middle", more: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" {more}>{words}</text>'


def line(x1: float, y1: float, x2: float, y2: float) -> str:
    return f'<path d="M{x1:.0f} {y1:.0f}L{x2:.0f} {y2:.0f}" stroke="#ddd"/>'


def dot(x: float, y: float, measured: bool) -> str:
    colour = COLOURS[measured]
    paint = f'fill="{colour if measured else "white"}" stroke="{colour}" stroke-width="2"'
    return f'<circle cx="{x:.0f}" cy="{y:.0f}" r="4.5" {paint}/>'


def panel(title: str, points: Sequence[Point], start: int) -> Iterator[str]:
    left, right = start + LEFT, start + PANEL - RIGHT
    low = STEP * math.floor(min(it.accuracy for it in points) / STEP - 0.2)
    high = STEP * math.ceil(max(it.accuracy for it in points) / STEP + 0.2)

    def x(milliseconds: float) -> float:
        return left + (right - left) * math.log10(milliseconds) / DECADES

    def y(accuracy: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * (accuracy - low) / (high - low)

    yield text((left + right) / 2, TOP - 16, title, more='font-weight="bold"')
    yield text((left + right) / 2, BOTTOM + 36, "A turn at p50, in ms")
    for time in (10**power for power in range(DECADES + 1)):
        yield line(x(time), TOP, x(time), BOTTOM) + text(x(time), BOTTOM + 16, f"{time:,}")
    for tick in range(low, high + 1, STEP):
        yield line(left, y(tick), right, y(tick)) + text(left - 8, y(tick) + 4, tick, "end")
    for point in points:
        across, down = x(point.milliseconds), y(point.accuracy)
        side, anchor = (9, "start") if across < right - 130 else (-9, "end")
        label = f"{point.name} {point.accuracy:.1f}"
        yield dot(across, down, point.measured) + text(across + side, down + 4, label, anchor)


def draw(panels: Mapping[str, Sequence[Point]], file: Path) -> None:
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {PANEL * len(panels)} {HEIGHT}" '
        'font-family="sans-serif" font-size="12" fill="#222">',
        "<title>Joint goal accuracy against the time of a turn</title>",
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for index, (title, points) in enumerate(panels.items()):
        parts += panel(title, points, index * PANEL)
    for down, (measured, words) in zip((BOTTOM + 58, BOTTOM + 78), KEY.items(), strict=True):
        parts.append(dot(LEFT, down, measured) + text(LEFT + 12, down + 4, words, "start"))
    file.write_text("\n".join([*parts, "</svg>\n"]), "utf-8")
