"""`train` and `port`: from a corpus to a recogniser."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from pathlib import Path

from xlkaldi.acoustic.stages import Stages
from xlkaldi.acoustic.training import Trained
from xlkaldi.corpus import Corpus
from xlkaldi.decoding.decoder import default_search
from xlkaldi.decoding.graph import Graph
from xlkaldi.decoding.recognizer import Recognizer
from xlkaldi.decoding.summary import Summary
from xlkaldi.features.extraction import extract
from xlkaldi.features.request import FeatureRequest
from xlkaldi.lang.inventory import Inventory
from xlkaldi.lexicon import Lexicon
from xlkaldi.lm import LanguageModel
from xlkaldi.porting import checks
from xlkaldi.porting.lending import front_end_and_source
from xlkaldi.porting.selection import Job
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.progress import log
from xlkaldi.runtime.workspace import Workspace, open_workspace
from xlkaldi.transfer.maps.request import MapRequest
from xlkaldi.transfer.methods import Transfer, choose_methods
from xlkaldi.transfer.phone_map import PhoneMap
from xlkaldi.transfer.source import Source


def train(
    corpus: Corpus,
    lexicon: Lexicon,
    *,
    dev: Corpus | None = None,
    lm: LanguageModel | None = None,
    features: str | Path | None = None,
    layer: int | None = None,
    pitch: bool = False,
    band: str = "auto",
    seed: int = 0,
    workers: int | Executor | None = None,
) -> Recognizer:
    """A recogniser from `corpus` alone.

    Without `dev`, some of `corpus` is held out for tuning and then trained on too. Without `lm`, the transcripts
    give one. `features` is mfcc, plp, or an encoder's folder or Hugging Face name.
    """
    job = Job.check(corpus, lexicon, dev, lm, seed)
    front_end = FeatureRequest(features, layer, pitch, band).resolve(job.corpus)

    def methods(training: Corpus, workspace: Workspace) -> dict[str, Callable[[], Trained]]:
        return {"target-only": Stages.plan(extract(training, front_end, workspace), lexicon, seed).from_scratch}

    with open_workspace(workers) as workspace:
        return job.run(methods, workspace)


def port(
    corpus: Corpus | None,
    lexicon: Lexicon,
    *,
    source: Source | None = None,
    languages: Sequence[str] | None = None,
    method: str = "auto",
    phone_map: str | Path | PhoneMap | None = None,
    dev: Corpus | None = None,
    lm: LanguageModel | None = None,
    features: str | Path | None = None,
    layer: int | None = None,
    pitch: bool = False,
    band: str = "auto",
    seed: int = 0,
    workers: int | Executor | None = None,
) -> Recognizer:
    """As `train`, but borrowing from `source`, or the built-in one, by `method` or whichever does best on dev.

    `phone_map` is a map, a table's path or a map method's name.
    With no `corpus` the source's model is used as it is, and `lm` is needed.
    """
    request, mapping = FeatureRequest(features, layer, pitch, band), MapRequest.parse(phone_map)
    choose_methods(method, same_features=True)
    if corpus is None:
        if dev is not None or method != "auto":
            raise InputError("--dev" if dev else "--method", "this needs training speech", "Give a corpus too")
        return _port_without_speech(lexicon, lm, source, languages, request, mapping)
    job = Job.check(corpus, lexicon, dev, lm, seed)
    front_end, lender = front_end_and_source(request, job.corpus, source, languages)
    mapping = mapping.checked(Inventory.for_phones(lexicon.phones).spoken_phones, lender)
    lent = lender.model.space.front_end
    chosen = choose_methods(method, same_features=front_end == lent)
    if front_end != lent:
        owner = "The source" if source else "The built-in source"
        log.info(
            "%s has no model of %s features, so it gives only the first alignments, on %s.", owner, front_end, lent
        )

    def methods(training: Corpus, workspace: Workspace) -> dict[str, Callable[[], Trained]]:
        speech = extract(training, front_end, workspace)
        transfer = Transfer(Stages.plan(speech, lexicon, seed), lender, speech.through(lent), mapping)
        return {name: partial(method, transfer) for name, method in chosen.items()}

    with open_workspace(workers) as workspace:
        return job.run(methods, workspace)


def _port_without_speech(
    lexicon: Lexicon,
    lm: LanguageModel | None,
    source: Source | None,
    languages: Sequence[str] | None,
    request: FeatureRequest,
    mapping: MapRequest,
) -> Recognizer:
    if lm is None:
        raise InputError("--lm", "with no speech there are no transcripts to model", "Give a corpus, or an ARPA file")
    checks.check_phones(lexicon.phones)
    lm = checks.spelt_as(lm, lexicon)
    front_end, source = front_end_and_source(request, (), source, languages)
    if front_end != source.model.space.front_end:
        problem = f"the source has no model of {front_end} features, and there is no speech to train one"
        raise InputError("--features", problem, "Leave it out, or give a source built on these features")
    inventory = Inventory.for_phones(lexicon.phones, front_end.frame_rate)
    mapping = mapping.checked(inventory.spoken_phones, source, has_speech=False)
    model = source.model_of(inventory, mapping.without_speech(inventory.spoken_phones, source))
    # With no training speech, adapting to each speaker is the only way towards the language.
    model = replace(model, unadapted=model.first_pass().mixtures)
    summary = Summary("phone-map", str(front_end), training_minutes=0)
    return Recognizer(model, lexicon, Graph.compile(model, lexicon, lm), default_search(model), summary)
