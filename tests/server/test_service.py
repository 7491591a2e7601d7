"""The running server, with real brokers and databases."""

import json
import re
import subprocess
import time
from dataclasses import replace

import httpx
import pytest

from emberwatch.errors import EmberwatchError
from emberwatch.radio.message import Downlink, Uplink
from emberwatch.server.intake.broker import embedded_broker
from emberwatch.server.service import running
from emberwatch.server.settings import Settings
from tests.server.events import ALARM, EUI, chirpstack, eui, things_stack
from tests.server.forest import Clock
from tests.server.parts import Api, Mosquitto, Peer, Served, free_port, until

DOWN = ("application/+/device/+/command/down", "v3/+/devices/+/down/push", "emberwatch/+/down")


def heartbeats(count):
    return [chirpstack(Uplink("heartbeat", n), eui(100 + n % 50), n) for n in range(count)]


def test_a_first_start_needs_no_options_and_says_how_to_log_in(tmp_path):
    port = free_port()
    with Served(tmp_path / "data", "--broker-port", port, stdout=subprocess.PIPE) as served:
        with Peer(f"mqtt://127.0.0.1:{port}", *DOWN) as node:
            node.publish(("emberwatch/oak/up", ALARM.encode()))
            assert Downlink.decode(until(lambda: node.received)[0].payload) == Downlink(
                "receipt", 1
            )
        said = (served.process.stdout.readline() + served.process.stdout.readline()).decode()
        name, password = re.search(r"as (\w+), with the password (\S+)", said).groups()
        assert served.http.post("/login", data={"name": name, "password": password}).is_redirect
        served.process.terminate()
        assert served.process.wait(60) == 0


def test_every_dialect_gets_in_past_junk_and_is_answered(server, mosquitto, sink):
    api = Api(server.url)
    with Peer(mosquitto.url, *DOWN) as peer:
        peer.publish((chirpstack()[0], b"{junk"), chirpstack(port=2), ("emberwatch/x/up", b""))
        peer.publish(
            chirpstack(), things_stack(device=eui(2)), ("emberwatch/oak/up", ALARM.encode())
        )
        until(lambda: len(peer.received) == len(sink.notices) == 3)
    assert [message.topic.split("/")[0] for message in peer.received] == [
        "application",
        "v3",
        "emberwatch",
    ]
    assert [m["device"] for m in api.items("messages")] == ["oak", eui(2), EUI]
    assert not any(node["placed"] for node in api.items("nodes"))
    page = api.http.get("/system").text
    assert "other devices</dt><dd>2<" in page
    assert "unreadable</dt><dd>1<" in page


def test_a_kill_loses_nothing_and_what_came_meanwhile_is_late(tmp_path, mosquitto, sink):
    served = Served(tmp_path / "data", "--mqtt", mosquitto.url, "--notify", sink.url)
    with served, Peer(mosquitto.url) as network:
        network.publish(*heartbeats(600))
        until(lambda: served.total("messages"))
        served.kill()
        network.publish(chirpstack(at=time.time() - 300))
        served.start()
        assert "Reported late" in until(lambda: sink.notices)[0]["message"]
        assert served.total("messages") == 601
        assert [incident["late"] for incident in served.items("incidents")] == [True]


def test_at_qos_0_the_missing_receipt_brings_the_alarm(settings, mosquitto):
    with Peer(mosquitto.url, *DOWN) as network:
        with running(settings(mqtt=mosquitto.url)) as server:
            until(Api(server.url).ready)
        network.publish(things_stack(counter=1), qos=0)
        network.publish(("elsewhere", b""))  # Once this is acknowledged, the broker has had both.
        with running(settings(mqtt=mosquitto.url)) as server:
            until((api := Api(server.url)).ready)
            assert network.received == []
            network.publish(things_stack(replace(ALARM, age_s=240), counter=2), qos=0)
            until(lambda: network.received)
            assert [incident["late"] for incident in api.items("incidents")] == [True]


def test_a_burst_beyond_the_brokers_queue_is_not_lost(server, mosquitto):
    events = heartbeats(2500)
    with Peer(mosquitto.url) as network, server.desk.database.writing():  # Intake has to wait.
        network.publish(*events)
    api = Api(server.url)
    until(lambda: api.total("messages") == 2500)


def test_intake_resumes_when_the_broker_has_forgotten_us(server, mosquitto):
    api = Api(server.url)
    mosquitto.kill()
    until(lambda: not api.ready())
    assert "Not listening" in api.http.get("/").text
    mosquitto.start()
    until(api.ready)
    with Peer(mosquitto.url) as network:
        network.publish(chirpstack())
    until(lambda: api.total("incidents"))


def test_a_broker_without_mqtt_5(settings):
    with embedded_broker(0) as url, running(settings(mqtt=url)) as server, Peer(url) as network:
        until((api := Api(server.url)).ready)
        network.publish(things_stack())
        until(lambda: api.total("incidents"))


def test_a_port_that_is_no_broker_is_named(settings, sink):
    sink.RequestHandlerClass.timeout = 0.2
    with running(settings(mqtt=f"mqtt://127.0.0.1:{sink.server_port}")) as server:
        until(lambda: "hung up" in server.crew.problem)


