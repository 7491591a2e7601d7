"""Times `emberwatch serve` with a full database, under a burst of uplinks.

    python -m benchmarks.server [--messages N] [--incidents N] [--nodes N] [--rate N] [--seconds N]

Needs mosquitto, which runs with its default limits, and the development tools.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import insert, select, text

from benchmarks.speed.measuring import peak_mb
from emberwatch.radio.message import Uplink
from emberwatch.server.desk import Desk
from emberwatch.server.duty import fleet, handling
from emberwatch.server.intake.dialects import Arrival
from emberwatch.server.settings import Settings
from emberwatch.server.store.schema import Entry, Episode, Incident, Message
from tests.server import parts
from tests.server.events import chirpstack, eui

ALARM_EVERY = 100  # Uplinks. Nodes are 2 km apart, so each alarm is an incident with a notice.
PAST_INCIDENTS = 500
PAGES = ["/", "/map.json", "/incidents", "/incidents/1", "/nodes", f"/nodes/{eui(1)}", "/system"]
PAGES += ["/api/incidents", "/api/messages", "/cap.atom"]


def fill(data, nodes, messages, incidents):
    """Placed nodes, closed incidents and heartbeats, as of yesterday."""
    desk = Desk(Settings(data=data, database=None, notify=[]), lambda: time.time() - 86400)
    listing = {eui(n): (eui(n), (42 + n // 100 * 0.02, 11 + n % 100 * 0.03)) for n in range(nodes)}
    with desk.shift() as shift:
        fleet.enlist(shift, listing)
    desk.receive([Arrival(device, Uplink("heartbeat", 0, next_s=1e5)) for device in listing])
    past = list(listing)[:PAST_INCIDENTS]
    desk.receive([Arrival(device, Uplink("alarm", 1, 1, 0.9, 0.9, next_s=1e5)) for device in past])
    with desk.shift() as shift:
        for incident in shift.db.query(Incident).all():
            handling.close(shift, incident, "false_alarm", "benchmark")
        shift.db.execute(text("PRAGMA cache_size = -500000"))
        shift.db.flush()
        for day in range(1, incidents // len(past)):
            for table, count in (
                (Incident, len(past)),
                (Episode, len(past)),
                (Entry, 2 * len(past)),
            ):
                shift.db.execute(earlier(table, count, day, len(past)))
        for day in range(1, messages // nodes):
            shift.db.execute(earlier(Message, nodes, day, len(past)))
    desk.database.close()


def earlier(table, count, days, incidents_a_day):
    """Inserts the first `count` rows of `table` again, `days` earlier."""
    values = {column.name: column for column in table.__table__.columns if column.name != "id"}
    for name, column in values.items():
        if name.endswith("_at") or name == "at":
            values[name] = column - days * 86400
        elif name == "incident_id":
            values[name] = column + days * incidents_a_day
        elif name == "identity":
            values[name] = column + str(days)
    rows = select(*values.values()).where(table.id <= count).order_by(table.id)
    return insert(table).from_select(list(values), rows)


def burst(network, nodes, rate, seconds):
    """Publishes at a steady rate. Returns when each alarm left, and when the burst began."""
    count, raised, events = rate * seconds, {}, []
    for number in range(count):
        # Each round of the fleet has its alarms at other nodes.
        device, round_ = eui(number % nodes), number // nodes
        alarm = number % ALARM_EVERY == round_ % ALARM_EVERY
        chances = (0.9, 0.9) if alarm else (None, None)
        uplink = Uplink("alarm" if alarm else "heartbeat", 2 + round_, 2, *chances, next_s=3600)
        events.append((alarm and device, chirpstack(uplink, device, 2 + round_)))
    start = time.time()
    for number, (device, event) in enumerate(events):
        if number % 10 == 0:
            time.sleep(max(start + number / rate - time.time(), 0))
        if device:
            raised[device] = time.time()
        network.client.publish(*event, qos=1)
    return raised, start


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Burst(NamedTuple):
    before: int  # Messages.
    sent: int
    sent_s: float
    stored: int
    stored_s: float
    cpu_s: float
    peak_mb: float
    alarms: int
    delays_s: list[float]  # From an uplink to its notice.
    pages_ms: dict[str, tuple[float, float]]  # The median time, and the server's mean CPU.
    disk_bytes: int


def measure(messages, nodes, rate, seconds, incidents=PAST_INCIDENTS):
    count, mosquitto = rate * seconds, shutil.which("mosquitto") or "/usr/sbin/mosquitto"
    with tempfile.TemporaryDirectory() as name, parts.sink() as sink:
        fill(data := Path(name) / "data", nodes, messages, incidents)
        with parts.Mosquitto(mosquitto, Path(name)) as broker, parts.Peer(broker.url) as network:
            options = ["--mqtt", broker.url, "--notify", sink.url]
            with parts.Served(data, *options, stdout=subprocess.DEVNULL) as served:
                before, cpu_s = served.total("messages"), cpu_seconds(served.process.pid)
                raised, start = burst(network, nodes, rate, seconds)
                sent_s = time.time() - start

                def delays():
                    told = [(n["title"].removeprefix("Fire alarm at "), n) for n in sink.notices]
                    return [n["at"] - raised[device] for device, n in told if device in raised]

                def page_ms(path):
                    began = cpu_seconds(served.process.pid)
                    answers = [served.http.get(path).raise_for_status() for _ in range(9)]
                    median_s = statistics.median(each.elapsed.total_seconds() for each in answers)
                    return 1000 * median_s, 1000 * (cpu_seconds(served.process.pid) - began) / 9

                # Notices first: counting a full table over and over would slow intake down.
                with suppress(TimeoutError):  # Then the figures show what was lost.
                    parts.until(lambda: len(delays()) >= len(raised), 120)
                    parts.until(lambda: served.total("messages") - before >= count, 30)
                stored_s, stored = time.time() - start, served.total("messages") - before
                return Burst(
                    before,
                    count,
                    sent_s,
                    stored,
                    stored_s,
                    cpu_seconds(served.process.pid) - cpu_s,
                    peak_mb(served.process.pid),
                    len(raised),
                    delays(),
                    {path: page_ms(path) for path in PAGES},
                    sum(file.stat().st_size for file in data.glob("*.db")),
                )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"messages": 10**6, "nodes": 10_000, "rate": 1000, "seconds": 30}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--incidents", type=int, default=PAST_INCIDENTS)
    size = parser.parse_args()
    got = measure(**vars(size))
    cuts = statistics.quantiles(got.delays_s, n=100, method="inclusive")
    print(f"{size.nodes:,} nodes, {got.before:,} messages stored before the burst")
    print(f"published {got.sent:,} in {got.sent_s:.1f} s")
    print(f"stored {got.stored:,} in {got.stored_s:.1f} s")
    print(f"server CPU: {1000 * got.cpu_s / got.sent:.2f} ms an uplink")
    print(
        f"uplink to notice, {len(got.delays_s)} of {got.alarms} alarms: "
        f"median {cuts[49]:.3f} s, 99th percentile {cuts[98]:.3f} s"
    )
    for path, (median_ms, cpu_ms) in got.pages_ms.items():
        print(f"{path:26} median {median_ms:4.0f} ms, CPU {cpu_ms:4.0f} ms")
    print(f"on disk: {got.disk_bytes / (got.before + got.sent):.0f} bytes a message")


if __name__ == "__main__":
    main()
