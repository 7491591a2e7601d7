"""Builds the node's portable C for the host, and plays its board."""

import ctypes as c
import subprocess
from collections import deque
from typing import get_args

from emberwatch.detect.events import FaultReason
from emberwatch.firmware.export import generate
from emberwatch.radio.layout import UPLINK

LISTENER, LOOKER, SENDER = range(3)
LOOK, VIEW, NEWS, CLOSE, RULE = range(5)
SENT, FAILED, REFUSED, UNJOINED = range(4)
FIELDS = {field.name: field for field in UPLINK}
KINDS, SENSITIVITIES = FIELDS["kind"].values, FIELDS["sensitivity"].values
FAULTS = (None, *get_args(FaultReason))


def structure(base=c.Structure, **fields):
    return type("structure", (base,), {"_fields_": list(fields.items())})


Report = structure(kind=c.c_uint8, episode=c.c_uint8, sound=c.c_int16, picture=c.c_int16)
Status = structure(sound_fault=c.c_uint8, picture_fault=c.c_uint8, sensitivity=c.c_uint8)
News = structure(report=Report, status=Status)
Body = structure(c.Union, news=News, value=c.c_uint8, view=c.c_uint32 * 39)
Mail = structure(subject=c.c_uint8, time_s=c.c_int32, body=Body)

SIGNATURES = {
    "board_ms": (c.c_uint32,),
    "board_wake": (None, c.c_uint8, c.POINTER(Mail)),
    "board_sleep": (c.c_bool, c.c_uint8, c.c_uint32, c.POINTER(Mail)),
    "board_microphone": (None, c.c_bool),
    "board_samples": (c.c_size_t, c.POINTER(c.c_void_p), c.c_size_t),
    "board_frame": (c.c_void_p,),
    "board_join": (c.c_bool,),
    "board_data_rate": (c.c_int,),
    "board_send": (c.c_int, c.c_void_p, c.c_size_t),
    "board_receive": (c.c_size_t, c.c_void_p, c.c_size_t),
    "board_store": (None, c.c_void_p, c.c_size_t),
    "board_load": (c.c_size_t, c.c_void_p, c.c_size_t),
    "board_battery": (c.c_int,),
    "sound_reset": (None,),
    "sound_push": (None, c.c_void_p, c.c_size_t),
    "sound_score": (c.c_int8,),
    "picture_score": (c.c_int8, c.c_void_p),
}


def compile_node(cc, bundle, folder, shim):
    """Overflow or an index out of bounds stops the test run."""
    for name, text in generate(bundle).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    (folder / "src/emberwatch_build.h").write_text(
        ""
    )  # Optimising would take longer than it saves.
    options = "-shared -fPIC -Wall -Wextra -Werror -Wno-missing-field-initializers"
    checks = "-fsanitize=undefined -fsanitize-undefined-trap-on-error"
    sources = [shim, *folder.glob("src/node/*.c")]
    command = [cc, *options.split(), *checks.split(), "-Isrc", *sources, "-o", "node.so"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    library = c.CDLL(str(folder / "node.so"))
    assert c.c_size_t.in_dll(library, "mail_size").value == c.sizeof(Mail)
    return library


def inline(library, name, result=c.c_int32):
    """One of the functions that `host.c` lists."""
    names = ["encode", "decode", "refill", "spend", "wait_s", "retry_s", "pause_s", "resume_s"]
    addresses = (c.c_void_p * len(names)).in_dll(library, "exported")
    return c.CFUNCTYPE(result)(addresses[names.index(name)])


def order(subject, value):
    return Mail(subject, body=Body(value=value))


class Board:
    """Subclasses add the functions that their task calls, and `pass_time`."""

    def __init__(self, library):
        self.library, self.now_ms = library, 0
        self.mail = [deque(), deque(), deque()]
        self._kept = []
        for name, signature in SIGNATURES.items():
            if hasattr(self, name):
                self._kept.append(function := c.CFUNCTYPE(*signature)(getattr(self, name)))
                address = c.cast(function, c.c_void_p).value
                c.c_void_p.in_dll(library, f"host_{name}").value = address

    def board_ms(self):
        return (self.now_ms - 100_000) % 2**32  # It wraps early in every test.

    def board_wake(self, task, mail):
        self.mail[task].append(Mail.from_buffer_copy(mail[0]))

    def board_sleep(self, task, ms, mail):
        if ms and not self.mail[task]:
            self.pass_time(task, ms)
        if not self.mail[task]:
            return False
        mail[0] = self.mail[task].popleft()
        return True
