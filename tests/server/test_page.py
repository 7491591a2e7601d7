"""The page, in Chromium."""

import io
import re

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from emberwatch.radio.message import Downlink
from tests.server.forest import HEARS, Forest
from tests.server.parts import Peer, mbtiles, until

NAME = "<img src=x onerror=alert(1)>"
PHONE = {"width": 360, "height": 740}

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser(program):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def page(browser, server):
    """Logged in, by keyboard. Any script error or outside request fails the test."""
    problems = []
    with browser.new_context(base_url=server.url) as context:
        context.set_default_timeout(30_000)
        context.route(
            lambda url: not url.startswith(server.url),
            lambda route: problems.append(route.request.url) or route.abort(),
        )
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda m: "Security Policy" in m.text and problems.append(m.text))
        page.goto("/")
        expect(page.get_by_label("Name")).to_be_focused()
        for text, key in (("operator", "Tab"), (server.first_password, "Enter")):
            page.keyboard.insert_text(text)
            page.keyboard.press(key)
        expect(page.get_by_role("heading", level=1)).to_have_text("Waiting for the first node")
        yield page
    assert problems == []


def test_an_alarm_appears_and_is_dealt_with_by_keyboard(page, server, mosquitto):
    forest = Forest(server.desk)
    forest.place(oak=0, elm=300)
    with Peer(mosquitto.url, "emberwatch/oak/down") as node:
        forest.send("oak", "alarm", episode=9)
        expect(page.get_by_role("heading", level=1)).to_have_text("1 incident to acknowledge")
        expect(page.locator("#map")).to_contain_text("oak")
        for button in ("Acknowledge", "Close as a false alarm"):
            expect(page.get_by_role("button", name=button)).to_be_visible()
            for _ in range(20):
                page.keyboard.press("Tab")
                if page.evaluate("document.activeElement.textContent") == button:
                    break
            page.keyboard.press("Enter")
        expect(page.locator("#summary")).to_contain_text("muted until")
        expect(page.locator("#timeline")).to_contain_text(re.compile(r"Alarm\s+90%\s+80%"))
        until(lambda: Downlink("dismiss", 9).encode() in [m.payload for m in node.received])


def test_nodes_are_imported_placed_and_tuned(page, server, mosquitto):
    Forest(server.desk).send("oak", "heartbeat")
    page.goto("/nodes")
    listing = b"device;name;latitude;longitude\nelm;Elm;43,5;11,5"
    file = {"name": "nodes.csv", "mimeType": "text/csv", "buffer": listing}
    page.get_by_label("CSV file").set_input_files(file)
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_role("status")).to_have_text("Imported 1 node.")
    page.get_by_role("link", name="oak").click()
    page.get_by_label("Name").fill("Old oak")
    page.locator("#map[data-nodes='1']").click(position={"x": 200, "y": 200})
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#map[data-nodes='2']")).to_contain_text("Old oak")
    assert float(page.get_by_label("Latitude").input_value()) == pytest.approx(43.5, abs=0.02)
    with Peer(mosquitto.url, "emberwatch/oak/down") as node:
        page.get_by_label("Sensitivity").select_option("high")
        page.get_by_role("button", name="Send to the node").click()
        assert until(lambda: node.received)[0].payload == Downlink("sensitivity", 2).encode()
    expect(page.locator("#summary")).to_contain_text("high is on its way")


def test_every_page_fits_a_phone_and_keeps_names_as_text(page, server, sink):
    forest = Forest(server.desk)
    forest.place(oak=0, elm=300)
    page.goto("/nodes/oak")
    page.get_by_label("Name").fill(NAME + "W" * 50)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text(NAME)
    forest.send("elm", "suspected", battery=4, **HEARS)
    forest.send("oak", "alarm", sound_fault="stalled")
    page.set_viewport_size(PHONE)
    for path in ("/", "/incidents", "/incidents/1", "/nodes", "/nodes/oak", "/system"):
        page.goto(path)
        expect(page.locator("#map" if page.locator("#map").count() else "main")).to_contain_text(
            NAME
        )
        assert page.locator("img[src=x]").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path
    page.get_by_role("button", name="Send a test notice").click()
    until(lambda: "Emberwatch: a test" in [notice["title"] for notice in sink.notices])


def test_a_page_that_has_lost_its_server_says_so(page):
    page.context.set_offline(True)
    expect(page.get_by_text("This page is out of date.")).to_be_visible()
    page.context.set_offline(False)
    expect(page.get_by_text("This page is out of date.")).to_be_hidden()


class TestWithTheOwnersMap:
    @pytest.fixture
    def settings(self, settings, tmp_path):
        Image.new("RGB", (256, 256), "green").save(picture := io.BytesIO(), "png")
        around_oak = [(12, 2173, 2590, picture.getvalue())]
        credit = "<b>©</b> OpenStreetMap &lt;img src=x&gt;"
        file = mbtiles(tmp_path / "forest.mbtiles", around_oak, attribution=credit)
        return lambda **changes: settings(tiles=file, **changes)

    def test_it_is_drawn_and_credited(self, page, server):
        Forest(server.desk).place(oak=0)
        page.goto("/")
        expect(page.locator(".leaflet-tile-loaded")).to_have_attribute("src", "/tiles/12/2173/1505")
        expect(page.locator("#map")).to_contain_text("© OpenStreetMap <img src=x>")
        expect(page.get_by_role("link", name="OpenStreetMap")).to_be_visible()
