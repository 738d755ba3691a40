"""Figures as Markdown."""

from collections.abc import Iterable, Sequence


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[round((len(values) - 1) * share)]


def figure(value: float) -> str:
    """Three digits, or all of a larger number's whole ones."""
    return f"{value:,.{(value < 10) + (value < 100)}f}"


def show(head: Sequence[str], rows: Iterable[Sequence[str | float]]) -> None:
    print(f"\n| {' | '.join(head)} |\n{'|---' * len(head)}|")
    for row in rows:
        cells = (cell if isinstance(cell, str) else figure(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
