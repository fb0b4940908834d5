"""`train`, `port` and `build_source`: from corpora to a recogniser or a source."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from functools import partial
from pathlib import Path

from xlkaldi.acoustic.stages import Stages
from xlkaldi.acoustic.training import Trained
from xlkaldi.corpus import Corpus
from xlkaldi.decoding.recognizer import Recognizer
from xlkaldi.features.extraction import extract, is_narrowband, items_of
from xlkaldi.features.front_end import FrontEnd, choose_front_end
from xlkaldi.lexicon import Lexicon
from xlkaldi.lm import LanguageModel
from xlkaldi.porting import checks
from xlkaldi.porting.selection import Job
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.progress import log
from xlkaldi.runtime.workspace import Workspace, open_workspace
from xlkaldi.transfer.methods import Transfer, choose_methods
from xlkaldi.transfer.source import SOURCE_FOLDER, Source
from xlkaldi.transfer.source_builder import Language, pool_languages

DEFAULT_FEATURES = "mfcc"


def train(
    corpus: Corpus,
    lexicon: Lexicon,
    *,
    dev: Corpus | None = None,
    lm: LanguageModel | None = None,
    features: str | None = None,
    pitch: bool = False,
    band: str = "auto",
    seed: int = 0,
    workers: int | Executor | None = None,
) -> Recognizer:
    """A recogniser from `corpus` alone: monophones, tied triphones, LDA+MLLT, then speaker-adaptive training.

    Without `dev`, some of `corpus` is held out for tuning and then trained on too. Without `lm`, the transcripts
    give one.
    """
    job = Job.check(corpus, lexicon, dev, lm, seed)
    front_end = _front_end([job.corpus], features, pitch, band)

    def methods(training: Corpus, workspace: Workspace) -> dict[str, Callable[[], Trained]]:
        return {
            "target-only": lambda: Stages.plan(extract(training, front_end, workspace), lexicon, seed).from_scratch()
        }

    with open_workspace(workers) as workspace:
        return job.run(methods, workspace)


def port(
    corpus: Corpus,
    lexicon: Lexicon,
    *,
    source: Source,
    method: str = "auto",
    dev: Corpus | None = None,
    lm: LanguageModel | None = None,
    features: str | None = None,
    pitch: bool = False,
    band: str = "auto",
    seed: int = 0,
    workers: int | Executor | None = None,
) -> Recognizer:
    """As `train`, but borrowing from `source` by `method`, or by whichever method does best on dev."""
    job = Job.check(corpus, lexicon, dev, lm, seed)
    lent = source.model.space.front_end
    if features is None and not pitch and band == "auto" and not is_narrowband(job.corpus):
        front_end = lent
    else:
        front_end = _front_end([job.corpus], features or lent.name, pitch, band)
    chosen = choose_methods(method, same_features=front_end == lent)
    if front_end != lent:
        log.info("The source has %s features, not %s, so it gives only the first alignments.", lent, front_end)

    def methods(training: Corpus, workspace: Workspace) -> dict[str, Callable[[], Trained]]:
        speech = extract(training, front_end, workspace)
        heard = speech if front_end == lent else extract(training, lent, workspace)
        transfer = Transfer(Stages.plan(speech, lexicon, seed), source, heard)
        return {name: partial(method, transfer) for name, method in chosen.items()}

    with open_workspace(workers) as workspace:
        return job.run(methods, workspace)


def build_source(
    languages: Iterable[tuple[Corpus, Lexicon]],
    out: str | Path,
    *,
    features: str | None = None,
    pitch: bool = False,
    band: str = "auto",
    seed: int = 0,
    workers: int | Executor | None = None,
) -> Source:
    """Pool corpora, each with its lexicon, into a source in the folder `out`."""
    SOURCE_FOLDER.check_writable(Path(out))
    checked = [(checks.for_training(corpus, lexicon), lexicon) for corpus, lexicon in languages]
    if not checked:
        raise InputError(out, "a source needs at least one corpus", "Give one")
    checks.check_phones({phone for _, lexicon in checked for phone in lexicon.phones})
    front_end = _front_end([corpus for corpus, _ in checked], features, pitch, band)
    with open_workspace(workers) as workspace:
        pooled = [Language(corpus.language, items_of(corpus, front_end), lexicon) for corpus, lexicon in checked]
        return pool_languages(pooled, front_end, Path(out), workspace, seed)


def _front_end(corpora: Sequence[Corpus], features: str | None, pitch: bool, band: str) -> FrontEnd:
    if band not in ("auto", "wide", "telephone"):
        raise InputError("--band", f"there is no band called {band!r}", "Use auto, wide or telephone")
    utterances = (each for corpus in corpora for each in corpus)
    telephone = band == "telephone" or (band == "auto" and is_narrowband(utterances))
    return choose_front_end(features or DEFAULT_FEATURES, telephone=telephone, pitch=pitch)
