"""Simulated nodes around a real server: the whole path, on loopback."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from emberwatch.demo.network import NetworkServer
from emberwatch.demo.pager import Pager, pager
from emberwatch.demo.station import Station
from emberwatch.detect.bundle import Bundle
from emberwatch.errors import EmberwatchError
from emberwatch.server.duty import fleet
from emberwatch.server.service import Server, running
from emberwatch.server.settings import Settings

NORTH, EAST = 43.315, 11.31
METRES_NORTH, METRES_EAST = 111_200, 80_900  # In a degree, there.


@dataclass
class Forest:
    bundle: Bundle
    server: Server
    network: NetworkServer
    pager: Pager
    stations: dict[str, Station] = field(default_factory=dict)

    def plant(self, name: str, east_m: float, north_m: float, data_rate: int = 5) -> Station:
        """Starts a node, and puts it on the server's map."""
        desk = self.server.desk
        station = Station(self.bundle, self.network, desk.settings.data, data_rate)
        self.stations[name] = station
        place = (NORTH + north_m / METRES_NORTH, EAST + east_m / METRES_EAST)
        with desk.shift() as shift:
            fleet.enlist(shift, {station.eui: (name, place)})
        return station

    def close(self) -> None:
        for station in self.stations.values():
            station.close()


@contextmanager
def forest(
    bundle: Bundle, folder: Path, port: int = 0, clock: Callable[[], float] = time.time
) -> Iterator[Forest]:
    with ExitStack() as stack:
        phone = stack.enter_context(pager())
        # This reads no environment, which may name a real server's broker, database and people.
        settings = Settings.model_construct(
            data=folder, port=port, broker_port=0, notify=[phone.url]
        )
        server = stack.enter_context(running(settings, clock))
        network = stack.enter_context(closing(NetworkServer(server.broker_url, clock)))
        deadline = time.monotonic() + 60
        while problem := server.crew.problem:
            if time.monotonic() > deadline:
                raise EmberwatchError(f"the server did not start: {problem}")
            time.sleep(0.05)
        yield stack.enter_context(closing(Forest(bundle, server, network, phone)))
