"""Where a batch's transcripts go: standard output, or a folder."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from xlkaldi.corpus import Corpus
from xlkaldi.corpus.audio_folder import files_below
from xlkaldi.corpus.elan import read_elan
from xlkaldi.corpus.media import MediaFinder
from xlkaldi.corpus.reading import Reading
from xlkaldi.corpus.utterance import clean_id
from xlkaldi.formats import elan, plain, subtitles, textgrid, transcriber
from xlkaldi.formats.batch import Recording, recordings
from xlkaldi.formats.document import Document
from xlkaldi.formats.names import Format
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.ledger import Ledger, Standing
from xlkaldi.runtime.progress import log, some_of

_WRITERS = {
    Format.KALDI: plain.kaldi_text,
    Format.TEXT: plain.running_text,
    Format.JSON: plain.json_text,
    Format.CTM: plain.ctm_text,
    Format.SRT: subtitles.srt_text,
    Format.VTT: subtitles.vtt_text,
    Format.TEXTGRID: textgrid.textgrid_text,
    Format.TRANSCRIBER: transcriber.transcriber_text,
}
_NAMING_THEIR_RECORDING = (Format.KALDI, Format.JSON, Format.CTM)
_WITH_TIERS = (Format.TEXTGRID, Format.ELAN)


class Destination:
    """For the transcripts of `corpus`. Without a `folder` they are printed.

    `add_to` is an annotation file, or a folder of them laid out as the outputs are, to copy with the new tiers.
    `phones` says that the transcripts' words are phones.
    `wanted` is the part of the corpus that is worth the work; `failures` counts the outputs that can't be made.
    """

    def __init__(
        self,
        corpus: Corpus,
        form: Format | None = None,
        folder: Path | None = None,
        add_to: Path | None = None,
        encoding: str = "utf-8",
        phones: bool = False,
    ) -> None:
        self._form, self._folder, self._add_to, self._encoding = _chosen(form, add_to), folder, add_to, encoding
        self._phones, self._ledger, self.failures = phones, Ledger(), 0
        found = recordings(corpus)
        self._audio = [each.audio for each in found if each.audio]
        self._check(found)
        self._recordings = [each for each in found if self._may_write(each)]
        self.wanted = corpus.subset(each.id for recording in self._recordings for each in recording.utterances)

    def write(self, transcripts: Iterable[Any], recognised: bool = True) -> None:
        by_id = {each.id: each for each in transcripts}
        for recording in self._recordings:
            # The user may have saved an edit while the recogniser ran.
            if not self._may_write(recording) or not (document := recording.document(by_id, recognised)):
                continue
            try:
                text = self._text(recording, replace(document, of_phones=self._phones))
                if self._folder:
                    self._ledger.write(self._path(recording), recording.audio, text)
                else:
                    print(text, end="")
            except InputError as error:
                self._fail(error)
            except OSError as error:
                if not self._folder:
                    raise
                problem = f"cannot be written ({error.strerror})"
                self._fail(InputError(self._path(recording), problem, "Check the folder and the free disk space"))

    def _check(self, found: list[Recording]) -> None:
        if self._folder:
            nearest = next(path for path in (self._folder, *self._folder.absolute().parents) if os.path.lexists(path))
            if not nearest.is_dir() or not os.access(nearest, os.W_OK):
                raise InputError(nearest, "this is not a folder that you can write in", "Choose another --out")
        elif self._add_to:
            raise InputError("--add-to", "the copy needs a folder", "Give one with --out")
        elif len(found) > 1 and self._form not in _NAMING_THEIR_RECORDING:
            problem = f"each of the {len(found)} recordings needs a file of its own"
            raise InputError(f"--format {self._form.value}", problem, "Give a folder with --out")
        if self._add_to and self._add_to.is_file() and len(found) > 1:
            problem = f"this is one file, and there are {len(found)} recordings"
            raise InputError(self._add_to, problem, "Give --add-to the folder of the annotation files")
        if self._add_to and (new := [each.name for each in found if not self._original(each)]):
            log.warning(
                "%s: has no %s file for %s, so new ones are made", self._add_to, self._form.suffix, some_of(new)
            )

    def _may_write(self, recording: Recording) -> bool:
        if not self._folder:
            return True
        path, original = self._path(recording), self._original(recording)
        standing = self._ledger.standing(path, recording.audio)
        if original and path.exists() and path.samefile(original):
            self._fail(InputError(path, "the copy would replace its original", "Choose another --out"))
        elif standing is Standing.FOREIGN:
            problem = "xlkaldi didn't make this file from this recording, so it stays"
            self._fail(InputError(path, problem, "Choose another --out, or move the file"))
        elif standing is Standing.EDITED:
            log.warning("%s: has been edited, so it stays as it is", path)
        else:
            return True
        return False

    def _text(self, recording: Recording, document: Document) -> str:
        original = self._original(recording)
        if self._form is Format.ELAN:
            return elan.elan_text(document, self._path(recording).parent, original, self._encoding)
        if original:
            return textgrid.extended_textgrid(document, original, self._encoding)
        return _WRITERS[self._form](document)

    def _path(self, recording: Recording) -> Path:
        return (self._folder or Path()) / (recording.name + self._form.suffix)

    def _original(self, recording: Recording) -> Path | None:
        if not self._add_to or self._add_to.is_file():
            return self._add_to
        exact = self._add_to / (recording.name + self._form.suffix)
        if os.path.isfile(exact):  # noqa: PTH113 (never raises)
            return exact
        return self._by_name.get(_loose(recording.name)) or self._by_link.get(recording.audio)

    @cached_property
    def _by_name(self) -> dict[str, Path]:
        assert self._add_to
        files = (path for path in files_below(self._add_to) if path.suffix.lower() == self._form.suffix.lower())
        return {_loose(path.relative_to(self._add_to).with_suffix("").as_posix()): path for path in files}

    @cached_property
    def _by_link(self) -> dict[Path | None, Path]:
        """An ELAN file is often named for its story, and its recording by the recorder."""
        finder, linking = MediaFinder(self._audio), defaultdict(list)
        for path in self._by_name.values() if self._form is Format.ELAN else ():
            with suppress(InputError):  # a damaged file links to nothing
                linking[finder.find(*read_elan(path, Reading(self._encoding)))[0]].append(path)
        return {audio: paths[0] for audio, paths in linking.items() if len(paths) == 1}

    def _fail(self, error: InputError) -> None:
        log.warning("%s", error)
        self.failures += 1


def _loose(name: str) -> str:
    return clean_id(name).lower()


def _chosen(form: Format | None, add_to: Path | None) -> Format:
    if not add_to:
        return form or Format.KALDI
    if not add_to.exists():
        raise InputError(add_to, "there is no such file or folder", "Check the path")
    if add_to.is_dir():
        fitting = list(_WITH_TIERS) if form else []
    else:
        fitting = [each for each in _WITH_TIERS if each.suffix.lower() == add_to.suffix.lower()]
    if not fitting or (form and form not in fitting):
        fix = "Give --add-to an .eaf or .TextGrid file, or a folder with --format elan or textgrid"
        raise InputError(add_to, "tiers can be added only to ELAN and Praat files, in their own format", fix)
    return form or fitting[0]
