"""Writes an evaluation: JSON, one plot, and one HTML page that needs nothing else."""

import base64
import io
import json
from collections.abc import Sequence
from pathlib import Path

import jinja2
from matplotlib.figure import Figure

from emberwatch.evaluate import plots, summary
from emberwatch.evaluate.evaluation import Figures


def write_report(results: Sequence[Figures], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "results.json").write_text(json.dumps(results, allow_nan=False) + "\n", "utf-8")
    plots.comparison(results).savefig(folder / "comparison.png")
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("emberwatch.evaluate", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    pages.filters["address"] = _address
    page = pages.get_template("report.html").render(results=results, plots=plots, summary=summary)
    (folder / "report.html").write_text(page, "utf-8")


def _address(figure: Figure) -> str:
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()
