"""How a method is chosen: which front end and source there are, which methods to try, and which wins on dev."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace

from xlkaldi.acoustic.gmm.stages import Stages
from xlkaldi.acoustic.gmm.training import Trained
from xlkaldi.acoustic.hmm.inventory import Inventory
from xlkaldi.acoustic.nnet.training import network_helps
from xlkaldi.corpus import Corpus
from xlkaldi.decoding.decoder import Decoder, default_search
from xlkaldi.decoding.graph import Graph
from xlkaldi.features.extraction import extract
from xlkaldi.features.front_end import FrontEnd
from xlkaldi.features.speech import Speech
from xlkaldi.lexicon import Lexicon
from xlkaldi.porting.data import TrainingData
from xlkaldi.porting.pronouncing import revised_lexicon
from xlkaldi.porting.settings import PortSettings
from xlkaldi.porting.tuning import Tuning, tune
from xlkaldi.runtime.errors import InputError, parameter
from xlkaldi.runtime.progress import log
from xlkaldi.runtime.workspace import Workspace
from xlkaldi.scoring import paired_interval, score
from xlkaldi.scoring.scores import Transcripts
from xlkaldi.transfer.borrowed_speech import spellings_of
from xlkaldi.transfer.maps.methods import MapRequest
from xlkaldi.transfer.methods import METHODS, SourceParts, method_called
from xlkaldi.transfer.shared_work import Transfer
from xlkaldi.transfer.source import Source, front_end_and_source

AUTO, TARGET_ONLY, REVISED = "auto", "target-only", "revised-lexicon"
LEAST_VOICED = 0.02  # of the training audio


@dataclass(frozen=True, eq=False)
class Plan:
    """What will be trained. It is settled before any long work."""

    front_end: FrontEnd
    source: Source | None  # none for a model of the target's speech alone
    map_request: MapRequest
    methods: Sequence[str]  # the first is preferred
    revise_lexicon: bool  # whether the winner also meets itself on a lexicon that the speech has corrected
    network: bool
    seed: int


@dataclass(frozen=True, eq=False)
class Start:
    """What every method starts from: the speech, and with a source, its phone map and first alignments."""

    stages: Stages
    transfer: Transfer | None

    def train(self, method: str) -> Trained:
        return METHODS[method].run(self.transfer) if self.transfer else self.stages.from_scratch()


@dataclass(frozen=True, eq=False)
class Choice:
    """The winning method and its model of `data.training`. If the lexicon was revised, `data` has the new one."""

    method: str
    data: TrainingData
    start: Start
    trained: Trained
    graph: Graph  # of `data.dev_lm`
    dev: Speech
    tuning: Tuning | None = None  # of this model and graph, if the comparison needed it
    compared: Mapping[str, float] | None = None  # the WER of each method
    revisions: Sequence[str] = ()


def plan_training(data: TrainingData, method: str, settings: PortSettings) -> Plan:
    map_request, minutes = MapRequest.parse(settings.phone_map), data.corpus.seconds / 60
    if method == TARGET_ONLY:
        if settings.source or settings.languages or settings.phone_map:
            raise InputError(f"{parameter('method')} {method}", "this borrows from no source", "Choose another method")
        front_end, source, methods = settings.feature_request.resolve(data.corpus), None, [method]
    else:
        front_end, source = _front_end_and_source(data.corpus, settings)
        map_request = map_request.checked(Inventory.for_phones(data.lexicon.phones).spoken_phones, source)
        methods = methods_to_try(method, front_end, source, minutes)
        if front_end != (other := source.model.space.front_end):
            notice = "%s has no model of %s features, so it gives only the first alignments, on %s."
            log.info(notice, "The source" if settings.source else "The built-in source", front_end, other)
    network = network_helps(front_end, minutes) if settings.network is None else settings.network
    return Plan(front_end, source, map_request, methods, method == AUTO, network, settings.seed)


def methods_to_try(method: str, front_end: FrontEnd, source: Source, minutes: float) -> list[str]:
    """`method` alone or, for "auto", the front end's preferred method and then its rivals. Raises if it can't run."""
    parts = SourceParts.of(source, same_features=front_end == source.model.space.front_end)
    if method == AUTO:
        return [name for name in front_end.profile.methods(minutes) if METHODS[name].needs <= parts]
    method_called(method, parts)
    return [method]


def check_methods(methods: Iterable[str], corpus: Corpus, settings: PortSettings) -> None:
    front_end, source = _front_end_and_source(corpus.readable(), settings)
    for method in methods:
        if method != TARGET_ONLY:
            methods_to_try(method, front_end, source, minutes=0)


def _front_end_and_source(corpus: Corpus, settings: PortSettings) -> tuple[FrontEnd, Source]:
    return front_end_and_source(settings.feature_request, corpus, settings.source, settings.languages)


def first_alignments(corpus: Corpus, lexicon: Lexicon, plan: Plan, workspace: Workspace) -> Start:
    """With no source there are none yet, since the flat start makes them."""
    speech = extract(corpus, plan.front_end, workspace)
    if speech.active_seconds < LEAST_VOICED * corpus.seconds:
        raise InputError(
            corpus.origin,
            "almost none of this audio has a voice in it",
            f"Check the times and the {parameter('channel')}",
        )
    stages = Stages.plan(speech, lexicon, plan.seed)
    if plan.source is None:
        return Start(stages, None)
    in_source_features = speech.through(plan.source.model.space.front_end)
    spellings = spellings_of(stages.lang.inventory, lexicon)
    return Start(stages, Transfer.align(stages, plan.source, in_source_features, plan.map_request, spellings))


def choose_method(start: Start, data: TrainingData, plan: Plan) -> Choice:
    """Train each method. The preferred one is tuned on dev, and its rivals are judged with its weights."""
    workspace, cmvn_prior = start.stages.speech.workspace, start.stages.speech.cmvn_prior
    models = {method: _train(method, start, data) for method in plan.methods}
    dev = extract(data.dev, plan.front_end, workspace, cmvn_prior)
    preferred, *rivals = (
        Choice(method, data, start, trained, graph.result(), dev) for method, (trained, graph) in models.items()
    )
    if not rivals and not plan.revise_lexicon:
        return preferred

    model = preferred.trained.model
    tuning = tune(Decoder(model, preferred.graph, default_search(model)), dev)
    choices = {each.method: each for each in (replace(preferred, tuning=tuning), *rivals)}
    hypotheses = {preferred.method: tuning.hypotheses} | {each.method: _decode_dev(each, tuning) for each in rivals}
    best = choices[winner(dev.transcripts, hypotheses)]

    if plan.revise_lexicon and (revision := revised_lexicon(best.trained, data.lexicon, dev)):
        data = replace(data, lexicon=revision.lexicon)
        start = first_alignments(data.training, data.lexicon, plan, workspace)
        trained, graph = _train(best.method, start, data, REVISED)
        revised = Choice(
            best.method, data, start, trained, graph.result(), dev, revisions=list(map(str, revision.rules))
        )
        hypotheses[REVISED] = _decode_dev(revised, tuning)
        if winner(dev.transcripts, {name: hypotheses[name] for name in (best.method, REVISED)}) == REVISED:
            best = revised
    compared = {name: score(dev.transcripts, words).wer for name, words in hypotheses.items()}
    return replace(best, compared=compared) if len(compared) > 1 else best


def winner(references: Transcripts, hypotheses: Mapping[str, Transcripts]) -> str:
    """The first name, unless others have significantly fewer errors; then the one whose win is surest."""
    preferred, *rivals = hypotheses
    margins = {name: paired_interval(references, hypotheses[name], hypotheses[preferred])[1] for name in rivals}
    return min((name for name in rivals if margins[name] < 0), key=margins.__getitem__, default=preferred)


def _train(method: str, start: Start, data: TrainingData, title: str = "") -> tuple[Trained, Future[Graph]]:
    """A graph takes one core to compile, so the other cores go on with the next method or dev's features."""
    log.info("Training on %.1f min of speech: %s", data.training.seconds / 60, title or method)
    trained = start.train(method)
    return trained, trained.speech.workspace.started(Graph.compile, trained.model, data.lexicon, data.dev_lm)


def _decode_dev(choice: Choice, tuning: Tuning) -> dict[str, list[str]]:
    model, graph = choice.trained.model, choice.graph.with_word_penalty(tuning.word_penalty)
    decoder = Decoder(model, graph, replace(default_search(model), lm_weight=tuning.lm_weight))
    return {each.id: [word.text for word in each.words] for each in decoder.transcribe(decoder.prepare(choice.dev))}
