"""`build_source`: from corpora of other languages to a source."""

from collections.abc import Iterable
from pathlib import Path

from xlkaldi.corpus import Corpus
from xlkaldi.features.extraction import items_of
from xlkaldi.features.request import FeatureRequest
from xlkaldi.lexicon import Lexicon
from xlkaldi.porting import checks
from xlkaldi.runtime.errors import InputError, parameter
from xlkaldi.runtime.workspace import Workers, open_workspace
from xlkaldi.transfer.pooling import Pooling
from xlkaldi.transfer.source import SOURCE_FOLDER, Source
from xlkaldi.transfer.source_builder import Language, pool_languages

MOST_TAGGED_PHONES = 8000  # with four word positions each, their ids fit in 16 bits
MOST_CACHED_SECONDS = 8 * 3600  # more would double the build's use of disk, and push all else out of the cache


def build_source(
    languages: Iterable[tuple[Corpus, Lexicon]],
    out: str | Path,
    *,
    pooling: str = "mix",
    cluster_by: str | None = None,
    clusters: int | None = None,
    keep_frames: bool = True,
    features: str | Path | None = None,
    layer: int | None = None,
    pitch: bool = False,
    band: str = "auto",
    seed: int = 0,
    workers: Workers = None,
) -> Source:
    """Pool corpora, each with its lexicon, into a source in the folder `out`.

    `pooling` is mix, tag or separate. With `cluster_by`, agglomerative or tree, the phones of all languages form
    `clusters` groups, each of which shares tree roots. A build that was stopped goes on when it is run again.
    """
    sharing = Pooling(pooling, cluster_by, clusters)
    SOURCE_FOLDER.check_writable(Path(out))
    checked = [(checks.for_training(corpus, lexicon), lexicon) for corpus, lexicon in languages]
    if not checked:
        raise InputError(out, "a source needs at least one corpus", "Give one")
    checks.check_phones({phone for _, lexicon in checked for phone in lexicon.phones})
    if sharing.tags_phones:
        _check_tagged_phones(checked, parameter("cluster_by") if cluster_by else parameter("pooling"))
    front_end = FeatureRequest(features, layer, pitch, band).resolve([each for corpus, _ in checked for each in corpus])
    cached = sum(corpus.seconds for corpus, _ in checked) <= MOST_CACHED_SECONDS
    pooled = [Language(corpus.language, items_of(corpus, cached), lexicon) for corpus, lexicon in checked]
    with open_workspace(workers) as workspace:
        return pool_languages(pooled, front_end, Path(out), workspace, seed, keep_frames=keep_frames, pooling=sharing)


def _check_tagged_phones(languages: Iterable[tuple[Corpus, Lexicon]], option: str) -> None:
    count = len({(corpus.language, phone) for corpus, lexicon in languages for phone in lexicon.phones})
    if count > MOST_TAGGED_PHONES:
        problem = f"the languages have {count} phones between them, and the limit is {MOST_TAGGED_PHONES}"
        raise InputError(option, problem, "Leave this option out, or give fewer languages")
