"""Lines on a panel for each data set."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

Points = Sequence[tuple[float, float]]


def plot(path: Path, panels: Mapping[str, Mapping[str, Points]], across: str) -> None:
    """Title → a line's label → its points, each with an accuracy. `across` names the other axis."""
    figure = Figure(figsize=(12, 4.6), layout="constrained")
    labels = list(dict.fromkeys(label for lines in panels.values() for label in lines))
    all_axes, legend = figure.subplots(1, len(panels), squeeze=False)[0], {}
    for axes, (title, lines) in zip(all_axes, panels.items(), strict=True):
        for label, points in lines.items():
            at = labels.index(label)
            style = f"C{at}{'osD^v'[at % 5] if len(points) < 10 else ''}-"
            [legend[label]] = axes.plot(*zip(*points, strict=True), style)
        axes.set(title=title, xscale="log", xlabel=across)
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5), numticks=10))
        axes.xaxis.set_major_formatter("{x:,.10g}")
        axes.tick_params("x", which="minor", labelbottom=False)
        axes.tick_params("x", labelrotation=45)
        axes.grid(alpha=0.3)
    all_axes[0].set_ylabel("Accuracy, %")
    figure.legend(legend.values(), legend.keys(), loc="outside lower center", ncols=5)
    figure.savefig(path, dpi=90)
