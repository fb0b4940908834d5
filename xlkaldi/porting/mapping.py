"""`map_phones`: the phone map on its own, to look at and correct."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from xlkaldi.acoustic.gmm.stages import Stages
from xlkaldi.acoustic.hmm.inventory import Inventory
from xlkaldi.corpus import Corpus
from xlkaldi.corpus.corpus import transcribed
from xlkaldi.features.extraction import extract
from xlkaldi.features.request import FeatureRequest
from xlkaldi.lexicon import Lexicon
from xlkaldi.porting import checks
from xlkaldi.porting.vocabulary import Vocabulary
from xlkaldi.runtime.workspace import Workers, open_workspace
from xlkaldi.spelling.guesser import Spelling
from xlkaldi.transfer.maps.evidence import Evidence
from xlkaldi.transfer.maps.methods import MapRequest
from xlkaldi.transfer.phone_map import PhoneMap
from xlkaldi.transfer.source import Source, front_end_and_source


def map_phones(
    corpus: Corpus | None,
    lexicon: Lexicon | None = None,
    *,
    spelling: Spelling = None,
    words: Iterable[str] = (),
    method: str | None = None,
    source: Source | None = None,
    languages: Sequence[str] | None = None,
    mean_weight: float = 0.5,
    adapt: bool = True,
    features: str | Path | None = None,
    band: str = "auto",
    seed: int = 0,
    workers: Workers = None,
) -> PhoneMap:
    """The source phones that stand in for those of `lexicon`: by default "combined", or "knowledge" with no corpus.

    `mean_weight` is the mean term's share of the Bhattacharyya distance. `adapt` first moves each speaker's
    cepstra towards the source. `features` and `band` choose among the built-in sources.
    """
    request = MapRequest.parse(method, mean_weight)
    vocabulary = Vocabulary.gather(lexicon, [corpus], words=words, spelling=spelling)
    corpus = None if corpus is None else checks.long_enough(transcribed(corpus, vocabulary.spellings))
    lexicon = vocabulary.pronounced(corpus, seed).lexicon
    _, source = front_end_and_source(FeatureRequest(features, band=band), corpus or (), source, languages)
    phones = Inventory.for_phones(lexicon.phones).spoken_phones
    request = request.checked(phones, source, has_speech=corpus is not None)
    if corpus is None:
        return request.without_speech(phones, source)
    if request.method == "knowledge":
        spoken = (word for sentence in corpus.sentences for word in sentence if word in lexicon)
        said = Counter(phone.symbol for word in spoken for phone in lexicon[word][0].phones)
        return replace(request.without_speech(phones, source), counts={phone: said[phone] for phone in phones})
    with open_workspace(workers) as workspace:
        speech = extract(corpus, source.model.space.front_end, workspace)
        return request.from_speech(Evidence(Stages.plan(speech, lexicon, seed), source, speech, adapt))