def test_tls_and_credentials(settings, program, tmp_path, caplog):
    key, certificate, passwords = (tmp_path / name for name in ("key", "certificate", "passwords"))
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    openssl = [program("openssl"), *request.split(), "-keyout", key, "-out", certificate]
    subprocess.run(openssl, check=True, capture_output=True)
    subprocess.run(
        [program("mosquitto_passwd"), "-c", "-b", passwords, "app@ttn", "p/w#2"], check=True
    )
    lines = f"certfile {certificate}\nkeyfile {key}\npassword_file {passwords}"
    with Mosquitto(program("mosquitto"), tmp_path, lines) as broker:
        for password, ca, expected in [
            ("p%2Fw%232", None, "certificate verify failed"),
            ("hunter2", certificate, "refused"),
            ("p%2Fw%232", certificate, "None"),
        ]:
            url = f"mqtts://app%40ttn:{password}@127.0.0.1:{broker.port}"
            with running(settings(mqtt=url, mqtt_ca=ca)) as server:
                until(lambda server=server, expected=expected: expected in str(server.crew.problem))
            assert password not in caplog.text


@pytest.mark.parametrize("sharing", [["--share"], []])
def test_two_copies_act_as_one(tmp_path, mosquitto, postgres, sink, sharing):
    options = ["--mqtt", mosquitto.url, "--database", postgres.url, "--notify", sink.url, *sharing]
    with (
        Served(tmp_path / "one", *options) as one,
        Served(tmp_path / "two", *options) as two,
        Peer(mosquitto.url, *DOWN) as network,
    ):
        rows = "".join(f"{eui(n)},43.00{n},11\n" for n in range(6))
        one.http.post("/nodes", files={"file": f"device,latitude,longitude\n{rows}".encode()})
        alarms = [chirpstack(device=eui(n)) for n in range(6) for _ in range(2)]
        network.publish(*alarms, *heartbeats(200))
        until(lambda: two.total("messages") == 206 and sink.notices)
        until(lambda: len(network.received) == (6 if sharing else 12))
        [incident] = one.items("incidents")
        assert (len(incident["devices"]), len(sink.notices)) == (6, 1)
        for page in ("", "map.json", "incidents/1", "nodes?q=x", "system", "cap.atom", "cap/1.xml"):
            assert two.http.get(f"/{page}").status_code == 200

        one.kill()
        network.publish(*(chirpstack(device=eui(n)) for n in (7, 8)))
        until(lambda: two.total("incidents") == (2 if sharing else 3))
        if sharing:  # Its share waits for it.
            one.start()
            until(lambda: two.total("incidents") == 3)


def test_a_database_outage_is_told_and_loses_nothing(settings, mosquitto, postgres, sink):
    chosen = settings(mqtt=mosquitto.url, database=postgres.url, notify=[sink.url])
    with running(chosen, clock := Clock()) as server, Peer(mosquitto.url, *DOWN) as network:
        until((api := Api(server.url)).ready)
        postgres.kill()
        network.publish(chirpstack())
        until(lambda: not api.ready())

        def told():
            clock.now += 10
            return sink.notices

        assert until(told)[0]["title"] == "Emberwatch is NOT listening"
        assert (api.http.get("/api/incidents").status_code, network.received) == (503, [])
        postgres.start()
        until(lambda: network.received and api.ready())
        assert api.total("incidents") == 1


def test_home_assistant_finds_each_node(settings, mosquitto):
    with running(settings(mqtt=mosquitto.url, home_assistant=True)) as server:
        with Peer(mosquitto.url, f"emberwatch/{EUI}/state") as network:
            until(Api(server.url).ready)
            network.publish(chirpstack())
            until(lambda: network.received)
        with Peer(mosquitto.url, "homeassistant/#", "emberwatch/+/state") as latecomer:
            until(lambda: len(latecomer.received) == 5)
    retained = {m.topic: json.loads(m.payload) for m in latecomer.received if m.retain}
    fire = retained[f"homeassistant/binary_sensor/emberwatch_{EUI}/fire/config"]
    assert fire["value_template"] == "{{ value_json.fire }}"
    assert retained[fire["state_topic"]] == {"fire": "ON", "trouble": "OFF", "battery": 80}


def test_a_start_that_cannot_work_names_the_cause(server, settings, mosquitto, tmp_path):
    for changes, cause in [
        ({"port": httpx.URL(server.url).port}, "Address already in use"),
        ({"data": server.desk.settings.data}, "give each its own --data"),
        ({"broker_port": mosquitto.port}, "join the broker that is there"),
        ({"mqtt": "127.0.0.1:1883"}, "URL must be"),
        ({"share": True}, "--share needs"),
    ]:
        chosen = settings(**{"data": tmp_path / "other"} | changes)
        with pytest.raises(EmberwatchError, match=cause), running(chosen):
            pass


@pytest.mark.parametrize(
    ("option", "cause"),
    [({"public_url": "fire.test"}, "begin with https://"), ({"application": "a/b"}, "without /")],
)
def test_a_bad_setting_is_explained_in_words(option, cause):
    with pytest.raises(EmberwatchError, match=cause):
        Settings.of(**option)
