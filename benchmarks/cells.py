"""Hypotheses for each method and amount of speech, kept in a folder so that a rerun trains only what is missing."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import xlkaldi as xk
from benchmarks.material import Material
from benchmarks.protocol import Transcripts, read_hypotheses
from xlkaldi.corpus.utterance import transcript_line
from xlkaldi.porting.pipeline import port_each
from xlkaldi.runtime.errors import InputError, XlkaldiError
from xlkaldi.runtime.files import atomic_file
from xlkaldi.runtime.folders import read_json, write_json
from xlkaldi.runtime.progress import log

TARGET_ONLY, CONTROL = "target-only", "bootstrap"
INPUTS, REFERENCES = "inputs.json", "references.txt"


class Cell(NamedTuple):
    method: str
    minutes: int


def digest(languages: Iterable[tuple[xk.Corpus, xk.Lexicon]]) -> str:
    """Differs if any utterance's id, speaker, length or words do, or a pronunciation."""
    contents = [
        [corpus.language, [(each.id, each.speaker, each.audio.seconds, each.words) for each in corpus], dict(lexicon)]
        for corpus, lexicon in languages
    ]
    return hashlib.sha256(json.dumps(contents, default=repr).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Cells:
    """One target's results on `part`, with one source: `folder/PART/MINUTES/METHOD.hyp`."""

    folder: Path
    part: str

    @property
    def inputs(self) -> dict[str, Any]:
        return read_json(self.folder / INPUTS)

    def claim(self, target: Material, **inputs: object) -> None:
        """Record what the results will come from."""
        if any(self.folder.glob("*/*/*.hyp")):
            self.check(target, **inputs)
        with atomic_file(self.folder / INPUTS) as partial:
            write_json(partial, inputs | _identity(target))

    def check(self, target: Material, **inputs: object) -> None:
        """Refuse a folder that was claimed for something else."""
        if changed := [name for name, value in (inputs | _identity(target)).items() if self.inputs.get(name) != value]:
            problem = f"this was made with other inputs ({', '.join(changed)})"
            raise InputError(self.folder, problem, "Delete this folder, or give another --work")

    def references(self) -> Transcripts:
        return read_hypotheses(self.folder / self.part / REFERENCES)

    def hypotheses(self) -> dict[Cell, Transcripts]:
        paths = sorted((self.folder / self.part).glob("[0-9]*/*.hyp"))
        return {Cell(path.stem, int(path.parent.name)): read_hypotheses(path) for path in paths}

    def fill(
        self, target: Material, source: xk.Source, minutes: int, methods: Sequence[str], **options: Any
    ) -> list[str]:
        """Train and transcribe the missing cells, and return a message for each failure. `options` are `train`'s."""
        judged, failures = target.splits[self.part], []
        _write(self.folder / self.part / REFERENCES, {each.id: each.words or () for each in judged})
        missing = [method for method in methods if not self._path(method, minutes).exists()]
        while missing:
            try:
                for method, recognizer in _recognizers(target, source, minutes, tuple(missing), options):
                    heard = {each.id: each.text.split() for each in recognizer.transcribe_corpus(judged)}
                    _write(path := self._path(method, minutes), heard)
                    log.info("Wrote %s", path)
                    missing.remove(method)
            except XlkaldiError as error:
                failures.append(f"error: {target.corpus.language}, {missing.pop(0)} at {minutes} min: {error}")
                log.warning("%s", failures[-1])
        return failures

    def _path(self, method: str, minutes: int) -> Path:
        return self.folder / self.part / str(minutes) / f"{method}.hyp"


def _identity(target: Material) -> dict[str, object]:
    splits = [(target.splits[name], target.lexicon) for name in sorted(target.splits)]
    return {"corpus": digest(splits), "seed": target.seed}


def _recognizers(
    target: Material, source: xk.Source, minutes: int, methods: Sequence[str], options: Mapping[str, Any]
) -> Iterator[tuple[str, xk.Recognizer]]:
    """In the order of `methods`, where target-only can only be the first."""
    corpus, options = None, {"lm": target.lm, "seed": target.seed, **options}
    if minutes:
        corpus, options["dev"] = target.training(minutes), target.splits["dev"]
        if corpus is None:
            raise InputError(target.corpus.origin, f"there are not {minutes} minutes to train on", "Give more speech")
        if methods[0] == TARGET_ONLY:
            yield TARGET_ONLY, xk.train(corpus, target.lexicon, **options)
            methods = methods[1:]
    if methods:
        yield from port_each(corpus, target.lexicon, methods, source=source, **options)


def _write(path: Path, transcripts: Mapping[str, Sequence[str]]) -> None:
    with atomic_file(path) as partial:
        partial.write_text("".join(f"{transcript_line(*each)}\n" for each in transcripts.items()), "utf-8")
