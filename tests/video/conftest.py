import contextlib
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import cv2
import pytest


@pytest.fixture
def serve_frames(monkeypatch):
    """Be a network camera on loopback that sends these frames and then hangs up.

    The next caller gets the frames of `later`, and those after that get the first ones again.
    """
    monkeypatch.delenv("http_proxy", raising=False)
    servers = []

    def serve(frames, pause_s=0.0, later=None):
        calls = iter([frames, frames if later is None else later])

        class Camera(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200)
                self.send_header("Content-Type", "multipart/x-mixed-replace;boundary=frame")
                self.end_headers()
                for frame in next(calls, frames):
                    jpeg = cv2.imencode(".jpg", frame[..., ::-1])[1].tobytes()
                    head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}"
                    self.wfile.write(head.encode() + b"\r\n\r\n" + jpeg + b"\r\n")
                    time.sleep(pause_s)

            def handle(self):
                with contextlib.suppress(ConnectionError):
                    super().handle()

            def log_message(self, *_):
                pass

        server = HTTPServer(("127.0.0.1", 0), Camera)
        servers.append(server)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        return f"127.0.0.1:{server.server_port}"

    yield serve
    for server in servers:
        server.shutdown()
        server.server_close()
