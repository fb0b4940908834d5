"""Downloading files, or parts of them, from Hugging Face."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any, BinaryIO

from xlkaldi.runtime.errors import SetupError

WAYS_ON = "or use --features mfcc, which needs no download"
RETRY_PAUSES_SECONDS = (0.5, 3)
CHUNK_BYTES = 1 << 20
_revisions: dict[str, str | None] = {}


def pin(name: str, revision: object) -> None:
    """Download `name` at this commit. Without one, the first answer settles it, so that all parts are of one model."""
    _revisions[name] = revision if isinstance(revision, str) and re.fullmatch("[0-9a-f]{40}", revision) else None


def pinned(name: str) -> str | None:
    return _revisions.get(name)


def download(name: str, file: str, into: BinaryIO, span: range | None = None) -> None:
    """Write the whole of `file`, or the bytes in `span`."""
    headers = {} if span is None else {"Range": f"bytes={span.start}-{span.stop - 1}"}
    try:
        with _response(name, file, headers) as (status, chunks):
            # Before reading, as a server that ignores the range sends the whole model.
            if status != (200 if span is None else 206):
                raise OSError("the server doesn't send parts of files" if status == 200 else f"HTTP {status}")
            received = sum(map(into.write, chunks))
        if span is not None and received != len(span):
            raise OSError("the server sent other bytes than those asked for")
    except Exception as error:  # the client's errors differ between its versions, and share no base class
        raise download_failure(name, f"{file}: {str(error).strip() or type(error).__name__}") from None


def read(name: str, file: str, span: range | None = None) -> bytes:
    # An encoder takes a hundred requests. Once its first bytes have come, one dropped connection shouldn't undo it.
    pauses = list(RETRY_PAUSES_SECONDS if span and span.start else ())
    while True:
        try:
            download(name, file, content := BytesIO(), span)
            return content.getvalue()
        except SetupError:
            if not pauses:
                raise
            time.sleep(pauses.pop(0))


def download_failure(name: str, cause: str) -> SetupError:
    return SetupError(
        f"{name} could not be downloaded ({cause.splitlines()[0]}). Check the name and the network, "
        f"copy the encoder from another machine (docs/install.md), {WAYS_ON}."
    )


@contextmanager
def _response(name: str, file: str, headers: dict[str, str]) -> Iterator[tuple[int, Iterator[bytes]]]:
    from huggingface_hub import constants, hf_hub_url
    from huggingface_hub.utils import get_session, get_token_to_send

    session: Any = get_session()
    url = hf_hub_url(name, file, revision=pinned(name), endpoint=constants.ENDPOINT)
    # The client's own headers describe the user's tools, and cost a further request.
    headers = headers | {"User-Agent": "xlkaldi", "Accept-Encoding": "identity"}
    if token := get_token_to_send(None):
        headers["Authorization"] = f"Bearer {token}"
    options = {"headers": headers, "timeout": constants.HF_HUB_DOWNLOAD_TIMEOUT}
    if callable(session.stream):
        with session.stream("GET", url, **options) as response:
            _note_revision(name, response)
            yield response.status_code, response.iter_bytes(CHUNK_BYTES)
    else:  # before its version 1, the hub's client is `requests`
        with session.get(url, stream=True, **options) as response:
            _note_revision(name, response)
            yield response.status_code, response.iter_content(CHUNK_BYTES)


def _note_revision(name: str, response: Any) -> None:
    for step in (*response.history, response):
        if not pinned(name):
            pin(name, step.headers.get("X-Repo-Commit"))
