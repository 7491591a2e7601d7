"""Shows each node in Home Assistant, through MQTT discovery."""

import json

from sqlalchemy import select

from emberwatch.server.desk import Desk
from emberwatch.server.intake.link import Link
from emberwatch.server.store.schema import Episode, Incident, Node

STATUS_TOPIC = "emberwatch/server/status"
EXPIRES_S = 120  # If the server dies, its status goes unavailable after this.
_ENTITIES = {
    "fire": ("binary_sensor", {"device_class": "smoke"}),
    "trouble": ("binary_sensor", {"device_class": "problem"}),
    "battery": ("sensor", {"device_class": "battery", "unit_of_measurement": "%"}),
}
_SERVER = {
    "name": "Emberwatch listening",
    "unique_id": "emberwatch_listening",
    "device_class": "connectivity",
    "state_topic": STATUS_TOPIC,
    "expire_after": EXPIRES_S,
}


class HomeAssistant:
    def __init__(self, desk: Desk, link: Link) -> None:
        self._desk, self._link = desk, link
        self._connection = 0
        self._published: dict[str, bytes] = {}

    def publish(self) -> None:
        """Retains what has changed, or everything on a new connection."""
        if self._link.problem:
            return
        if self._connection != self._link.connections:
            self._connection, self._published = self._link.connections, {}
        wanted = self._messages()
        gone = dict.fromkeys(self._published.keys() - wanted.keys(), b"")  # Empty removes it.
        changed = [m for m in (wanted | gone).items() if self._published.get(m[0]) != m[1]]
        pieces = (changed[start : start + 1000] for start in range(0, len(changed), 1000))
        if all(self._link.publish(piece, retain=True) for piece in pieces):
            self._published = wanted
        self._link.publish([(STATUS_TOPIC, b"ON")])

    def _messages(self) -> dict[str, bytes]:
        live = select(Episode.device).join(Incident).where(Incident.state != "closed")
        query = select(Node.device, Node.name, Node.trouble, Node.battery, Node.device.in_(live))
        with self._desk.database.reading() as db:
            rows = db.execute(query.where(~Node.retired, Node.heard_at.is_not(None))).all()
        messages: dict[str, object] = {"homeassistant/binary_sensor/emberwatch/config": _SERVER}
        for device, name, trouble, battery, burning in rows:
            topic, unique = f"emberwatch/{device}/state", f"emberwatch_{device}"
            for entity, (component, details) in _ENTITIES.items():
                messages[f"homeassistant/{component}/{unique}/{entity}/config"] = details | {
                    "name": entity.capitalize(),
                    "unique_id": f"{unique}_{entity}",
                    "state_topic": topic,
                    "value_template": f"{{{{ value_json.{entity} }}}}",
                    "device": {"identifiers": [unique], "name": name, "model": "Emberwatch node"},
                }
            fire, problem = ("ON" if state else "OFF" for state in (burning, trouble))
            messages[topic] = {"fire": fire, "trouble": problem, "battery": battery}
        return {topic: json.dumps(body).encode() for topic, body in messages.items()}
