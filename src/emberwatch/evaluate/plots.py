"""The plots: one that compares bundles, and those of the paper's figures 4 to 11."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from emberwatch.detect.scores import SENSORS
from emberwatch.evaluate.evaluation import Figures
from emberwatch.evaluate.material import SECTION_S
from emberwatch.evaluate.runs import THRESHOLDS
from emberwatch.evaluate.summary import METRICS, SENSOR_NAMES, pick

COLOURS = ["#d55e00", "#e69f00", "#0072b2", "#777777", "#009e73", "#cc79a7", "#56b4e9"]
FIRE, QUIET = COLOURS[0], COLOURS[2]
WIDTH = 10


def comparison(results: Sequence[Figures]) -> Figure:
    """Bundles side by side, with 95% intervals. Shorter is better throughout."""
    panels = [
        ("Fires missed\nslideshow film", "slideshow.recall", "{:.0%}"),
        ("Fires missed\nfixed camera", "fixed.recall", "{:.0%}"),
        ("Seconds to the alarm\nslideshow film", "slideshow.latency_s", "{:.0f}"),
        ("False alarms a day\nslideshow film", "slideshow.alarms_per_day", "{:.1f}"),
        ("False alarms a day\ncontinuous film", "continuous.false_episodes_per_day", "{:.1f}"),
    ]
    figure, axes = _grid(1, len(panels), 1 + 0.38 * len(results), sharey=True)
    for plot, (title, path, style) in zip(axes, panels, strict=True):
        for row, figures in enumerate(results):
            if not (own := pick(figures, path)):
                plot.text(0, row, " none found", va="center")
                continue
            value, *ends = (1 - v if path.endswith("recall") else v for v in own.values())
            plot.barh(row, value, color=_colour(row))
            plot.plot(ends, [row, row], color="black", linewidth=0.8)
            plot.text(max(ends), row, " " + style.format(value), va="center")
        plot.set(xlim=(0, plot.get_xlim()[1] * 1.3), xticks=[])
        plot.set_title(title, loc="left", fontsize=10)
        plot.spines["bottom"].set_visible(False)
        plot.tick_params(left=False)
    axes[0].set_yticks(range(len(results)), [_name(figures) for figures in results])
    axes[0].set_ylim(len(results) - 0.5, -0.5)
    note = (
        f"Shorter is better. int8 networks, {results[0]['split']} split; lines are 95% intervals."
    )
    figure.supxlabel(note, fontsize=8, color="#555555")
    return figure


def roc(results: Sequence[Figures]) -> Figure:
    figure, axes = _grid(1, 2, 3.5, sharey=True)
    for plot, sensor in zip(axes, SENSORS, strict=True):
        for index, figures in enumerate(results):
            curve = figures[sensor]["detail"]["roc"]
            plot.plot(*curve, color=_colour(index), label=_name(figures))
        plot.axvline(results[0][sensor]["passes"], color="grey", linestyle=":")
        plot.set_xscale("symlog", linthresh=0.01, linscale=0.5)
        plot.set(
            title=sensor.capitalize(), xlabel="No fire that passes", xlim=(0, 1), ylim=(0, 1.01)
        )
        plot.xaxis.set_major_formatter(PercentFormatter(1, 0))
    axes[0].set_ylabel("Fire that passes")
    axes[0].yaxis.set_major_formatter(PercentFormatter(1))
    axes[1].legend(loc="lower right", frameon=False)
    return figure


def latency(results: Sequence[Figures]) -> Figure:
    figure, axes = _grid(1, 2, 3.5, sharey=True)
    for plot, film in zip(axes, ("slideshow", "fixed"), strict=True):
        for index, figures in enumerate(results):
            times = figures[film]["detail"]["latencies_s"]
            shares = np.array([*range(len(times) + 1), len(times)]) / figures[film]["fire_sections"]
            plot.step(
                [0, *times, SECTION_S],
                shares,
                where="post",
                color=_colour(index),
                label=_name(figures),
            )
        plot.set(title=film.capitalize(), xlabel="Seconds", xlim=(0, SECTION_S), ylim=(0, 1.01))
    axes[0].set_ylabel("Fires alarmed by then")
    axes[0].yaxis.set_major_formatter(PercentFormatter(1))
    axes[1].legend(frameon=False)
    return figure


def confusion(figures: Figures) -> Figure:
    figure, axes = _grid(1, 2, 2.3)
    for plot, sensor in zip(axes, SENSORS, strict=True):
        matrix = figures[sensor]["detail"]["confusion"]
        shares = np.array([list(row.values()) for row in matrix.values()])
        plot.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        for (row, column), share in np.ndenumerate(shares):
            colour = "white" if share > 0.55 else "black"
            plot.text(column, row, f"{share:.1%}", ha="center", va="center", color=colour)
        plot.set_xticks(range(3), list(matrix["fire"]))
        plot.set_yticks(range(2), list(matrix))
        plot.set(title=sensor.capitalize(), xlabel="Scored as", ylabel="Label")
    return figure


def runs(figures: Figures) -> Figure:
    figure, axes = _grid(1, 2, 2.8)
    for plot, sensor in zip(axes, SENSORS, strict=True):
        own = figures["detail"][sensor]
        plot.plot(THRESHOLDS, own["shortest_true"], color=FIRE, label="shortest true run")
        plot.plot(THRESHOLDS, own["longest_false"], "--", color=QUIET, label="longest false run")
        plot.set(title=sensor.capitalize(), xlabel="Threshold", ylabel="Scores in a row")
    axes[1].legend(frameon=False)
    return figure


def timeline(figures: Figures) -> Figure:
    figure, axes = _grid(3, 1, 5.5, sharex=True, sharey=True)
    detail = figures["detail"]
    for number, section in enumerate(detail["sections"]):
        start = number * SECTION_S
        points = [detail[sensor]["log"][number] for sensor in SENSORS]
        points.append(np.reshape(section["looks"], (-1, 2)).T)
        for plot, (times, scores) in zip(axes, points, strict=True):
            plot.plot((start + np.array(times)) / 60, scores, ".", color=QUIET, markersize=2.5)
            if section["fire"]:
                plot.axvspan(start / 60, (start + SECTION_S) / 60, color=FIRE, alpha=0.15, lw=0)
        for time in section["alarms"]:
            axes[2].plot((start + time) / 60, 1.08, "v", color=FIRE)
        if section["fire"]:
            axes[0].text((start + SECTION_S / 2) / 60, 1.05, section["noise"], ha="center", size=7)
    for plot, sensor in zip(axes, (*SENSORS, "picture"), strict=True):
        plot.axhline(figures["rule"][sensor]["threshold"], color="grey", linestyle=":")
    for plot, label in zip(
        axes, ("Sound alone", "Picture alone", "Both: looks, alarms"), strict=True
    ):
        plot.set(ylabel=label, ylim=(-0.03, 1.15))
    axes[2].set(xlabel="Minutes", xlim=(0, len(detail["sections"]) * SECTION_S / 60))
    return figure


def sensors(figures: Figures) -> Figure:
    figure, (plot,) = _grid(1, 1, 2.8)
    for index, (name, own) in enumerate(figures["slideshow"]["sensors"].items()):
        values = [own[metric]["value"] if own[metric] else 0 for metric in METRICS]
        places = np.arange(len(METRICS)) + (index - 1) * 0.27
        bars = plot.bar(places, values, 0.27, color=_colour(index), label=SENSOR_NAMES[name])
        plot.bar_label(bars, fmt="{:.0%}", fontsize=8)
    plot.set_xticks(range(len(METRICS)), [name.capitalize() for name in METRICS.values()])
    plot.set(ylim=(0, 1.1), yticks=[])
    figure.legend(loc="outside right center", frameon=False)
    return figure


def _grid(rows: int, columns: int, height: float, **shared: Any) -> tuple[Figure, list[Axes]]:
    figure = Figure((WIDTH, height), dpi=130, layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for plot in axes:
        plot.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def _name(figures: Figures) -> str:
    """Short enough to leave room for the plot, and not read as mathematics."""
    name: str = figures["bundle"]
    return (name if len(name) <= 32 else "…" + name[-31:]).replace("$", r"\$")
