"""`train` and `port`: from a corpus to a recogniser."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from xlkaldi.acoustic.stages import Stages
from xlkaldi.corpus import Corpus
from xlkaldi.decoding.recognizer import Recognizer
from xlkaldi.features.request import FeatureRequest
from xlkaldi.lang.inventory import Inventory
from xlkaldi.lexicon import Lexicon
from xlkaldi.lm import LanguageModel
from xlkaldi.porting.job import Job
from xlkaldi.porting.lending import front_end_and_source
from xlkaldi.porting.preferences import contenders
from xlkaldi.porting.selection import Contest, Trainer
from xlkaldi.porting.text_model import Text
from xlkaldi.porting.text_only import port_without_speech
from xlkaldi.porting.vocabulary import Vocabulary
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.progress import log
from xlkaldi.runtime.workspace import Workers, open_workspace
from xlkaldi.spelling.guesser import Spelling
from xlkaldi.transfer.maps.request import MapRequest
from xlkaldi.transfer.methods import METHODS, Lent
from xlkaldi.transfer.phone_map import PhoneMap
from xlkaldi.transfer.shared_work import Transfer
from xlkaldi.transfer.source import Source
from xlkaldi.transfer.triphones import spellings_of


def train(
    corpus: Corpus,
    lexicon: Lexicon | None = None,
    *,
    dev: Corpus | None = None,
    lm: LanguageModel | None = None,
    texts: Sequence[Text] = (),
    words: Iterable[str] = (),
    spelling: Spelling = None,
    features: str | Path | None = None,
    layer: int | None = None,
    pitch: bool = False,
    band: str = "auto",
    network: bool | None = None,
    pieces: bool = True,
    seed: int = 0,
    workers: Workers = None,
) -> Recognizer:
    """A recogniser from `corpus` alone.

    Without `dev`, some of `corpus` is held out for tuning and then trained on too. Without `lm`, the transcripts
    give one, mixed with a model of each of `texts`, which are files or sentences.
    Words that `lexicon` lacks, `words` among them, are said by `spelling` (a table of rules, or "espeak:VOICE"),
    or else by G2P learned from `lexicon`, or else by their letters.
    `features` is mfcc, plp, or an encoder's folder or Hugging Face name. `network` adds a small
    network to the Gaussians; by default, where that is known to help.
    """
    job = Job.check(corpus, lexicon, dev, lm, seed, texts, words, spelling)
    front_end = FeatureRequest(features, layer, pitch, band).resolve(job.corpus)

    with open_workspace(workers) as workspace:
        return Contest(job, front_end, workspace, seed, network, pieces).run({"target-only": Stages.from_scratch})


def port(
    corpus: Corpus | None,
    lexicon: Lexicon | None = None,
    *,
    source: Source | None = None,
    languages: Sequence[str] | None = None,
    language: str | None = None,
    method: str = "auto",
    phone_map: str | Path | PhoneMap | None = None,
    dev: Corpus | None = None,
    lm: LanguageModel | None = None,
    texts: Sequence[Text] = (),
    words: Iterable[str] = (),
    spelling: Spelling = None,
    features: str | Path | None = None,
    layer: int | None = None,
    pitch: bool = False,
    band: str = "auto",
    network: bool | None = None,
    pieces: bool = True,
    seed: int = 0,
    workers: Workers = None,
) -> Recognizer:
    """As `train`, but borrowing from `source`, or the built-in one, by `method`.

    `phone_map` is a map, a table's path or a map method's name.
    With no `corpus` nothing is trained on speech, and `lm` or `texts` is needed; `language` then spells their numbers.
    """
    options = locals().copy()  # so that the two functions can't drift apart
    [(_, recognizer)] = port_each(methods=[options.pop("method")], **options)
    return recognizer


def port_each(
    corpus: Corpus | None,
    lexicon: Lexicon | None,
    methods: Sequence[str],
    *,
    source: Source | None = None,
    languages: Sequence[str] | None = None,
    language: str | None = None,
    phone_map: str | Path | PhoneMap | None = None,
    dev: Corpus | None = None,
    lm: LanguageModel | None = None,
    texts: Sequence[Text] = (),
    words: Iterable[str] = (),
    spelling: Spelling = None,
    features: str | Path | None = None,
    layer: int | None = None,
    pitch: bool = False,
    band: str = "auto",
    network: bool | None = None,
    pieces: bool = True,
    seed: int = 0,
    workers: Workers = None,
) -> Iterator[tuple[str, Recognizer]]:
    """As `port`, for each of `methods` in turn. They share the features, the phone map and the first alignments."""
    request, mapping = FeatureRequest(features, layer, pitch, band), MapRequest.parse(phone_map)
    if corpus is None:
        if dev is not None or network:
            raise InputError("--network" if network else "--dev", "this needs training speech", "Give a corpus too")
        vocabulary = Vocabulary.gather(lexicon, (), lm, texts, words, spelling, language)
        yield from port_without_speech(vocabulary, methods, source, languages, request, mapping, seed, workers)
        return
    job = Job.check(corpus, lexicon, dev, lm, seed, texts, words, spelling)
    front_end, lender = front_end_and_source(request, job.corpus, source, languages)
    mapping = mapping.checked(Inventory.for_phones(job.lexicon.phones).spoken_phones, lender)
    heard = lender.model.space.front_end
    lent = Lent.by(lender, front_end == heard)
    entrants = [contenders(name, lent, front_end, job.corpus.seconds) for name in methods]
    if front_end != heard:
        owner = "The source" if source else "The built-in source"
        log.info(
            "%s has no model of %s features, so it gives only the first alignments, on %s.", owner, front_end, heard
        )

    @cache
    def transfer(stages: Stages) -> Transfer:
        spellings = spellings_of(stages.lang.inventory, job.lexicon)
        return Transfer(stages, lender, stages.speech.through(heard), mapping, spellings)

    def trainer(name: str) -> Trainer:
        return lambda stages: METHODS[name].run(transfer(stages))

    with open_workspace(workers) as workspace:
        contest = Contest(job, front_end, workspace, seed, network, pieces, transfer)
        for name, names in zip(methods, entrants, strict=True):
            yield name, contest.run({each: trainer(each) for each in names}, revise=name == "auto")
