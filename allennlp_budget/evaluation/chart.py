"""A chart, as the numbers that an SVG template needs, and as a table."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

LEFT, RIGHT, TOP, BOTTOM = 62, 400, 10, 220

Range = tuple[float, float]


@dataclass(frozen=True)
class Point:
    name: str
    x: float
    y: float
    x_range: Range | None = None
    y_range: Range | None = None
    is_chosen: bool = False


@dataclass(frozen=True)
class Axis:
    title: str
    is_share: bool = False
    is_log: bool = False

    def shown(self, value: float, within: Range | None = None) -> str:
        if within:
            return f"{self.shown(value)} ({self.shown(within[0])} to {self.shown(within[1])})"
        if self.is_share:
            return f"{value:.1%}"
        if self is SPEED:  # Further digits would be noise.
            value = float(f"{value:.3g}")
        return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"

    def tick(self, value: float) -> str:
        if self.is_share:
            return f"{100 * value:.4g}%"
        unit, suffix = (1e6, "M") if value >= 1e6 else (1e3, "k") if value >= 1e3 else (1, "")
        return f"{value / unit:.4g}{suffix}"


SPEED = Axis("Texts per second", is_log=True)


class Chart:
    """`series` is a name → its points, which a line joins."""

    def __init__(self, title: str, x: Axis, y: Axis, series: dict[str, Sequence[Point]]) -> None:
        self.title, self.x, self.y = title, x, y
        self.series = {name: own for name, own in series.items() if own}
        points = [each for own in series.values() for each in own]
        xs = [value for each in points for value in each.x_range or [each.x]]
        ys = [value for each in points for value in each.y_range or [each.y]]
        self.x_ticks = _log_ticks(xs) if x.is_log else _round_ticks(0, max(xs))
        self.y_ticks = _round_ticks(min(ys), max(ys))
        self.x_at = _scale(self.x_ticks, LEFT, RIGHT, _log if x.is_log else float)
        self.y_at = _scale(self.y_ticks, BOTTOM, TOP, float)

    def line(self, points: Sequence[Point]) -> str:
        return " ".join(f"{self.x_at(each.x)},{self.y_at(each.y)}" for each in points)

    def band(self, points: Sequence[Point]) -> str:
        edges = [(e.x, e.y_range[0]) for e in points if e.y_range]
        edges += [(e.x, e.y_range[1]) for e in reversed(points) if e.y_range]
        return " ".join(f"{self.x_at(x)},{self.y_at(y)}" for x, y in edges)


def _log(value: float) -> float:
    return math.log10(max(value, 0.01))


def _scale(
    ticks: Sequence[float], start: float, end: float, bent: Callable[[float], float]
) -> Callable[[float], float]:
    low, high = bent(ticks[0]), bent(ticks[-1])
    return lambda value: round(start + (end - start) * (bent(value) - low) / (high - low), 1)


def _log_ticks(values: Sequence[float]) -> list[float]:
    low, high = max(min(values), 0.01), max(*values, 0.01)
    steps = (1, 2, 5) if high < 50 * low else (1, 3) if high < 1000 * low else (1,)
    ticks = [each * 10.0**power for power in range(-2, 12) for each in steps]
    first = max(each for each in ticks if each <= low)
    return [e for e in ticks if first <= e <= min(each for each in ticks if each > high)]


def _round_ticks(low: float, high: float) -> list[float]:
    if high <= low:
        low, high = (0, high or 1)
    power = 10 ** math.floor(math.log10((high - low) / 5))
    step = next(each * power for each in (1, 2, 5, 10, 20) if each * power >= (high - low) / 5)
    return [n * step for n in range(math.floor(low / step), math.ceil(high / step - 1e-9) + 1)]
