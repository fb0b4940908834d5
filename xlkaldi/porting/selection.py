"""Trying methods on dev, and making a recogniser with the winner."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import cached_property

from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.acoustic.network_training import network_helps, with_network
from xlkaldi.acoustic.stages import Stages
from xlkaldi.acoustic.training import Trained
from xlkaldi.corpus import Corpus
from xlkaldi.decoding.calibrating import calibrate
from xlkaldi.decoding.decoder import Decoder, default_search
from xlkaldi.decoding.graph import Graph
from xlkaldi.decoding.recognizer import Recognizer
from xlkaldi.decoding.suspects import suspects_of
from xlkaldi.decoding.tuning import Tuning, tune
from xlkaldi.features.extraction import extract
from xlkaldi.features.front_end import FrontEnd
from xlkaldi.features.speech import Speech
from xlkaldi.porting.job import Job
from xlkaldi.porting.pronouncing import revised_lexicon
from xlkaldi.porting.reporting import training_report
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.progress import log
from xlkaldi.runtime.workspace import Workspace
from xlkaldi.scoring import paired_interval, score
from xlkaldi.scoring.scores import Transcripts
from xlkaldi.transfer.shared_work import Transfer

REVISED = "revised-lexicon"
CALIBRATION_SECONDS = 120  # of dev: enough words for five weights with a prior
LEAST_VOICED = 0.02  # of the training audio
FEW_NEW_WORDS = 0.05  # a share of dev so small that pieces are not tried

Trainer = Callable[[Stages], Trained]


def winner(references: Transcripts, hypotheses: Mapping[str, Transcripts]) -> str:
    """The first name, unless others have significantly fewer errors; then the one whose win is surest."""
    preferred, *rivals = hypotheses
    margins = {name: paired_interval(references, hypotheses[name], hypotheses[preferred])[1] for name in rivals}
    return min((name for name in rivals if margins[name] < 0), key=margins.__getitem__, default=preferred)


@dataclass(frozen=True, eq=False)
class Contest:
    """A job's speech in one front end, kept for every method that is tried."""

    job: Job
    front_end: FrontEnd
    workspace: Workspace
    seed: int
    network: bool | None
    pieces: bool = True
    transfer: Callable[[Stages], Transfer] | None = None  # what the methods share, if they borrow

    def run(self, methods: Mapping[str, Trainer], revise: bool = False) -> Recognizer:
        """The first of `methods` is preferred. Its rivals take its tuned weights, and only the winner is finished.

        With `revise`, the winner also meets itself trained on a lexicon that the speech has corrected.
        """
        entries = {name: self._entry(name, method) for name, method in methods.items()}
        name, *rivals = entries
        preferred, heard = entries[name], dict[str, Transcripts]()
        if rivals:
            heard = {name: preferred.tuning.hypotheses} | {each: entries[each].heard_as(preferred) for each in rivals}
            name = winner(self._references, heard)
        contest, entry, notes = self, entries[name], []
        if revise and (revision := revised_lexicon(entry.trained, self.job.lexicon, self._dev)):
            rival = replace(self, job=replace(self.job, lexicon=revision.lexicon))
            challenger = rival._entry(REVISED, methods[name])
            heard |= {name: heard.get(name) or entry.tuning.hypotheses, REVISED: challenger.heard_as(preferred)}
            if winner(self._references, {each: heard[each] for each in (name, REVISED)}) == REVISED:
                contest, entry, notes = rival, challenger, ["The lexicon was revised:", *map(str, revision.rules)]
        compared = {each: score(self._references, words).wer for each, words in heard.items()}
        return contest._recognizer(name, methods[name], entry, compared, notes)

    def _recognizer(
        self, name: str, method: Trainer, entry: "_Entry", compared: dict[str, float], notes: list[str]
    ) -> Recognizer:
        job, stages = self.job, self._training
        trained = self._finished(entry.trained, stages)
        entry = entry if trained is entry.trained else replace(entry, trained=trained)
        in_pieces = self._tuned_pieces(trained.model, entry.graph)
        graph, tuning = in_pieces or (entry.graph, entry.tuning)
        settings = replace(default_search(trained.model), lm_weight=tuning.lm_weight)
        graph = graph.with_word_penalty(tuning.word_penalty)
        calibration = calibrate(Decoder(trained.model, graph, settings), self._dev.openings(CALIBRATION_SECONDS))
        if job.dev_is_held_out:
            log.info("Training again, on all %.1f min: %s", job.corpus.seconds / 60, name)
            trained = self._finished(method(stages := self._everything), stages)
        if in_pieces or job.dev_is_held_out or job.lm is not job.dev_lm:
            graph = Graph.compile(trained.model, job.lexicon, job.pieces(for_dev=False) if in_pieces else job.lm)
            graph = graph.with_word_penalty(tuning.word_penalty)
        suspects = suspects_of(trained, stages.lang, job.corpus)
        summary = job.summary(name, str(self.front_end), score(self._references, tuning.hypotheses), compared)
        summary = replace(summary, pieces=in_pieces is not None, notes=notes)
        lent = self.transfer(stages) if self.transfer else None
        report = training_report(
            summary,
            job,
            self._references,
            tuning.hypotheses,
            suspects=len(suspects),
            phone_map=lent.phone_map if lent else None,
            source=lent.source if lent else None,
        )
        mean = trained.speech.typical_mean
        return Recognizer(trained.model, job.lexicon, graph, settings, summary, mean, calibration, report, suspects)

    def _tuned_pieces(self, model: AcousticModel, of_words: Graph) -> tuple[Graph, Tuning] | None:
        """None unless pieces beat whole words on dev, in word plus character errors. `of_words` has `dev_lm`."""
        job = self.job
        if not (self.pieces and job.may_use_pieces and job.unknown_share(job.lm_with_dictionary) > FEW_NEW_WORDS):
            return None
        log.info("Trying pieces of words against whole words")
        if job.lm_with_dictionary is not job.dev_lm:
            of_words = Graph.compile(model, job.lexicon, job.lm_with_dictionary)
        of_pieces = Graph.compile(model, job.lexicon, job.pieces(for_dev=True))
        words, pieces = (
            tune(Decoder(model, graph, default_search(model)), self._dev, spelling_counts=True)
            for graph in (of_words, of_pieces)
        )
        return (of_pieces, pieces) if pieces.errors < words.errors else None

    def _entry(self, name: str, method: Trainer) -> "_Entry":
        log.info("Training on %.1f min of speech: %s", self.job.training.seconds / 60, name)
        trained = method(self._training)
        # A graph takes one core, so the other cores go on with dev's features or the next method.
        compiling = self.workspace.started(Graph.compile, trained.model, self.job.lexicon, self.job.dev_lm)
        return _Entry(trained, compiling, self._dev)

    def _finished(self, trained: Trained, stages: Stages) -> Trained:
        wanted = network_helps(self.front_end, self.job.corpus.seconds / 60) if self.network is None else self.network
        return with_network(trained, stages.speech, self.seed) if wanted else trained

    def _plan(self, corpus: Corpus) -> Stages:
        speech = extract(corpus, self.front_end, self.workspace)
        if speech.active_seconds < LEAST_VOICED * corpus.seconds:
            fix = "Check the times and the --channel"
            raise InputError(corpus.origin, "almost none of this audio has a voice in it", fix)
        return Stages.plan(speech, self.job.lexicon, self.seed)

    @cached_property
    def _training(self) -> Stages:
        return self._plan(self.job.training)

    @cached_property
    def _everything(self) -> Stages:
        return self._plan(self.job.corpus)

    @cached_property
    def _dev(self) -> Speech:
        return extract(self.job.dev, self.front_end, self.workspace, self._training.speech.typical_mean)

    @cached_property
    def _references(self) -> Transcripts:
        return {
            key: words for shard in self._dev.shards for key, words in zip(shard.ids, shard.transcripts, strict=True)
        }


@dataclass(frozen=True, eq=False)
class _Entry:
    trained: Trained
    compiling: Future[Graph]
    dev: Speech

    @property
    def graph(self) -> Graph:
        return self.compiling.result()

    @cached_property
    def tuning(self) -> Tuning:
        return tune(Decoder(self.trained.model, self.graph, default_search(self.trained.model)), self.dev)

    def heard_as(self, other: "_Entry") -> Transcripts:
        """Dev, with the weights that suit `other`."""
        model, graph = self.trained.model, self.graph.with_word_penalty(other.tuning.word_penalty)
        decoder = Decoder(model, graph, replace(default_search(model), lm_weight=other.tuning.lm_weight))
        return {each.id: [word.text for word in each.words] for each in decoder.transcribe(decoder.prepare(self.dev))}
