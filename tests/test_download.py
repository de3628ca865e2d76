"""Downloads, from a server on loopback."""

import hashlib
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml

from cohortwise.data.download import download
from cohortwise.data.simulated_tb import simulate
from cohortwise.errors import InputError
from cohortwise.studies.base import Source
from helpers import cohortwise, table

DATA = b"iso3,year\nXAA,2020\n"


@pytest.fixture
def server(monkeypatch):
    """Gives each path's answers in turn, then repeats the last. An answer is a status, a body, 'cut' or 'slow'."""
    answers, asked = {}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            queue = answers[self.path]
            answer = queue.pop(0) if len(queue) > 1 else queue[0]
            if answer == "slow":
                time.sleep(1)
                return
            body = answer if isinstance(answer, bytes) else DATA[:5]
            self.send_response(answer if isinstance(answer, int) else 200)
            self.send_header("Content-Length", str(len(body) + 10 * (answer == "cut")))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}", answers, asked
        running.shutdown()


def fetch(server, folder, answers, pinned=None):
    server[1]["/f"] = answers
    source = Source(file="f.csv", url=f"{server[0]}/f", sha256=pinned and hashlib.sha256(pinned).hexdigest())
    download(source, folder / "f.csv", timeout=0.3, wait=0)


def test_passing_faults_are_retried(server, tmp_path):
    fetch(server, tmp_path, [503, "cut", "slow", DATA], pinned=DATA)
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("f.csv", DATA)]


@pytest.mark.parametrize(
    ("answer", "pinned", "message", "requests"),
    [
        (404, None, "404", 1),
        (b"\n<!DOCTYPE html><p>Down for maintenance", None, "a web page", 4),
        (b"", None, "a web page or nothing", 4),
        (DATA, b"other", "not the pinned", 4),
        ("cut", None, "could not be downloaded", 4),
    ],
)
def test_a_failed_download_leaves_nothing_and_says_what_to_put_where(
    server, tmp_path, answer, pinned, message, requests
):
    with pytest.raises(InputError, match=f"{message}.*Put f.csv into"):
        fetch(server, tmp_path, [answer], pinned)
    assert (list(tmp_path.iterdir()), len(server[2])) == ([], requests)


@pytest.mark.slow
def test_the_workflow_downloads_once_and_stops_without_its_data(server, tmp_path):
    url, answers, asked = server
    outcomes, burden = (frame.to_csv(index=False).encode() for frame in simulate())
    answers |= {"/outcomes": [outcomes], "/burden": [404, burden]}
    sources = {role: {"file": f"{role}.csv", "url": f"{url}/{role}"} for role in ("outcomes", "burden")}
    (tmp_path / "web.yaml").write_text(yaml.safe_dump({"extends": "tb_treatment", "sources": sources}))
    run = ("run", "web.yaml", "-c1", "lock")
    assert cohortwise(tmp_path, *run, ok=False).count("Put burden.csv into data/raw") == 1
    assert not (tmp_path / "results/web/locked.csv").exists()
    cohortwise(tmp_path, *run)
    assert "Nothing to be done" in cohortwise(tmp_path, *run)
    assert sorted(asked) == ["/burden", "/burden", "/outcomes"]
    assert table(tmp_path, "web", "attrition")["rows"].iloc[0] == len(simulate()[0])
