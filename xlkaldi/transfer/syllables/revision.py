"""The two uses of the search: a lexicon in a source's phones, and the mistakes in one's own."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import cache

from xlkaldi.acoustic.gmm.training import Trained
from xlkaldi.acoustic.gmm.transforms import align_adapting
from xlkaldi.acoustic.hmm.inventory import Inventory
from xlkaldi.acoustic.hmm.lang import Lang
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.adapt.methods import Adaptation
from xlkaldi.features.speech import Speech
from xlkaldi.lexicon import Lexicon
from xlkaldi.phonology import Phone
from xlkaldi.transfer.phone_map import PhoneMap
from xlkaldi.transfer.source import Source
from xlkaldi.transfer.syllables.instances import SpokenSyllables
from xlkaldi.transfer.syllables.judges import Judge, LeavingOut, Triphones
from xlkaldi.transfer.syllables.rewriting import Rule, rewritten, rules_of
from xlkaldi.transfer.syllables.search import LEAST_DEV_INSTANCES, Search, Searcher, voicing_partners
from xlkaldi.transfer.syllables.syllabary import Form, Syllabary, toneless

OWN_PHONES = Search(least_instances=10)
SOURCE_PHONES = Search(keep_plosives=True, least_gain=0)


@dataclass(frozen=True, eq=False)
class Revision:
    """`before` is the lexicon that `rules` change: the user's own, or that with its phones mapped to a source's."""

    lexicon: Lexicon
    before: Lexicon
    rules: tuple[Rule, ...]
    searched: tuple[Form, ...] = field(repr=False)  # the syllables that were heard often enough

    @property
    def changed_words(self) -> list[str]:
        """The words whose pronunciations differ from those in `before`."""
        return [word for word in self.lexicon if self.lexicon[word] != self.before[word]]

    def __str__(self) -> str:
        changed = {change.syllable for rule in self.rules for change in rule.changes}
        summary = (
            f"Changed {len(changed)} of the {len(self.searched)} syllables that were heard often enough, "
            f"and {len(self.changed_words)} of {len(self.lexicon)} words."
        )
        return "\n".join([*map(str, self.rules), summary])


def in_own_phones(trained: Trained, syllabary: Syllabary, dev: Speech, search: Search = OWN_PHONES) -> Revision:
    """`trained` learned from the lexicon, mistakes and all, so it only places the phones and gives the feature space.

    `dev` holds front-end frames.
    """
    spoken = SpokenSyllables.find(trained, syllabary)
    testable = [each for each, count in _counts(syllabary, dev).items() if count >= LEAST_DEV_INSTANCES]
    judges = cache(lambda: LeavingOut(spoken))
    return _revision(
        syllabary, spoken, sorted(testable), cache(lambda each: judges()(each)), trained.model, dev, search
    )


def in_source_phones(
    speech: Speech,
    syllabary: Syllabary,
    source: Source,
    dev: Speech,
    adaptation: Adaptation | None,
    search: Search = SOURCE_PHONES,
) -> Revision:
    """`syllabary` has stand-ins from `source`, and both speeches hold frames of its front end."""
    phones = syllabary.mapped.phones
    partners = voicing_partners(toneless(phones), source.spoken_seconds)
    model = source_model_of([*phones, *map(Phone, partners)], source)
    trained, lang = _aligned(model, syllabary.mapped, speech)
    trained = adaptation(trained, lang) if adaptation else trained
    spoken, judge = SpokenSyllables.find(trained, syllabary), Triphones(trained.model)
    return _revision(syllabary, spoken, spoken.spans, lambda _: judge, trained.model, dev, search)


def with_stand_ins(syllabary: Syllabary, phone_map: PhoneMap) -> Syllabary:
    """A lexicon can't name single states, so a phone that is mapped state by state takes its commonest lender."""
    stand_ins = {}
    for ours, parts in phone_map.stand_ins.items():
        phones = tuple(part.phone for part in parts)
        whole = all(part.state is None for part in parts)
        stand_ins[ours] = phones if whole else (Counter(phones).most_common(1)[0][0],)
    return replace(syllabary, stand_ins=stand_ins)


def source_model_of(phones: Collection[Phone], source: Source) -> AcousticModel:
    """The source's model, for some of its own phones."""
    inventory = Inventory.for_phones(phones, source.model.space.front_end.frame_rate)
    return source.model_of(inventory, PhoneMap.of_phones({phone: phone for phone in inventory.spoken_phones}))


def _revision(
    syllabary: Syllabary,
    spoken: SpokenSyllables,
    syllables: Collection[Form],
    judge_of: Callable[[Form], Judge],
    aligner: AcousticModel,
    dev: Speech,
    search: Search,
) -> Revision:
    searcher = Searcher(search, syllabary.forms, judge_of, dev.workspace)
    rankings, before, changes = searcher.rank(spoken, syllables), syllabary.mapped, []
    if searcher.doubted(rankings):
        changes = searcher.confirm(rankings, SpokenSyllables.find(_aligned(aligner, before, dev)[0], syllabary))
    lexicon = rewritten(syllabary, changes, rankings) if changes or syllabary.stand_ins else before
    return Revision(lexicon, before, tuple(rules_of(changes, syllabary.forms)), tuple(rankings))


def _aligned(model: AcousticModel, lexicon: Lexicon, speech: Speech) -> tuple[Trained, Lang]:
    lang = Lang.build(model.inventory, lexicon.restricted_to(speech.vocabulary))
    return Trained(model, *align_adapting(model, lang, speech.in_space(model.space))), lang


def _counts(syllabary: Syllabary, speech: Speech) -> Counter[Form]:
    return syllabary.counts(words for shard in speech.shards for words in shard.transcripts)
