"""Figures as tables of text, for the terminal, the report and the docs alike."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import rich.box
import rich.console
import rich.table
from rich.text import Text

if TYPE_CHECKING:
    from emberwatch.evaluate.evaluation import Figures
    from emberwatch.evaluate.runs import Choice

CAUTION = (
    "One false section in 100 is 7 alarms a day from each node: good beside the paper's 13 quiet "
    "sections, and still far too many for a forest."
)


class Table(NamedTuple):
    title: str
    head: list[str]
    rows: list[list[str]]

    def markdown(self) -> str:
        lines = [self.head, ["---"] * len(self.head), *self.rows]
        return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)

    def print(self) -> None:
        table = rich.table.Table(
            title=Text(self.title),
            title_justify="left",
            box=rich.box.SIMPLE_HEAD,
            pad_edge=False,
            collapse_padding=True,
        )
        for name in self.head:
            table.add_column(Text(name), overflow="fold")
        for row in self.rows:
            table.add_row(*map(Text, row))
        rich.console.Console().print(table)


def shown(figure: Any, style: str) -> str:
    """A number, or an estimate with its interval."""
    if not isinstance(figure, dict):
        return "–" if figure is None else format(figure, style)
    value, low, high = (format(figure[key], style) for key in ("value", "low", "high"))
    if figure["low"] == figure["high"]:  # Every resampling agreed, which is not certainty.
        return value
    return f"{value} ({low.rstrip('%')}–{high.rstrip('%')})"


Line = tuple[str, str, str]  # A label, a path into the figures, and a format.

NETWORKS: list[Line] = [
    ("Sound: balanced accuracy", "sound.balanced_accuracy", ".1%"),
    ("Sound: AUC", "sound.auc", ".3f"),
    ("Sound: misses when 5% of no-fire pass", "sound.misses", ".1%"),
    ("Pictures: balanced accuracy", "picture.balanced_accuracy", ".1%"),
    ("Pictures: AUC", "picture.auc", ".3f"),
    ("Pictures: misses when 1% of no-fire pass", "picture.misses", ".1%"),
]
FILM: list[Line] = [
    ("Recall", "recall", ".1%"),
    ("False sections", "false", ".1%"),
    ("The same, as alarms a day", "alarms_per_day", ".1f"),
    ("Mean latency, s", "latency_s", ".1f"),
    ("Fires alarmed or suspected", "alarmed_or_suspected", ".1%"),
    ("Quiet sections suspected", "false_suspected", ".1%"),
    ("Looks per quiet hour", "looks_per_quiet_hour", ".0f"),
]
CONTINUOUS: list[Line] = [
    ("Fires found", "found", ".1%"),
    ("Mean delay from the onset, s", "delay_s", ".1f"),
    ("False episodes a day", "false_episodes_per_day", ".1f"),
    ("False episodes in all", "false_episodes", "d"),
    ("… in rain", "false_in_rain", "d"),
    ("… by the lamp", "false_by_the_lamp", "d"),
    ("Second alarms for one fire", "repeated_alarms", "d"),
    ("False suspected a day", "false_suspected_per_day", ".1f"),
    ("False reminders a day", "false_reminders_per_day", ".1f"),
    ("Looks per quiet hour", "looks_per_quiet_hour", ".0f"),
]
SENSOR_NAMES = {"sound": "Sound alone", "picture": "Picture alone", "both": "Both"}
METRICS = {"accuracy": "accuracy", "precision": "precision", "recall": "recall", "f1": "F1"}


def headline(results: Sequence["Figures"]) -> dict[str, Table]:
    first = results[0]
    counts = f"{first['sound']['count']:,} sound windows and {first['picture']['count']:,} pictures"
    sections = "{fire_sections:,} fire and {quiet_sections:,} quiet sections".format(
        **first["fixed"]
    )
    days = "{hours:,} h with {fires:,} fires".format(**first["continuous"])
    return {
        "networks": _side_by_side(f"Networks: {counts}", results, NETWORKS),
        "slideshow": _side_by_side(f"Slideshow film: {sections}", results, FILM, "slideshow."),
        "fixed": _side_by_side(f"Fixed film: {sections}", results, FILM, "fixed."),
        "continuous": _side_by_side(f"Continuous film: {days}", results, CONTINUOUS, "continuous."),
        "duty": _by_bundle(
            "Duty cycles, on the continuous film",
            ["Listens", "Awake", "Fires found", "Mean delay, s", "False a day"],
            results,
            _duty_rows,
        ),
    }


def breakdowns(results: Sequence["Figures"]) -> dict[str, Table]:
    places = {
        "sound": "Sound windows",
        "picture": "Pictures",
        "slideshow": "Slideshow",
        "fixed": "Fixed",
    }
    conditions = [
        (
            f"{place}, {_condition(condition)}: {kind}",
            f"{key}.by_condition.{condition}.{kind}",
            ".1%",
        )
        for key, place in places.items()
        for condition in results[0][key]["by_condition"]
        for kind in ("recall", "false")
    ]
    return {
        "sensors": _side_by_side(
            "Each sensor alone and both together, on the slideshow",
            results,
            [
                (f"{who}: {what}", f"slideshow.sensors.{sensors}.{metric}", ".1%")
                for sensors, who in SENSOR_NAMES.items()
                for metric, what in METRICS.items()
            ],
        ),
        "conditions": _side_by_side("By noise and by light", results, conditions),
        "rules": _by_bundle(
            "Rules", ["Rule"], results, lambda figures: [[in_words(figures["rule"])]]
        ),
    }


def mistakes(figures: "Figures") -> list[Table]:
    """Where one bundle goes wrong."""
    tables = []
    for sensor in ("sound", "picture"):
        detail = figures[sensor]["detail"]
        kinds = sorted(detail["by_kind"], key=lambda k: -abs(k["called_fire"]["value"] - k["fire"]))
        tables += [
            Table(
                f"By kind of {sensor}, worst first",
                ["Label", "Kind", "Count", "Scored 0.5 or more"],
                [
                    [_label(k), k["kind"], str(k["count"]), shown(k["called_fire"], ".0%")]
                    for k in kinds
                ],
            ),
            Table(
                f"Worst {sensor} mistakes",
                ["Label", "File", "Condition", "Score"],
                [
                    [
                        _label(m),
                        " + ".join(filter(None, (m["file"], m["added"]))),
                        _condition(m["condition"]),
                        shown(m["score"], ".3f"),
                    ]
                    for m in detail["mistakes"]
                ],
            ),
        ]
    return tables + [
        Table(
            f"Missed fires and false alarms in the {film} film (the first of each)",
            ["Label", "Sound", "Noise", "Pictures"],
            [
                [_label(m), " + ".join(m["sound"]), m["noise"], ", ".join(m["pictures"])]
                for m in figures[film]["detail"]["mistakes"]
            ],
        )
        for film in ("slideshow", "fixed")
    ]


def calibration(record: dict[str, Any], rules: dict[str, dict[str, Any]]) -> list[Table]:
    """`rules` has the rule of each sensitivity."""
    columns = {
        f"{record['family']}, {name}": {**figures, "rule": rules[name]}
        for name, figures in record["figures"].items()
    } | {f"{name} (not kept)": each for name, each in record["other_families"].items()}
    lines = [
        ("Slideshow: recall", "recall.slideshow", ".1%"),
        ("Slideshow: false sections", "false.slideshow", ".2%"),
        ("Slideshow: mean latency, s", "latency_s", ".1f"),
        ("Fixed: recall", "recall.fixed", ".1%"),
        ("Fixed: false sections", "false.fixed", ".2%"),
        ("Fixed: alarms on fire sound only", "one_sided.sound", ".1%"),
        ("Fixed: alarms on a fire picture only", "one_sided.picture", ".1%"),
        ("Looks per quiet hour", "looks_per_hour", ".0f"),
    ]
    title = "On {split}: {fire_sections:,} fire and {quiet_sections:,} quiet sections"
    results = [{"bundle": name, **each} for name, each in columns.items() if each]
    worded = [
        [name, in_words(each["rule"]) if each else "none finds a fire within the budget"]
        for name, each in columns.items()
    ]
    return [_side_by_side(title.format(**record), results, lines), Table("", ["", "Rule"], worded)]


def trade_offs(title: str, choices: Sequence["Choice"]) -> Table:
    rows = [[f"{c.threshold:.3f}", str(c.count), str(c.missed), str(c.false)] for c in choices]
    return Table(title, ["Threshold", "In a row", "Fires missed", "False sections"], rows)


def in_words(rule: dict[str, Any]) -> str:
    def sensor(own: dict[str, Any]) -> str:
        run = "mean of {count}" if own["combine"] == "mean" else "{count} in a row"
        return f"{run.format(**own)} ≥ {own['threshold']:.3f}"

    joint = f"; together ≥ {rule['joint']:.8g}" if "joint" in rule else ""
    return f"sound: {sensor(rule['sound'])}; picture: {sensor(rule['picture'])}{joint}"


def pick(figures: Any, path: str) -> Any:
    for key in path.split("."):
        figures = figures[key]
    return figures


def _side_by_side(
    title: str, results: Sequence["Figures"], lines: Sequence[Line], within: str = ""
) -> Table:
    rows = [
        [label, *(shown(pick(figures, within + path), style) for figures in results)]
        for label, path, style in lines
    ]
    return Table(title, ["", *(figures["bundle"] for figures in results)], rows)


def _by_bundle(
    title: str,
    head: list[str],
    results: Sequence["Figures"],
    rows: Callable[["Figures"], list[list[str]]],
) -> Table:
    lines = [[figures["bundle"], *row] for figures in results for row in rows(figures)]
    return Table(title, ["Bundle", *head], lines)


def _duty_rows(figures: "Figures") -> list[list[str]]:
    return [
        [
            "{listen_s} s in {period_s}".format(**own) if "period_s" in own else "as bundled",
            shown(own["listening"], ".0%"),
            shown(own["found"], ".1%"),
            shown(own["delay_s"], ".0f"),
            shown(own["false_episodes_per_day"], ".1f"),
        ]
        for own in (figures["continuous"], *figures["duty_cycles"])
    ]


def _label(row: dict[str, Any]) -> str:
    return "fire" if row["fire"] else "no fire"


def _condition(name: str) -> str:
    return {"dark": "dark", "light": "light", "none": "no noise"}.get(name, f"{name} noise")
