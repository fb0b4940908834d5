"""Downloading files, or parts of them, from Hugging Face. A model's name may end in @REVISION."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from io import SEEK_END, BytesIO
from typing import Any, BinaryIO

from xlkaldi.runtime.errors import SetupError

WAYS_ON = "or use --features mfcc, which needs no download"
# What the default encoder's name means. The built-in source, and models that record no revision, have these weights.
FIXED_COMMITS = {"openai/whisper-small": "973afd24965f72e36ca33b3055d56a652f456b4d"}
MOST_FRUITLESS_TRIES = 3
MOST_REVISIONS_SEARCHED = 10
_TOKEN = "set HF_TOKEN to an access token"
_CAUSES = {200: "the server doesn't send parts of files", 416: "the server sent other bytes than those asked for"}
_ADVICE = {
    401: f"Check the name. If the model is private or gated, {_TOKEN} that may read it; if HF_TOKEN is set, renew it",
    403: f"Accept the model's terms on its page and {_TOKEN} that may read it",
    404: "Check the name and the revision",
    429: f"The hub limits requests, so run this again later, or {_TOKEN}",
}


class NotOnHubError(SetupError):
    """The hub answers that it has no such model, revision or file."""


class _StatusError(OSError):
    def __init__(self, status: int) -> None:
        self.status = status


class _BrokenOffError(OSError):
    """An answer stopped midway."""


def as_commit(revision: object) -> str | None:
    """`revision`, if it is the whole hash of a commit. A branch or a tag can move."""
    return revision if isinstance(revision, str) and re.fullmatch("[0-9a-f]{40}", revision) else None


def repository(name: str) -> str:
    return name.partition("@")[0]


def at_commit(name: str, commit: str | None) -> str:
    return f"{repository(name)}@{commit}" if commit else name


def read(name: str, file: str, span: range | None = None) -> tuple[bytes, str | None]:
    """A small file or part of one, and the commit that it is of, if that is known."""
    content, commits = BytesIO(), [as_commit(name.partition("@")[2])]
    commits += download(name, file, content, span, patient=span is not None)
    return content.getvalue(), next(filter(None, commits), None)


def download(
    name: str, file: str, into: BinaryIO, span: range | None = None, patient: bool = True
) -> Iterator[str | None]:
    """Add to `into` what it lacks of `file`, or of the bytes in `span`. Yields for each piece its commit, if named.

    A server that is busy is always waited for. One that can't be reached is waited for if `patient`.
    """
    from huggingface_hub import constants, hf_hub_url

    fruitless = 0
    try:
        revision = name.partition("@")[2] or None
        url = hf_hub_url(repository(name), file, revision=revision, endpoint=constants.ENDPOINT)
        while (held := into.seek(0, SEEK_END)) != (len(span) if span else None):
            try:
                yield from _request(url, into, span, patient or held > 0)
                if span is None:
                    return
                if into.tell() == held or into.tell() > len(span):
                    into.truncate(0)
                    raise _StatusError(416)
            except _BrokenOffError:
                if (fruitless := 0 if into.tell() > held else fruitless + 1) == MOST_FRUITLESS_TRIES:
                    raise
    except Exception as error:  # the client's errors differ between its versions, and share no base class
        status = getattr(getattr(error, "response", None), "status_code", None) or getattr(error, "status", 0)
        cause = _CAUSES.get(status, f"HTTP {status}") if status else str(error).strip() or type(error).__name__
        raise download_failure(name, f"{file}: {cause}", status) from None


def download_failure(name: str, cause: str, status: int = 0) -> SetupError:
    usual = "Check the name and the network and run this again, copy the encoder from another machine (docs/install.md)"
    message = f"{name} could not be downloaded ({cause.splitlines()[0]}). {_ADVICE.get(status, usual)}, {WAYS_ON}."
    return NotOnHubError(message) if status == 404 else SetupError(message)


def revision_with(name: str, files: Sequence[str]) -> str | None:
    """A branch, tag or pull request of the model that has one of `files`, if the hub tells of one."""
    from huggingface_hub import constants

    with suppress(Exception):  # this only improves a message
        url = f"{constants.ENDPOINT}/api/models/{repository(name)}/refs?include_prs=1"
        list(_request(url, listing := BytesIO(), None, patient=False))
        references = json.loads(listing.getvalue())
        revisions = [each["name"] for kind in ("branches", "tags") for each in references.get(kind, ())]
        revisions += [each["ref"] for each in references.get("pullRequests", ())]
        for revision in revisions[:MOST_REVISIONS_SEARCHED]:
            for file in files:
                with suppress(NotOnHubError):
                    read(f"{repository(name)}@{revision}", file, range(1))
                    return revision
    return None


def _request(url: str, into: BinaryIO, span: range | None, patient: bool) -> Iterator[str | None]:
    from huggingface_hub import constants
    from huggingface_hub.utils import get_token_to_send, http_stream_backoff

    # The client's own headers describe the user's tools, and cost a further request.
    headers = {"User-Agent": "xlkaldi", "Accept-Encoding": "identity"}
    if token := get_token_to_send(None):
        headers["Authorization"] = f"Bearer {token}"
    if span or into.tell():
        headers["Range"] = f"bytes={span.start + into.tell()}-{span.stop - 1}" if span else f"bytes={into.tell()}-"
    options: dict[str, Any] = {} if patient else {"retry_on_exceptions": ()}
    options |= {"headers": headers, "timeout": constants.HF_HUB_DOWNLOAD_TIMEOUT}
    with http_stream_backoff("GET", url, **options) as response:
        if span is None and response.status_code == 416 and into.tell():
            return  # nothing was lacking
        if span is None and response.status_code == 200:
            into.truncate(into.seek(0))
        elif response.status_code != 206:  # before reading, as a server that ignores the range sends the whole model
            raise _StatusError(response.status_code)
        commits = (as_commit(step.headers.get("X-Repo-Commit")) for step in (*response.history, response))
        commit = next(filter(None, commits), None)
        for piece in _pieces(response):
            into.write(piece)
            yield commit


def _pieces(response: Any) -> Iterator[bytes]:
    try:
        yield from response.iter_bytes()
    except Exception as error:
        raise _BrokenOffError("the connection keeps breaking") from error
