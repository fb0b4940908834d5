import json
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import unquote

import numpy as np
import pytest

from tests.features.tiny_whisper import write_whisper
from xlkaldi.features.encoders import store
from xlkaldi.runtime.files import cache_folder


@pytest.fixture
def whisper_folder(tmp_path):
    return write_whisper(tmp_path / "whisper")


@pytest.fixture
def noise():
    return np.random.default_rng(0).normal(0, 0.1, 16000).astype(np.float32)


@pytest.fixture
def forget():
    """Drops what this process has loaded, as if it were a new one."""

    def clear():
        store._load.cache_clear()
        store._config.cache_clear()
        store._name_with.cache_clear()

    return clear


class HubHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        hub.requests.append(self.path)
        if refusal := hub.refuses(self):
            return self.answer(refusal, **({"Retry-After": 7} if refusal == 429 else {}))
        if self.path.startswith(f"/api/models/{hub.name}/refs"):
            listed = [{"name": reference.split("/")[-1], "ref": reference} for reference in hub.references]
            return self.answer(200, json.dumps({"branches": [{"name": "main"}], "pullRequests": listed}).encode())
        if self.path.startswith(f"/{hub.name}/resolve/"):  # the real one redirects to its storage too
            revision, file = self.path.split("/")[-2:]
            commit = hub.commit if revision == "main" else hub.references.get(unquote(revision), revision)
            place = file if commit == hub.commit else f"{commit}/{file}"
            return self.answer(302, Location=f"/storage/{place}", **{"X-Repo-Commit": commit})
        if not self.path.startswith("/storage/") or not (path := hub.folder / self.path[9:]).is_file():
            return self.answer(404)
        content, span = path.read_bytes(), re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers["Range"] or "")
        if not span or not hub.serves_ranges:
            return self.answer(200, content)
        hub.spans.append((int(span[1]), int(span[2] or len(content) - 1) + 1))
        return self.answer(503) if hub.fails(len(hub.spans)) else self.answer(206, content[slice(*hub.spans[-1])])

    def answer(self, status, content=b"", **headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):
            self.server.sent += len(content[: self.server.breaks_after])
            self.wfile.write(content[: self.server.breaks_after])

    def log_message(self, *_):
        pass


class Hub(ThreadingHTTPServer):
    """Serves `folder` as the model `name`, and its subfolders as earlier commits.

    `fails` is given the number of each request for a range, and `refuses` any request, for a status to answer with.
    The connection breaks after `breaks_after` bytes of each answer. `references` gives commits other names.
    """

    name, commit, serves_ranges = "someone/whisper", "a" * 40, True

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), HubHandler)
        self.folder, self.requests, self.spans, self.fails = folder, [], [], lambda _: False
        self.references, self.refuses, self.breaks_after, self.sent, self.waits = {}, lambda _: None, None, 0, []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()


@pytest.fixture
def hub(whisper_folder, tmp_path, monkeypatch):
    """A mock Hugging Face for this process and those it starts, and a cache with Kaldi and PyTorch but no encoders."""
    from huggingface_hub import constants
    from huggingface_hub.utils import _http

    (cache := tmp_path / "cache").mkdir()
    for installed in ("kaldi", "pytorch"):
        (cache / installed).symlink_to((cache_folder() / installed).resolve())
    server = Hub(whisper_folder)
    address = f"http://127.0.0.1:{server.server_port}"
    variables = {"XLKALDI_CACHE": cache, "HF_ENDPOINT": address, "HF_HOME": tmp_path / "hf", "no_proxy": "127.0.0.1"}
    for name, value in (variables | {"HF_HUB_DISABLE_IMPLICIT_TOKEN": 1, "HF_HUB_OFFLINE": 0}).items():
        monkeypatch.setenv(name, str(value))
    # The client reads the environment only on import.
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
    settings = {"HUGGINGFACE_CO_URL_TEMPLATE": template, "ENDPOINT": address, "HF_HUB_OFFLINE": False}
    for name, value in (settings | {"HF_HUB_DISABLE_IMPLICIT_TOKEN": True}).items():
        monkeypatch.setattr(constants, name, value)
    monkeypatch.setattr(_http, "time", SimpleNamespace(sleep=server.waits.append))
    yield server
    server.stop()
