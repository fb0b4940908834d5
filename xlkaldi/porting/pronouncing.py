"""Revising a lexicon by what the speech says of its syllables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from xlkaldi.acoustic.gmm.stages import Stages
from xlkaldi.acoustic.gmm.training import Trained
from xlkaldi.acoustic.hmm.inventory import Inventory
from xlkaldi.adapt.methods import ADAPTATIONS
from xlkaldi.corpus import Corpus
from xlkaldi.corpus.corpus import transcribed
from xlkaldi.features.extraction import extract
from xlkaldi.features.request import FeatureRequest
from xlkaldi.features.speech import Speech
from xlkaldi.lexicon import Lexicon
from xlkaldi.phonology.syllables import Clusters, nuclei
from xlkaldi.porting import checks
from xlkaldi.porting.data import split_for_dev
from xlkaldi.runtime.errors import InputError, parameter
from xlkaldi.runtime.progress import log, some_of
from xlkaldi.runtime.workspace import Workers, open_workspace
from xlkaldi.transfer.maps.evidence import Evidence
from xlkaldi.transfer.maps.methods import MapRequest
from xlkaldi.transfer.methods import bootstrap
from xlkaldi.transfer.phone_map import PhoneMap
from xlkaldi.transfer.shared_work import Transfer
from xlkaldi.transfer.source import Source, front_end_and_source
from xlkaldi.transfer.syllables.revision import (
    OWN_PHONES,
    SOURCE_PHONES,
    Revision,
    in_own_phones,
    in_source_phones,
    with_stand_ins,
)
from xlkaldi.transfer.syllables.syllabary import Syllabary, toneless

QUICK = replace(OWN_PHONES, loop_best=0, sample=8)  # only the forms that are one edit away


@dataclass(frozen=True)
class PronRequest:
    """The user's choices; see `search_pronunciations`."""

    source_phones: bool = False
    adaptation: str | None = None
    min_count: int | None = None
    onsets: Clusters | None = None
    codas: Clusters | None = None

    def checked_syllabary(self, lexicon: Lexicon) -> Syllabary:
        """Raises now whatever would stop the search later."""
        if self.adaptation is not None and self.adaptation not in ADAPTATIONS:
            problem = f"there is no adaptation called {self.adaptation!r}"
            raise InputError(parameter("adaptation", "--adapt"), problem, f"Use one of {', '.join(ADAPTATIONS)}")
        if self.adaptation and not self.source_phones:
            raise InputError(
                parameter("adaptation", "--adapt"),
                "this adapts the source's model",
                f"Add {parameter('source_phones')}, or leave it out",
            )
        if self.min_count is not None and self.min_count < 1:
            raise InputError(parameter("min_count"), f"{self.min_count} is too few", "Give 1 or more")
        checks.check_phones(lexicon.phones)
        symbols = toneless(lexicon.phones)
        if not nuclei(symbols):
            fix = f"Write the phones in IPA, or give {parameter('alphabet')} if they are ARPAbet or X-SAMPA"
            raise InputError("the lexicon", "no phone is a vowel in IPA, so there are no syllables", fix)
        syllabary = Syllabary.of(lexicon, self.onsets, self.codas)
        for name, clusters in (
            (parameter("onsets"), syllabary.syllabifier.onsets),
            (parameter("codas"), syllabary.syllabifier.codas),
        ):
            if strangers := sorted({symbol for cluster in clusters for symbol in cluster}.difference(symbols)):
                fix = "Put spaces between the phones of a cluster, and commas between clusters"
                raise InputError(name, f"the lexicon lacks these phones: {some_of(strangers)}", fix)
        return syllabary

    def run(
        self,
        syllabary: Syllabary,
        stages: Stages,
        source: Source,
        in_source_features: Speech,
        mapping: MapRequest,
        dev: Speech,
    ) -> Revision:
        """`dev` holds frames of the source's front end for `source_phones`, and else of the target's."""
        search = SOURCE_PHONES if self.source_phones else OWN_PHONES
        search = replace(search, least_instances=self.min_count or search.least_instances)
        if self.source_phones:
            adaptation = ADAPTATIONS[self.adaptation] if self.adaptation else None
            mapped = with_stand_ins(syllabary, mapping.from_speech(Evidence(stages, source, in_source_features)))
            revision = in_source_phones(in_source_features, mapped, source, dev, adaptation, search)
        else:
            transfer = Transfer.align(stages, source, in_source_features, mapping)
            revision = in_own_phones(bootstrap(transfer), syllabary, dev, search)
        if not revision.searched:
            log.warning(
                f"No syllable is heard often enough to judge. Give more speech, or more of it as {parameter('dev')}."
            )
        return revision


def search_pronunciations(
    corpus: Corpus,
    lexicon: Lexicon,
    *,
    dev: Corpus | None = None,
    source_phones: bool = False,
    source: Source | None = None,
    languages: Sequence[str] | None = None,
    phone_map: str | Path | PhoneMap | None = None,
    adaptation: str | None = None,
    min_count: int | None = None,
    onsets: Clusters | None = None,
    codas: Clusters | None = None,
    features: str | Path | None = None,
    band: str = "auto",
    seed: int = 0,
    workers: Workers = None,
) -> Revision:
    """`lexicon` with each common syllable in its most likely form, where `dev` bears that out.

    With `source_phones` it is in the phones of `source`, whose model judges after `adaptation`, if one is named.
    Without `dev`, some of `corpus` is held out. `onsets` and `codas` are the legal ones, such as `["p", "p l"]`.
    """
    request = PronRequest(source_phones, adaptation, min_count, onsets, codas)
    syllabary, corpus = request.checked_syllabary(lexicon), checks.for_training(corpus, lexicon)
    if dev is not None:
        dev = transcribed(dev, lexicon)
        checks.check_coverage(dev, lexicon)
    split = split_for_dev(corpus, dev, seed)
    corpus, dev = split.training, split.dev
    front_end, source = front_end_and_source(FeatureRequest(features, band=band), corpus, source, languages)
    mapping = MapRequest.parse(phone_map).checked(Inventory.for_phones(lexicon.phones).spoken_phones, source)
    source_front_end = source.model.space.front_end
    with open_workspace(workers) as workspace:
        speech = extract(corpus, source_front_end if source_phones else front_end, workspace)
        stages, dev_speech = (
            Stages.plan(speech, lexicon, seed),
            extract(dev, speech.front_end, workspace, speech.cmvn_prior),
        )
        return request.run(syllabary, stages, source, speech.through(source_front_end), mapping, dev_speech)


def revised_lexicon(trained: Trained, lexicon: Lexicon, dev: Speech) -> Revision | None:
    """A quick search for mistakes in the lexicon that `trained` learned from. None if no word changes.

    `dev` holds front-end frames.
    """
    if not nuclei(toneless(lexicon.phones)):
        return None
    revision = in_own_phones(trained, Syllabary.of(lexicon), dev, QUICK)
    return revision if revision.changed_words else None
