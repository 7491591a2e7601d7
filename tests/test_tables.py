import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from emberwatch import EmberwatchError, tables
from emberwatch.tables import Row, parse_table, read_plain_numbers, read_table


def read(text):
    data = text if isinstance(text, bytes) else text.encode()
    rows = parse_table(data, "log.csv", ["time_s", "score"])
    return [(row.number("time_s"), row.number("score")) for row in rows]


@pytest.mark.parametrize(
    "text",
    [
        "time_s,score\n2,0.5\n4,1",
        "\ufefftime_s,score\r\n2,0.5\r\n4,1\r\n",
        "time_s,score\r2,0.5\r4,1\r",
        "sep=;\nTime (s);Score\n2;0,5\n4;1\n",
        "time_s\tscore\n2\t50 %\n4\t100%\n",
        'Night log, north slope\n\n"score", "time_s",note,\n,,\n .5 , +2,"a,\nb",\n\n1e0,4.\n',
    ],
)
def test_tables_as_people_save_them_read_the_same(text):
    assert read(text) == [(2, 0.5), (4, 1)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header with the columns time_s, score"),
        ("time_s,score,Score\n", "two columns are named score"),
        ("time_s,score\n\n2,0,5\n", "line 3: more cells"),
        ("time_s;score\n1,234;1\n", "line 2: .*write 1234 or 1.234"),
        ("time_s,score\n2\n", "line 2: score is '', not a number"),
        ("time_s,score\n2,nan\n", "not a number"),
        ("time_s,score\n2,1e999\n", "not a number"),
        ('time_s,score\n2,"1\n', "not valid CSV"),
        ("time_s,score\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_doubtful_table_names_the_cause(text, cause):
    with pytest.raises(EmberwatchError, match=f"^log.csv.*{cause}"):
        read(text)


def test_words_ignore_case_and_spacing():
    row = Row("a.csv", 2, {"label": "No-Fire", "truth": "NoFire", "split": "dev"})
    assert row.word("truth", ["fire", "no_fire"]) == "no_fire"
    assert row.word("label", ["fire", "no_fire"]) == "no_fire"
    with pytest.raises(EmberwatchError, match="line 2: split is 'dev', not one of train, test"):
        row.word("split", ["train", "test"])


def test_a_missing_or_huge_file_is_named(tmp_path, monkeypatch):
    with pytest.raises(EmberwatchError, match=r"a\.csv: No such file"):
        read_table(tmp_path / "a.csv", ["a"])
    monkeypatch.setattr(tables, "MOST_BYTES", 10)
    (tmp_path / "a.csv").write_text("a\n" * 10)
    with pytest.raises(EmberwatchError, match="larger than"):
        list(read_table(tmp_path / "a.csv", ["a"]))


cells = st.text(st.characters(codec="utf-8"), max_size=8).map(str.strip).filter(bool)


@given(st.lists(st.tuples(cells, cells), max_size=5), st.sampled_from(tables.SEPARATORS))
def test_whatever_a_spreadsheet_writes_comes_back(rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("a", "b"), *rows])
    found = parse_table(text.getvalue().encode(), "a.csv", ["a", "b"])
    assert [(row["a"], row["b"]) for row in found] == rows


@pytest.mark.parametrize("separator", tables.SEPARATORS)
def test_one_needed_column_does_not_hide_the_separator(separator):
    text = separator.join(["name", "height"]) + "\n" + separator.join(["ridge", "40"])
    (row,) = parse_table(text.encode(), "a.csv", ["name"])
    assert row.cells == {"name": "ridge", "height": "40"}


@pytest.mark.parametrize("space", " \xa0\u202f")
def test_thousands_may_be_spaced(space):
    assert read("time_s;score\n1~234,567;-12~345~678\n".replace("~", space)) == [
        (1234.567, -12_345_678)
    ]
    with pytest.raises(EmberwatchError, match="not a number"):
        read(f"time_s;score\n12{space}34;1\n")


@given(st.text("'=+-@ 1e/a", max_size=5).map(str.strip))
def test_text_stays_text_and_reads_back(text):
    cell = tables.as_text(text)
    assert not cell.startswith(tuple("=+-@"))
    assert not cell.isdigit()
    assert Row("a.csv", 2, {"a": cell}).text("a") == text


odd_cells = st.sampled_from(
    ["1", " -2.5e1 ", ".5", "", "nan", "1e999", "1_0", "0,5", '"3"', "#", "0x1"]
)


@given(
    st.lists(st.lists(odd_cells | st.just("7"), min_size=2, max_size=4), max_size=2),
    st.sampled_from(",;\t"),
)
def test_the_quick_reader_agrees_or_stands_back(tmp_path, rows, separator):
    lines = [["score", "note", "time_s"], ["0.5", "owl", "2"], [], *rows]
    (path := tmp_path / "log.csv").write_text("\r\n".join(map(separator.join, lines)))
    table = read_plain_numbers(path, ["time_s", "score"])
    if table is not None or not rows:
        assert list(zip(*table, strict=True)) == read(path.read_bytes())
