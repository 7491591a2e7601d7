"""A network camera on loopback: RTSP (RFC 2326) with interleaved L16 sound and H.264."""

import base64
import re
import socket
import struct
import threading
import time
from contextlib import suppress
from itertools import count

import av

from tests.media.files import RATE, clock_face, noise

LOGIN = "ranger:s3cret"
SOUND = "m=audio 0 RTP/AVP 97\r\na=rtpmap:97 L16/16000/1\r\na=control:sound\r\n"
VIDEO = "m=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:video\r\n"


class NetworkCamera:
    """Its picture is a clock. `muted` names tracks that stall; `down` drops every connection."""

    def __init__(self, tracks=SOUND + VIDEO):
        self.muted, self.down, self.plays, self.shown = set(), False, 0, 0
        self._tracks, self._start, self._threads = tracks, time.monotonic(), []
        self._server = socket.create_server(("127.0.0.1", 0))
        self.url = f"rtsp://{LOGIN}@127.0.0.1:{self._server.getsockname()[1]}/live"

    def __enter__(self):
        self._spawn(self._accept)
        return self

    def __exit__(self, *_):
        self.down = True
        self._server.shutdown(socket.SHUT_RDWR)
        self._server.close()
        for thread in self._threads:
            thread.join(10)

    def _spawn(self, work, *arguments):
        def quietly():
            with suppress(OSError):
                work(*arguments)

        thread = threading.Thread(target=quietly, daemon=True)
        thread.start()
        self._threads.append(thread)

    def _accept(self):
        while True:
            self._spawn(self._serve, self._server.accept()[0])

    def _serve(self, client):
        channels = {}
        with client:
            while not self.down and (request := client.recv(4096).decode()):
                method, url = request.split()[:2]
                status, headers, body = "200 OK", "Session: 1\r\n", ""
                if base64.b64encode(LOGIN.encode()).decode() not in request:
                    method, status = "", "401 Unauthorized"
                    headers = 'WWW-Authenticate: Basic realm="camera"\r\n'
                if method == "DESCRIBE":
                    body = f"v=0\r\ns=camera\r\nc=IN IP4 127.0.0.1\r\nt=0 0\r\n{self._tracks}"
                elif method == "SETUP":
                    pair = re.search(r"interleaved=(\d+)-\d+", request)
                    channels[url[-5:]] = int(pair[1])
                    headers += f"Transport: RTP/AVP/TCP;unicast;{pair[0]}\r\n"
                headers += re.search(r"CSeq: \d+\r\n", request)[0]
                reply = f"RTSP/1.0 {status}\r\n{headers}Content-Length: {len(body)}\r\n\r\n{body}"
                client.sendall(reply.encode())
                if method == "PLAY":
                    self.plays += 1
                    return self._play(client, channels)
        return None

    def _play(self, client, channels):
        encoder = av.CodecContext.create("libx264", "w")
        encoder.width, encoder.height, encoder.pix_fmt = 96, 64, "yuv420p"
        encoder.options, encoder.framerate = {"tune": "zerolatency", "g": "20"}, 10
        numbers = {track: count() for track in channels}

        def send(track, kind, stamp, payload):
            if track in channels and track not in self.muted:
                rtp = struct.pack(">BBHII", 0x80, kind, next(numbers[track]), stamp, 1) + payload
                client.sendall(struct.pack(">cBH", b"$", channels[track], len(rtp)) + rtp)

        for tick in count():
            if self.down:
                return
            send("sound", 97, tick * RATE // 10, noise(0.1, tick).astype(">i2").tobytes())
            self.shown = round(time.monotonic() - self._start, 1)
            frame = av.VideoFrame.from_ndarray(clock_face(self.shown + 1), "gray")
            frame.pts = tick
            for packet in encoder.encode(frame.reformat(format="yuv420p")):
                units = re.split(b"\0?\0\0\1", bytes(packet))[1:]
                for unit in units:
                    send("video", 96 | 0x80 * (unit is units[-1]), tick * 9000, unit)
            time.sleep(0.1)
