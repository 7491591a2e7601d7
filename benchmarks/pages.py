"""Puts a benchmark's table into a docs page, between `<!-- NAME -->` and `<!-- /NAME -->`."""

from pathlib import Path

from emberwatch.evaluate.summary import Table

DOCS = Path(__file__).parents[1] / "docs"


def table(head, rows):
    return Table("", head, rows).markdown()


def read_part(page, name):
    return _parts(page, name)[1]


def write_part(page, name, text):
    before, _, after = _parts(page, name)
    (DOCS / page).write_text(f"{before}<!-- {name} -->\n{text}<!-- /{name} -->{after}", "utf-8")


def _parts(page, name):
    before, rest = (DOCS / page).read_text("utf-8").split(f"<!-- {name} -->\n")
    return before, *rest.split(f"<!-- /{name} -->")
