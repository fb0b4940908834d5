"""Finding the recording of an annotation file, whose own path for it is often from another computer."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from xlkaldi.corpus.audio_folder import AUDIO_SUFFIXES
from xlkaldi.corpus.documents import Document, Media
from xlkaldi.corpus.ffmpeg import NEED_FFMPEG
from xlkaldi.corpus.utterance import clean_id
from xlkaldi.runtime.ledger import listed_outputs

_USUAL_FOLDERS = ("audio", "wav", "wavs", "sph", "media", "recordings")


class MediaFinder:
    """`known` are the recordings of the corpus's folder, where one with a unique name may lie anywhere."""

    def __init__(self, known: Sequence[Path] = ()) -> None:
        self._known = _by_stem(known)
        self._listings: dict[Path, dict[str, list[Path]]] = {}
        self._outputs: dict[Path, dict[str, str]] = {}

    def find(self, document: Document) -> tuple[Path, float]:
        """The recording and its offset in seconds. If none is found, the path is where it should be put."""
        folder = document.path.absolute().parent
        first = document.media[0] if document.media else Media([])
        own = Media([f"{document.name or document.path.stem}.wav"], first.offset)
        # An STM file may cover many recordings, so its own name says nothing.
        named = [*document.media] if document.name else [*document.media, own]
        source = self._transcribed(folder, document.path.name)

        def as_transcribed(_: Path, names: Sequence[str]) -> Iterator[Path]:
            # The linked medium of that name has the right offset. Failing one, the file's own name stands in.
            if source and (names == own.paths or _stem(source.name) in map(_stem, names)):
                yield source

        for search in self._as_written, self._beside, as_transcribed, self._nearby:
            for media in named:
                for path in search(folder, [name.replace("\\", "/") for name in media.paths if name]):
                    return Path(os.path.abspath(path)), media.offset  # noqa: PTH100 (links stay)
        name = next((PurePosixPath(each.replace("\\", "/")).name for each in first.paths if each), own.paths[0])
        return folder / (name if _is_audio(name) else f"{name}.wav"), first.offset

    def sound_files(self, document: Document) -> dict[Path, float]:
        """The offset of each linked sound file that is found. Speakers may have one each."""
        folder, found = document.path.absolute().parent, dict[Path, float]()
        for media in (each for each in document.media if not each.is_video):
            searches = self._as_written, self._beside, self._nearby
            if path := next((path for search in searches for path in search(folder, media.paths)), None):
                found.setdefault(Path(os.path.normpath(path)), media.offset)
        return found

    def _transcribed(self, folder: Path, name: str) -> Path | None:
        """The recording from which xlkaldi wrote this file. A TextGrid has no place for that."""
        if folder not in self._outputs:
            self._outputs[folder] = {output: recording for output, recording, _ in listed_outputs(folder)}
        path = folder / self._outputs[folder].get(name, "")
        return path if os.path.isfile(path) else None  # noqa: PTH113 (never raises)

    def _as_written(self, folder: Path, names: Sequence[str]) -> Iterator[Path]:
        """A copy beside the annotation is preferred to the original that an absolute path still leads to."""
        for name in filter(_is_audio, names):
            beside = [folder / PurePosixPath(name).name] if Path(name).is_absolute() else []
            yield from filter(os.path.isfile, [*beside, Path(os.path.normpath(folder / name))])

    def _beside(self, folder: Path, names: Sequence[str]) -> Iterator[Path]:
        for name in names:
            yield from self._listing(folder).get(_stem(name), ())

    def _nearby(self, folder: Path, names: Sequence[str]) -> Iterator[Path]:
        for name in names:
            for near in (base / usual for base in (folder, folder.parent) for usual in _USUAL_FOLDERS):
                yield from self._listing(near).get(_stem(name), ())
            # Recorders reuse names, so one that is in several folders can't be told.
            if len({path.parent for path in self._known.get(_stem(name), ())}) == 1:
                yield self._known[_stem(name)][0]

    def _listing(self, folder: Path) -> dict[str, list[Path]]:
        if folder not in self._listings:
            try:
                self._listings[folder] = _by_stem([path for path in folder.iterdir() if _is_audio(path.name)])
            except OSError:
                self._listings[folder] = {}
        return self._listings[folder]


def _by_stem(paths: Sequence[Path]) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for path in sorted(
        paths, key=lambda path: (path.suffix.lower() in NEED_FFMPEG, path.suffix.lower() != ".wav", path)
    ):
        found.setdefault(_stem(path.name), []).append(path)
    return found


def _stem(name: str) -> str:
    path = PurePosixPath(name)
    return clean_id(path.stem if _is_audio(name) else path.name).lower()


def _is_audio(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in AUDIO_SUFFIXES
