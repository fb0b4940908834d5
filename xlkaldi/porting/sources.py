"""`build_source`: from corpora of other languages to a source."""

from collections.abc import Iterable
from concurrent.futures import Executor
from pathlib import Path

from xlkaldi.corpus import Corpus
from xlkaldi.features.extraction import items_of
from xlkaldi.features.request import FeatureRequest
from xlkaldi.lexicon import Lexicon
from xlkaldi.porting import checks
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.workspace import open_workspace
from xlkaldi.transfer.source import SOURCE_FOLDER, Source
from xlkaldi.transfer.source_builder import Language, pool_languages


def build_source(
    languages: Iterable[tuple[Corpus, Lexicon]],
    out: str | Path,
    *,
    keep_frames: bool = True,
    features: str | Path | None = None,
    layer: int | None = None,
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
    front_end = FeatureRequest(features, layer, pitch, band).resolve([each for corpus, _ in checked for each in corpus])
    pooled = [Language(corpus.language, items_of(corpus), lexicon) for corpus, lexicon in checked]
    with open_workspace(workers) as workspace:
        return pool_languages(pooled, front_end, Path(out), workspace, seed, keep_frames=keep_frames)
