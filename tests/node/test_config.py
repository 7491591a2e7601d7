import pytest

from emberwatch.errors import EmberwatchError
from emberwatch.node.config import NodeConfig, write_example
from tests.media.files import bundle_with
from tests.node.world import KEY


@pytest.fixture
def edited(tmp_path):
    """The example with its key filled in, and `old` replaced by `new`."""
    write_example(file := tmp_path / "node.toml")
    example = file.read_text().replace('app_key = ""', f'app_key = "{KEY}"')

    def edit(old="", new="", encoding="utf-8"):
        assert old in example
        file.write_bytes(example.replace(old, new).encode(encoding))
        return file

    return edit


def test_the_example_is_private_and_never_overwrites(edited):
    assert edited().stat().st_mode & 0o777 == 0o600
    with pytest.raises(EmberwatchError, match="exists already"):
        write_example(edited())


@pytest.mark.parametrize(
    "change",
    [
        (KEY, KEY.upper()),
        (KEY, bytes.fromhex(KEY).hex(" ")),
        (KEY, bytes.fromhex(KEY).hex(":")),
        (KEY, ", ".join(f"0x{byte:02X}" for byte in bytes.fromhex(KEY))),
        ('"EU868"', '"eu868"'),
        ('"normal"', '"Normal"'),
        ("\n", "\r\n", "utf-8-sig"),
    ],
)
def test_other_spellings_mean_the_same(edited, change):
    assert NodeConfig.load(edited()) == NodeConfig.load(edited(*change))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ((KEY, KEY[:-1]), "lorawan.app_key.*32 hexadecimal digits"),
        ((f'"{KEY}"', KEY), "not TOML.*line"),
        ((f'"{KEY}"', f"“{KEY}”"), "line 35.*retype the left double quotation mark"),
        (("sound = ", "sound\xa0= "), "retype the no-break space"),
        (("app_key", "appkey"), "lorawan.appkey"),
        (('"EU868"', '"EU433"'), "EU868, US915"),
        (('"EU868"', '"US915"'), "needs a sub_band"),
        (("# [mqtt]", '[mqtt]\nurl = "mqtt://h"\ndevice = "a"'), "exactly one"),
        (("# [mqtt]", '[mqtt]\nurl = "mqtt://h"\ndevice = "a/#"'), "mqtt.device"),
        (("", "", "utf-16"), "UTF-8"),
        (("# [mqtt]", "x = " + "[" * 5000), "not TOML"),
        (("# [mqtt]", "#" * 200_000), "over 100,000 bytes"),
    ],
)
def test_a_mistake_is_named_without_the_key(edited, change, cause):
    with pytest.raises(EmberwatchError, match=cause) as raised:
        NodeConfig.load(edited(*change))
    assert KEY[:16] not in str(raised.value)


def test_paths_start_at_the_file_and_devices_stay(edited, tmp_path):
    config = NodeConfig.load(edited("/dev/video0", "clip.mp4"))
    assert (config.sound, config.camera) == ("alsa:default", str(tmp_path / "clip.mp4"))
    assert config.outbox == tmp_path / "state/outbox.sqlite"
    assert KEY not in repr(config)


def test_the_duty_cycle_holds_at_every_sensitivity(edited, tmp_path):
    bundle_with(0.5).but(sensitivities={"low": bundle_with(0.9).rule()}).save(tmp_path / "mine")
    config = NodeConfig.load(edited("# duty", "duty")).but(bundle=str(tmp_path / "mine"))
    assert [config.load_bundle().rule(name).duty.period_s for name in ("normal", "low")] == [60, 60]
    with pytest.raises(EmberwatchError, match="no calibrated 'high'"):
        config.but(sensitivity="high").load_bundle()


@pytest.mark.parametrize(
    ("text", "percent"), [("87\n", 87), ("nan", None), ("3700", None), ("", None)]
)
def test_the_battery_gauge(edited, tmp_path, text, percent):
    config = NodeConfig.load(edited()).but(battery=tmp_path / "capacity")
    assert config.read_battery() is None
    (tmp_path / "capacity").write_text(text)
    assert config.read_battery() == percent
