import pytest

from emberwatch.errors import EmberwatchError
from emberwatch.server.duty import fleet
from emberwatch.server.outlets.records import COLLECTIONS
from tests.server.events import EUI

HEADER = "device,name,latitude,longitude\n"


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}{EUI},Old oak,43.318,-11.5",
        f"{HEADER}{EUI},Old oak,4.3318E+01,-1.15E+01",
        "Our nodes\r\n\r\nDevice;Name;Latitude;Longitude\r\n70B3D57ED0000001;Old oak;43,318;-11,5",
        f"{HEADER}70:B3:D5:7E:D0:00:00:01, Old  oak ,43.318° N,11.5 W\n,,,\n",
        f"{HEADER}{EUI},Old oak,43.318,-11.5\nTotal,,,",
        f"{HEADER}{EUI},Old oak,43.318,-11.5\nTOTAL,1,43.318,-11.5",
        f"{HEADER}{EUI},Old oak,43.318,-11.5\n,Grand total:,433.18,-115",
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(text):
    assert fleet.read_listing(text.encode(), "list") == {EUI: ("Old oak", (43.318, -11.5))}


def test_a_node_is_not_taken_for_a_row_of_totals():
    text = f"{HEADER}total,Fuel depot,43,11\ntotal2,,43,11\noak,Total,43,11"
    assert list(fleet.read_listing(text.encode(), "list")) == ["total", "total2", "oak"]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("oak,Oak,91,11", "latitude is '91'"),
        ("oak,Oak,43,", "longitude is ''"),
        ("oak,Oak,11 E,43 N", "latitude is '11 E'"),
        ("oak,Oak,nan,11", "latitude is 'nan'"),
        ("7.03E+15,Oak,43,11", "became a number"),
        ("old oak,Oak,43,11", "device is 'old oak'"),
        (f"oak,{'x' * 81},43,11", "80 characters"),
        ("elm,Elm,44,11", "listed twice"),
    ],
)
def test_a_bad_row_is_named(row, cause):
    with pytest.raises(EmberwatchError, match=f"list, line 3: .*{cause}"):
        fleet.read_listing(f"{HEADER}elm,Elm,43,11\n{row}".encode(), "list")


def test_import_from_the_command_line(forest, emberwatch, tmp_path):
    forest.send("oak", "alarm")
    (file := tmp_path / "nodes.csv").write_text(f"{HEADER}oak,Old oak,43,11")
    emberwatch("admin", "import-nodes", file, "--data", forest.desk.settings.data)
    [incident] = forest.items("incidents")
    assert (incident["headline"], incident["latitude"]) == ("Fire alarm at Old oak", 43)


def test_an_export_holds_no_formula_and_imports_again(forest):
    listing = {"-oak": ("=1+1", (-43.5, 0.00001)), "elm": ("'t Olm, “é”", None)}
    listing["0012345678901e10"] = ("1/2", None)
    with forest.desk.shift() as shift:
        fleet.enlist(shift, listing)
    exported = "".join(COLLECTIONS["nodes"].csv(forest.desk.database))
    assert "'-oak,'=1+1,-43.5," in exported
    assert "'0012345678901e10,'1/2," in exported
    assert fleet.read_listing(exported.encode(), "export") == listing
