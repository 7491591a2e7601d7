import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from emberwatch.detect.bundle import Bundle
from emberwatch.detect.settings import DutyCycle
from emberwatch.errors import EmberwatchError
from emberwatch.power.board import SHIPPED, Board, Sourced
from emberwatch.power.plan import Cost, Site, plan

SITE = Site(battery_wh=60, sun_hours=2, dark_days=4)
COST = Cost(instructions_per_second=1e6, instructions_per_look=36e6, looks_per_quiet_hour=100)
BOARDS = [file.stem for file in SHIPPED.glob("*.toml")]
MINE = """
[supply]
volts = 4
[asleep]
ma = 1
[set_up]
ma = 50
seconds = 2
[listening]
ma = 10
[computing]
ma = 110
instructions_per_second = 20e6
"""


@pytest.fixture
def mine(tmp_path):
    (file := tmp_path / "mine.toml").write_text(MINE)
    return str(file)


def test_the_paper_board_has_the_four_phases():
    board = Board.load("paper")
    phases = (board.set_up, board.listening, board.looking, board.transmitting)
    assert [(each.seconds, each.ma) for each in phases] == [
        (3.12, 144.3),
        (12.38, 135),
        (17.43, 150.8),
        (7.49, 126.1),
    ]
    assert board.alarm_cycle == pytest.approx((40.42, 140.88), abs=0.005)


def test_a_plan_worked_out_by_hand(mine):
    # Computing takes (1e6 + 36e6 × 100 / 3600) / 20e6, a tenth of the time.
    result = plan(Board.load(mine), COST, None, SITE)
    assert result.mean_ma == pytest.approx(0.9 * 10 + 0.1 * 110)
    assert result.wh_per_day == pytest.approx(1.92)
    assert (result.battery_days, result.panel_w, result.battery_needed_wh) == pytest.approx(
        (25, 1.6, 9.6)
    )


def test_a_duty_cycle_worked_out_by_hand(mine):
    # Of 100 s: 20 listening, 1 + 5 computing, 2 setting up and 72 asleep.
    result = plan(Board.load(mine), COST, DutyCycle(listen_s=20, period_s=100), SITE)
    assert result.mean_ma == pytest.approx((20 * 10 + 6 * 110 + 2 * 50 + 72 * 1) / 100)
    assert (result.longest_delay_s, result.mean_delay_s) == (80, 32)


@given(st.sampled_from(BOARDS), st.integers(4, 60), st.integers(0, 3000))
def test_the_mean_lies_among_the_boards_currents(name, listen_s, gap_s):
    board = Board.load(name)
    result = plan(board, COST, DutyCycle(listen_s=listen_s, period_s=listen_s + gap_s), SITE)
    currents = [part.ma for name, part in board.inputs.items() if name != "supply"]
    assert min(currents) <= result.mean_ma <= max(currents)
    assert min(result.shares_ma.values()) >= 0


@pytest.mark.parametrize("name", BOARDS)
def test_every_shipped_input_has_a_source(name):
    assert Sourced().source not in [part.source for part in Board.load(name).inputs.values()]


def test_a_missing_cost_or_a_slow_board_is_named(mine):
    with pytest.raises(EmberwatchError, match="give --instructions-per-look "):
        plan(Board.load(mine), COST.but(instructions_per_look=None), None, SITE)
    with pytest.raises(EmberwatchError, match="too slow"):
        plan(Board.load(mine), COST.but(instructions_per_second=20e6), None, SITE)


def test_the_command_for_the_paper(emberwatch):
    line = json.loads(emberwatch("power", "--board", "paper", "--json").stdout)
    assert line["mean_ma"] == pytest.approx(135, rel=0.05)
    assert line["wh_per_day"] == pytest.approx(line["mean_ma"] * 5 * 24 / 1000)
    assert line["modelled"]


def test_the_command_takes_the_bundles_cost_and_draws_a_new_file(emberwatch, mine, tmp_path):
    Bundle.load("paper").but(provenance={"cost": dict(COST)}).save(tmp_path / "bundle")
    options = ["--board", mine, "--bundle", tmp_path / "bundle", "--plot", tmp_path / "life.png"]
    text = emberwatch("power", *options, "--listen", 20, "--period", 100).stdout
    assert "modelled" in text
    assert "10.3 mA" in text
    with Image.open(tmp_path / "life.png") as picture:
        assert len(picture.convert("L").getcolors()) > 10
    assert "File exists" in emberwatch("power", *options).stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--board", "pie"], "paper, portenta-h7, raspberry-pi"),
        (["--sun-hours", "nan"], "sun_hours"),
        (["--period", "61", "--bundle", "paper"], "multiples of 2 s"),
    ],
)
def test_bad_options_are_named(emberwatch, options, cause):
    done = emberwatch("power", *options)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert cause in done.stderr
