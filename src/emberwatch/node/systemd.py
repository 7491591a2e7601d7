"""Running under systemd: the unit, and the signs of life that its watchdog wants."""

import getpass
import os
import socket
import sys
from contextlib import suppress
from pathlib import Path

from emberwatch.errors import EmberwatchError

_UNIT = """\
[Unit]
Description=emberwatch fire-detecting node
After=sound.target
# Never give up: nobody is there to start it by hand.
StartLimitIntervalSec=0

[Service]
Type=notify
ExecStart={python} -m emberwatch node run {config}
User={user}
SupplementaryGroups=audio video dialout
Restart=always
RestartSec=5
WatchdogSec=90
TimeoutStartSec=300
# A core dump would put sound and pictures on the disk.
LimitCORE=0
UMask=0077
NoNewPrivileges=yes
ProtectSystem=strict
ProtectHome=read-only
ReadWritePaths={state}

[Install]
WantedBy=multi-user.target
"""


def unit(config: Path, state: Path) -> str:
    return _UNIT.format(
        python=_quoted(sys.executable),
        config=_quoted(config.absolute()).replace("$", "$$"),
        state=_quoted(state),
        user=getpass.getuser(),
    )


def notify(state: str) -> None:
    """Does nothing outside systemd."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        address = "\0" + address[1:] if address.startswith("@") else address
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.sendto(state.encode(), socket.MSG_DONTWAIT, address)


def _quoted(path: str | Path) -> str:
    if not str(path).isprintable():
        raise EmberwatchError(f"{str(path)!r}: a unit cannot name a path with control characters")
    return '"' + str(path).replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'
