import json
import shlex
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from seedscope.batch import run, runs
from seedscope.batch.notify import Notifier
from seedscope.core.errors import UsageError
from seedscope.core.outputs import Outputs
from seedscope.core.settings import Settings
from seedscope.jobs.video.alerts import VideoAlerts
from seedscope.results.alerts import Alert, AlertMonitor
from seedscope.results.pooling.sums import PhotoRow
from seedscope.results.rules import Limit
from seedscope.simulate.belts import belt, film, save_video
from seedscope.simulate.examples import save_photo
from seedscope.simulate.samples import render_sample

LIMIT = "[alerts]\nbroken_percent_count = { max = 10 }\n"
ALERT = Alert(Limit("count", high=1), 2, 2, {"s": 1.0})


@pytest.fixture
def rules(tmp_path):
    def write(text=LIMIT):
        (tmp_path / "rules.toml").write_text(text)
        return tmp_path / "rules.toml"

    return write


@pytest.fixture
def hook(monkeypatch):
    """A server on loopback that keeps what it is sent, and answers with the path's number."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            server.events.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(int(self.path[1:4]))
            self.send_header("Location", "/200")
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        server.events, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


def follow(path, broken, grains=10):
    """The log of a belt with so many broken among each second's grains."""
    monitor = AlertMonitor(Settings(job="video", grading=True, rules=path))
    for second, pieces in enumerate(broken):
        row = {"image": "", "status": "ok", "message": "", "count": grains}
        row["broken_percent_count"] = 100 * pieces / grains
        monitor.add(PhotoRow(row, {"grain_count": grains}), {"s": float(second)})
    return monitor.table()


def test_a_burst_is_logged_though_the_mean_keeps_the_limit(rules):
    log = follow(rules(), [0] * 30 + [9, 9] + [0] * 30)
    assert {name: log[name].tolist() for name in ("start_s", "end_s", "worst", "grains")} == {
        "start_s": [31], "end_s": [40], "worst": [18], "grains": [100]
    }  # fmt: skip


def test_a_few_grains_raise_an_alert_only_beyond_doubt(rules):
    assert not len(follow(rules(), [3, 1] + [0] * 20)["column"])
    assert follow(rules(), [9, 9, 9])["start_s"].tolist() == [1]


def test_a_value_at_the_limit_gives_one_alert_which_has_no_end(rules):
    log = follow(rules(), [1] * 10 + [2, 0, 1] * 15 + [2])
    assert log["start_s"].tolist() == [10]
    assert np.isnan(log["end_s"]).all()


def test_a_tight_limit_has_a_longer_window_unless_the_rules_give_one(rules):
    tight, belt_ = LIMIT.replace("10", "1"), [0] * 50 + [2] + [0] * 50
    assert not len(follow(rules(tight), belt_)["column"])
    assert follow(rules(tight + "[window]\ngrains = 50"), belt_)["worst"].tolist() == [4]
    with pytest.raises(UsageError, match="grains = 200"):
        follow(rules(tight + "[window]\nseconds = 5"), [])


def test_a_belt_that_stops_breaks_a_limit_on_its_pace(rules):
    path = rules("[alerts]\nseeds_per_s = { min = 10 }\ncount = { min = 5000 }")
    alerts = VideoAlerts(Settings(job="video", rules=path))
    for second in range(1, 11):
        alerts.add({"count": 20}, {}, second)
    for second in range(11, 30):
        alerts.idle(second)
    assert [(a.limit.column, a.start) for a in alerts.take()] == [("seeds_per_s", {"s": 16})]


