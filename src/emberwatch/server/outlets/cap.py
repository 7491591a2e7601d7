"""Incidents in the Common Alerting Protocol 1.2, and an Atom feed of them."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

from emberwatch.server.duty.summary import Summary
from emberwatch.server.text import iso

CAP, ATOM = "urn:oasis:names:tc:emergency:cap:1.2", "http://www.w3.org/2005/Atom"


def alert(seen: Summary, versions: Sequence[tuple[int, float]], sender: str, site: str) -> bytes:
    """The incident now. `versions` holds the number and time of each entry in its log.

    Each entry makes a new CAP message, which updates or cancels those before it.
    """
    incident = seen.incident
    *earlier, (identifier, sent) = [(f"{sender}-{n}", _time(at)) for n, at in versions]
    over = incident.state == "closed"
    kind = "Cancel" if incident.outcome == "false_alarm" else "Update" if earlier else "Alert"
    likelihood = "Likely" if incident.cause == "alarm" else "Possible"
    root = Element("alert", xmlns=CAP)
    _fill(
        root,
        identifier=identifier,
        sender=sender,
        sent=sent,
        status="Exercise" if seen.exercise else "Actual",
        msgType=kind,
        scope="Restricted",
        restriction="For those on fire duty",
        references=" ".join(f"{sender},{name},{time}" for name, time in earlier),
        incidents=str(incident.id),
    )
    info = _fill(
        SubElement(root, "info"),
        category="Fire",
        event="Forest fire",
        urgency="Past" if over else "Immediate",
        severity="Unknown",
        certainty={"fire": "Observed", "false_alarm": "Unlikely"}.get(
            incident.outcome or "", likelihood
        ),
        onset=_time(incident.started_at),
        headline=seen.headline[:160],
        description=" ".join(seen.lines()),
        web=f"{site}/incidents/{incident.id}",
    )
    circle = seen.place and f"{seen.place[0]:.6f},{seen.place[1]:.6f} {(seen.radius_m or 0) / 1000}"
    _fill(SubElement(info, "area"), areaDesc=seen.names, circle=circle)
    return bytes(tostring(root, "utf-8", xml_declaration=True))


def feed(incidents: Sequence[tuple[Summary, float]], site: str, now: float) -> bytes:
    """Links to each incident's alert, with the time that it last changed."""
    root = Element("feed", xmlns=ATOM)
    _fill(root, id=f"{site}/cap.atom", title="Emberwatch incidents", updated=iso(now))
    _fill(SubElement(root, "author"), name="Emberwatch")
    for seen, changed_at in incidents:
        url = f"{site}/cap/{seen.incident.id}.xml"
        entry = _fill(SubElement(root, "entry"), id=url, title=seen.headline)
        _fill(entry, updated=iso(changed_at), summary=seen.where)
        SubElement(entry, "link", href=url, type="application/cap+xml")
    return bytes(tostring(root, "utf-8", xml_declaration=True))


def _fill(parent: Element, **children: str | None) -> Element:
    for tag, text in children.items():
        if text:
            SubElement(parent, tag).text = text
    return parent


def _time(at: float) -> str:
    return str(iso(at)).replace("+00:00", "-00:00")  # CAP's own spelling of UTC.
