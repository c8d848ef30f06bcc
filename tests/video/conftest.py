import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import cv2
import pytest


@pytest.fixture
def serve_frames(monkeypatch):
    """Be a network camera on loopback that sends these frames and then goes away."""
    monkeypatch.delenv("http_proxy", raising=False)
    servers = []

    def serve(frames, pause_s=0.0):
        class Camera(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200)
                self.send_header("Content-Type", "multipart/x-mixed-replace;boundary=frame")
                self.end_headers()
                for frame in frames:
                    jpeg = cv2.imencode(".jpg", frame[..., ::-1])[1].tobytes()
                    head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}"
                    self.wfile.write(head.encode() + b"\r\n\r\n" + jpeg + b"\r\n")
                    time.sleep(pause_s)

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
