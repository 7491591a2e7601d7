import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from emberwatch.errors import EmberwatchError
from emberwatch.evaluate.logs import LoggedSection, Tally, read_logged_sections, tally
from emberwatch.evaluate.runs import Choice, Runs

LOG = "time_s,score\n8,0.9\n10,0.823\n12,1\n14,0.1\n19,0.9\n20,0.9\n22,0.5\n"
SECTIONS = "start_s,end_s,label\n0,10,no_fire\n10,20,fire\n20,30,fire\n"


def read(folder, log=LOG, sections=SECTIONS):
    (folder / "log.csv").write_text(log, "utf-8")
    (folder / "sections.csv").write_text(sections, "utf-8")
    return read_logged_sections(folder / "log.csv", folder / "sections.csv")


def section(fire, *scores):
    return LoggedSection(fire, list(range(len(scores))), list(scores))


@pytest.mark.parametrize(
    ("log", "threshold", "count", "found", "false", "latency_s"),
    [
        ("sound1", 0.808, 2, 12, 2, 25.67),
        ("sound2", 0.94, 2, 12, 2, 14.5),
        ("picture", 0.823, 4, 13, 4, 19.69),
    ],
)
def test_the_authors_logs(emberwatch, shared, log, threshold, count, found, false, latency_s):
    files = (shared / f"paper/{log}.csv", shared / "paper/sections.csv")
    rule = ("--threshold", threshold, "--consecutive", count)
    assert json.loads(
        emberwatch("replay", files[0], "--sections", files[1], *rule, "--json").stdout
    ) == {
        "true_positives": found,
        "false_positives": false,
        "false_negatives": 13 - found,
        "true_negatives": 13 - false,
        "mean_latency_s": pytest.approx(latency_s, abs=0.005),
    }
    assert Runs(read_logged_sections(*files)).solution() is None


def test_a_run_does_not_cross_sections(tmp_path):
    assert tally(read(tmp_path), 0.823, 2) == Tally(1, 0, 1, 1, 2)
    assert tally(read(tmp_path), 0.823, 3) == Tally(0, 0, 2, 1, None)


def test_files_as_a_spreadsheet_saves_them(tmp_path):
    log = "\ufeffNode 7\r\n\r\nScore;Time (s)\r\n0,5;22\r\n90%;20\r\n0,9;19\r\n;\r\n"
    log += "0,1;14\r\n1,000;12\r\n82,3%;10\r\n0,9;8,0\r\n"
    sections = "Label\tStart s\tEnd s\nFIRE\t20\t30\nNo fire\t0\t10\nFire \t10\t20\n"
    assert read(tmp_path, log, sections) == read(tmp_path)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"log": LOG + "3,0.5\n"}, "line 9: time_s goes from 22 to 3"),
        ({"log": LOG + "24,55\n"}, "line 9: score is '55', not a probability"),
        ({"log": "time_s,score\n"}, "no scores"),
        ({"log": "time_s,score\n8000,0.5\n"}, "lie in no section"),
        (
            {"sections": SECTIONS + "25,40,fire\n"},
            "line 5: this section overlaps the one on line 4",
        ),
        ({"sections": SECTIONS + "40,40,fire\n"}, "not after start_s"),
        ({"sections": SECTIONS + "40,50,smoke\n"}, "label is 'smoke'"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, files, cause):
    with pytest.raises(EmberwatchError, match=cause):
        read(tmp_path, **files)


def test_replay_and_film_need_no_extra():
    code = "import sys, emberwatch.evaluate.logs, emberwatch.evaluate.video; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy", "sklearn", "matplotlib"} & set(loaded)


def test_the_papers_method_takes_the_highest_threshold():
    sections = [section(True, 0.9, 0.85, 0.2), section(True, 0.95, 0.95), section(False, 0.99, 0.7)]
    assert Runs(sections).solution() == Choice(0.85, 2, 0, 0)


runs_of_scores = st.lists(st.integers(550, 1000).map(lambda n: n / 1000), max_size=6)


@given(st.lists(runs_of_scores, min_size=4, max_size=4))
def test_trade_offs_are_what_replay_gives(scores):
    sections = [section(number < 2, *own) for number, own in enumerate(scores)]
    runs = Runs(sections)
    for choice in runs.trade_offs():
        result = tally(sections, choice.threshold, choice.count)
        assert (result.false_negatives, result.false_positives) == (choice.missed, choice.false)
    assert (runs.solution() is not None) == any((runs.shortest_true > runs.longest_false)[:-1])