def test_a_video_logs_shows_and_posts_a_burst(cli, read_csv, rules, hook, tmp_path):
    view = (320, 192)
    lots = [{"wheat": 50}, {"wheat": 1, "broken wheat": 16}, {"wheat": 110}]
    parts = [belt(counts, size_px=view, cover=0.2) for counts in lots]
    shots = (s for strip, path in parts for s in film(strip.pixels, strip.outlines, path, view))
    save_video(tmp_path / "a.avi", (shot.pixels for shot in shots))
    path, out = rules(LIMIT.replace("10", "15") + "[window]\ngrains = 40"), tmp_path / "out"
    options = "--grade", "--rules", path, "--no-overlays", "--alert-url", f"{hook.url}/200?secret"
    said = cli("video", tmp_path / "a.avi", "-o", out, *options).output
    [row], [alert] = read_csv(out / "images.csv"), read_csv(out / "alerts.csv")
    assert float(row["broken_percent_count"]) < 15 < float(alert["worst"])
    seeds = read_csv(out / "seeds.csv")
    middle_s = np.median([float(s["counted_s"]) for s in seeds if s["label"] == "broken"])
    assert middle_s - 1 < float(alert["start_s"]) < middle_s + 1 < float(alert["end_s"])
    assert alert["message"] in row["alerts"]
    assert [event["event"] for event in hook.events] == ["start", "end"]
    assert hook.events[1]["end_s"] == pytest.approx(float(alert["end_s"]), abs=1e-3)
    assert hook.events[0]["text"] in said
    assert f"<title>{alert['message']}</title>" in (out / "report.html").read_text("utf-8")
    assert not any(b"secret" in file.read_bytes() for file in out.rglob("*") if file.is_file())


def test_a_watched_folder_runs_a_command_once_and_names_stay_text(rules, monkeypatch, tmp_path):
    inbox, out, heard = tmp_path / "in", tmp_path / "out", tmp_path / "heard"
    names = ["1.jpg", "2 $(exit 1) & 'x'.jpg", "3.jpg", "4.jpg"]
    for seed, (name, pieces) in enumerate(zip(names, (0, 16, 0, 0), strict=True)):
        counts = {"wheat": 30 - pieces, "broken wheat": pieces}
        sample = render_sample(counts, size_px=(480, 360), mm_per_px=0.18, touching=0, seed=seed)
        save_photo(inbox / name, sample.pixels)
    script = "import sys; open(sys.argv[1], 'a').write(sys.stdin.read())"
    outputs = Outputs(alert_command=shlex.join([sys.executable, "-c", script, str(heard)]))
    settings = Settings(job="grade", rules=rules(LIMIT + "[window]\ngrains = 50"))

    def two_polls(_):
        if not next(polls, False):
            raise KeyboardInterrupt

    monkeypatch.setattr(runs, "sleep", two_polls)
    for _ in range(2):
        polls = iter([True, True])
        log = run(inbox, out, settings, outputs, watch=True).table("alerts")
        assert (list(log["start_image"]), list(log["end_image"])) == ([names[1]], [names[3]])
        assert log["start_time"][0] <= log["end_time"][0]
        events = [json.loads(line) for line in heard.read_text().splitlines()]
        assert [(e["event"], e["source"]) for e in events] == [
            ("start", names[1]),
            ("end", "4.jpg"),
        ]
    assert f"<title>{log['message'][0]}</title>" in (out / "report.html").read_text("utf-8")


@pytest.mark.parametrize("status", [302, 500])
def test_a_call_that_fails_is_noted_without_its_address(hook, status):
    with Notifier(Outputs(alert_url=f"{hook.url}/{status}?secret"), True) as notifier:
        notifier.send([ALERT], "a.avi")
        [note] = notifier.notes()
    assert str(status) in note
    assert "secret" not in note


def test_a_command_that_fails_is_noted():
    command = shlex.join([sys.executable, "-c", "raise SystemExit(3)"])
    with Notifier(Outputs(alert_command=command), True) as notifier:
        notifier.send([ALERT], "a.avi")
        assert "exit status was 3" in notifier.notes()[0]


def test_a_call_that_could_never_be_made_is_refused(hook):
    for outputs, has_alerts, message in (
        (Outputs(alert_url=hook.url.removeprefix("http://")), True, "must be such as"),
        (Outputs(alert_command="no-such-program"), True, "no program"),
        (Outputs(alert_command="'unclosed"), True, "cannot be read"),
        (Outputs(alert_url=hook.url), False, "needs a video or --watch"),
    ):
        with pytest.raises(UsageError, match=message):
            Notifier(outputs, has_alerts)
