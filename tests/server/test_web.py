import csv
import re
from xml.etree import ElementTree

import httpx
import pytest

from emberwatch.server import access
from emberwatch.server.outlets.cap import ATOM, CAP
from emberwatch.server.web import api, forms, login, pages
from tests.server.events import EUI, chirpstack, eui, things_stack
from tests.server.forest import Forest
from tests.server.parts import Api, Peer, until

NAME = '=<b>&"oak"</b>'


@pytest.fixture
def stranger(server):
    return httpx.Client(base_url=server.url, timeout=60, trust_env=False)


def routes():
    for module in (api, forms, login, pages):
        for route in module.router.routes:
            path = route.path.format(number=1, device="oak", name="messages", zoom=0, x=0, y=0)
            if path not in ("/health", "/login"):
                yield min(route.methods), path


def token(server, role):
    with server.desk.shift() as shift:
        return {"Authorization": f"Bearer {access.add_token(shift.db, role, role)}"}


def log_in(client, password, name="operator", **more):
    return client.post("/login", data={"name": name, "password": password} | more)


def test_each_route_but_health_needs_the_right_role(server, stranger):
    viewer, intake = token(server, "viewer"), token(server, "intake")
    assert stranger.get("/health").status_code == 200
    for method, path in routes():
        for headers in ({}, {"Authorization": "Bearer"}, {"Authorization": "Bearer wrong"}):
            assert stranger.request(method, path, headers=headers).status_code == 401, path
        refused = [
            stranger.request(method, path, headers=h).status_code == 403 for h in (viewer, intake)
        ]
        assert refused == [method == "POST" and path != "/logout", path != "/webhook"], path


def test_a_login_needs_its_forms_token_and_ends(server, stranger):
    Forest(server.desk).send("oak", "alarm")
    answer = log_in(stranger, server.first_password, " Operator ", then="//elsewhere.test")
    assert answer.headers["location"] == "/"
    assert "HttpOnly" in answer.headers["set-cookie"]
    csrf = {"csrf": re.search(r'name="csrf" value="(\w+)', stranger.get("/").text)[1]}
    for method, path in routes():
        assert method != "POST" or stranger.post(path).status_code == 403, path
    path = "/incidents/1/acknowledge"
    assert stranger.post(path, data=csrf, headers={"Origin": "null"}).status_code == 403
    assert stranger.post(path, data=csrf).status_code == 303
    cookie = dict(stranger.cookies)
    stranger.post("/logout", data=csrf)
    stranger.cookies.update(cookie)
    assert stranger.get("/").status_code == 401


def test_logins_expire_and_no_secret_is_stored(server, stranger):
    log_in(stranger, server.first_password)
    secrets = [server.first_password, *stranger.cookies.values()]
    secrets.append(token(server, "viewer")["Authorization"].split()[1])
    stored = b"".join(file.read_bytes() for file in server.desk.settings.data.glob("*.db*"))
    assert [secret.encode() in stored for secret in secrets] == [False] * 3
    server.desk.clock.now += access.LOGIN_S
    assert stranger.get("/").status_code == 401


def test_login_attempts_and_bodies_are_limited(server, stranger):
    assert [log_in(stranger, "wrong").status_code for _ in range(6)] == [401] * 5 + [429]
    assert log_in(stranger, server.first_password).status_code == 429
    server.desk.clock.now += 301
    assert log_in(stranger, server.first_password).status_code == 303
    http = Api(server.url).http
    assert http.post("/webhook", content=b" " * 300_000).status_code == 413
    assert http.post("/webhook", content=iter([b" " * 100_000] * 3)).status_code == 413


def test_users_and_tokens_from_the_command_line(server, stranger, emberwatch):
    def admin(*arguments):
        return emberwatch("admin", *arguments, "--data", server.desk.settings.data).stdout.split()

    log_in(stranger, admin("user", "Ada", "--role", "Viewer")[-1], "ada")
    assert "Import" not in stranger.get("/nodes").raise_for_status().text
    bearer = {"Authorization": f"Bearer {admin('token', 'ada')[0]}"}
    assert stranger.get("/api/nodes", headers=bearer).status_code == 200
    admin("remove", "ada")
    assert stranger.get("/").status_code == stranger.get("/", headers=bearer).status_code == 401


