"""A line chart with confidence bands, as the numbers that an SVG template needs."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from allennlp_budget.schema.rows import Row

LEFT, RIGHT, TOP, BOTTOM = 48, 326, 10, 200


@dataclass(frozen=True)
class Line:
    name: str
    points: list[tuple[float, float, str]]
    """x, y and a tooltip."""
    band: str


@dataclass(frozen=True)
class Chart:
    title: str
    x_title: str
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    lines: list[Line]


def chart(
    curves: Mapping[str, Sequence[Row]], x_key: str, x_title: str, y_key: str, y_title: str
) -> Chart:
    is_share = y_key != "mse"
    factor, suffix = (100, "%") if is_share else (1, "")
    figures = [each for curve in curves.values() for each in curve]
    bounds = [factor * bound for each in figures for bound in each[f"{y_key}_interval"]]
    y_ticks = _round_ticks(min(bounds), max(bounds))
    y_at = _scale(y_ticks[0], y_ticks[-1], BOTTOM, TOP)
    xs = [each[x_key] for each in figures]
    if x_key == "vocab_size":
        x_ticks = [10.0**n for n in range(int(math.log10(max(1, min(xs)))), len(str(max(xs))) + 1)]
        linear = _scale(math.log(x_ticks[0]), math.log(x_ticks[-1]), LEFT, RIGHT)

        def x_at(value: float) -> float:
            return linear(math.log(max(1, value)))
    else:
        x_ticks = _round_ticks(0, max(xs))
        x_at = _scale(0, x_ticks[-1], LEFT, RIGHT)  # type: ignore[assignment]

    def line(name: str, curve: Sequence[Row]) -> Line:
        curve = sorted(curve, key=lambda each: each[x_key])
        edges = [
            f"{x_at(each[x_key])},{y_at(factor * each[f'{y_key}_interval'][side])}"
            for side, run in ((0, curve), (1, curve[::-1]))
            for each in run
        ]
        points = [
            (
                x_at(each[x_key]),
                y_at(factor * each[y_key]),
                f"{name}, budget {each['budget']:g}: {factor * each[y_key]:.3g}{suffix} at "
                f"{each[x_key]:,.0f} {x_title.lower()}",
            )
            for each in curve
        ]
        return Line(name, points, " ".join(edges))

    return Chart(
        f"{y_title} against {x_title.lower()}",
        x_title,
        [(x_at(tick), f"{tick / 1000:g}k" if tick >= 1000 else f"{tick:g}") for tick in x_ticks],
        [(y_at(tick), f"{tick:.3g}{suffix}") for tick in y_ticks],
        [line(name, curve) for name, curve in curves.items()],
    )


def _scale(low: float, high: float, start: float, end: float) -> Callable[[float], float]:
    return lambda value: round(start + (end - start) * (value - low) / (high - low), 1)


def _round_ticks(low: float, high: float) -> list[float]:
    if high <= low:
        low, high = (0, high or 1)
    power = 10 ** math.floor(math.log10((high - low) / 5))
    step = next(each * power for each in (1, 2, 5, 10, 20) if each * power >= (high - low) / 5)
    return [n * step for n in range(math.floor(low / step), math.ceil(high / step - 1e-9) + 1)]