def test_webhooks_store_and_are_answered_over_mqtt(server, stranger, mosquitto):
    intake = token(server, "intake")
    with Peer(mosquitto.url, "application/#", "v3/#") as network:
        for query, body, status in [
            ("?event=up", chirpstack()[1], "stored"),
            ("", things_stack(device=eui(2))[1], "stored"),
            ("?event=join", b"{}", "ignored"),
            ("", b"<junk>", "junk"),
        ]:
            answer = stranger.post(f"/webhook{query}", content=body, headers=intake)
            assert answer.json() == {"status": status}
        until(lambda: len(network.received) == 2)
    assert network.received[1].topic == f"v3/forest@ttn/devices/eui-{eui(2)}/down/push"


def test_the_api_pages_filters_and_acts(server):
    Forest(server.desk).publish(*(chirpstack(device=eui(n)) for n in range(1, 1203)))
    http = Api(server.url).http
    page = http.get("/api/messages?limit=2&offset=1").json()
    assert ([m["id"] for m in page["items"]], page["total"]) == ([1201, 1200], 1202)
    [message] = http.get(f"/api/messages?device={EUI.upper()}").json()["items"]
    assert message.items() >= {"kind": "alarm", "sound": 0.93, "picture": 0.88}.items()
    path = f"/api/incidents/{message['incident']}"
    assert http.post(f"{path}/acknowledge").json()["state"] == "acknowledged"
    assert http.post(f"{path}/close", json={"outcome": "fire"}).json()["outcome"] == "fire"
    assert http.post(f"{path}/close", json={"outcome": "false_alarm"}).status_code == 400
    assert http.get(f"/api/incidents?state=closed&device={EUI}").json()["total"] == 1
    for name in ("messages", "incidents", "nodes"):
        rows = list(csv.reader(http.get(f"/api/{name}.csv").text.splitlines()))
        assert len({row[0] for row in rows}) == len(rows) == 1203
    for bad in ("api/messages?limit=-1", f"incidents/{10**30}", "nodes/%00", "api/nothing"):
        assert http.get(f"/{bad}").status_code == 422


def test_cap_follows_an_incident_to_its_end(server):
    forest, http = Forest(server.desk), Api(server.url).http
    forest.send("oak", "alarm")
    http.post("/nodes/oak", data={"name": f"{NAME}\x0b\uffff", "latitude": "43", "longitude": "11"})
    link = ElementTree.fromstring(http.get("/cap.atom").content).find(f".//{{{ATOM}}}link")

    def alert():
        root = ElementTree.fromstring(http.get(link.get("href")).content)
        return {element.tag.removeprefix(f"{{{CAP}}}"): element.text for element in root.iter()}

    first = alert()
    assert list(first)[:7] == [
        "alert",
        "identifier",
        "sender",
        "sent",
        "status",
        "msgType",
        "scope",
    ]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d-00:00", first["sent"])
    assert (first["msgType"], first["areaDesc"]) == ("Alert", NAME)
    assert first["circle"] == "43.000000,11.000000 0.1"
    forest.close()
    last = alert()
    assert (last["msgType"], last["certainty"]) == ("Cancel", "Unlikely")
    assert last["references"] == f"{first['sender']},{first['identifier']},{first['sent']}"


def test_the_number_of_a_merged_incident_leads_on_but_closes_nothing(server):
    forest, http = Forest(server.desk), Api(server.url).http
    forest.place(oak=0, elm=800, ash=1600)
    forest.send("oak", "alarm")
    forest.send("ash", "alarm")
    told = ElementTree.fromstring(http.get("/cap/2.xml").content).findtext(f"{{{CAP}}}identifier")
    forest.send("elm", "alarm")
    assert http.get("/api/incidents").json()["total"] == 1
    assert [i["id"] for i in http.get("/api/incidents?device=ash").json()["items"]] == [1]
    for path in ("/api/incidents/{}", "/cap/{}.xml", "/incidents/{}", "/map.json?incident={}"):
        assert http.get(path.format(2)).raise_for_status().text == http.get(path.format(1)).text
    assert f",{told}," in http.get("/cap/1.xml").text
    assert http.post("/api/incidents/2/acknowledge").json()["state"] == "acknowledged"
    refusal = http.post("/api/incidents/2/close", json={"outcome": "false_alarm"})
    assert "now part of incident 1" in refusal.json()["detail"]
    assert http.get("/api/incidents/1").json()["state"] == "acknowledged"
