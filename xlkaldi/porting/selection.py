"""Trying methods on dev, and making a recogniser with the winner."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from xlkaldi.acoustic.aligner import report_unaligned, unaligned_ids
from xlkaldi.acoustic.network_training import network_helps, with_network
from xlkaldi.acoustic.stages import Stages
from xlkaldi.acoustic.training import Trained
from xlkaldi.corpus import Corpus
from xlkaldi.decoding.decoder import Decoder, default_search
from xlkaldi.decoding.graph import Graph
from xlkaldi.decoding.recognizer import Recognizer
from xlkaldi.decoding.tuning import tune
from xlkaldi.features.extraction import extract
from xlkaldi.features.front_end import FrontEnd
from xlkaldi.features.speech import Speech
from xlkaldi.porting.job import Job
from xlkaldi.runtime.progress import log
from xlkaldi.runtime.workspace import Workspace
from xlkaldi.scoring import paired_interval, score
from xlkaldi.scoring.scores import Transcripts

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

    def run(self, methods: Mapping[str, Trainer]) -> Recognizer:
        """The first of `methods` is preferred. They are compared untuned, and only the winner is finished."""
        job, entries = self.job, {name: self._entry(name, method) for name, method in methods.items()}
        heard = {name: self._transcribed(*entry) for name, entry in entries.items() if len(entries) > 1}
        name = winner(self._references, heard) if heard else next(iter(entries))
        trained, graph = entries[name]
        trained = self._finished(trained, self._training)
        tuning = tune(Decoder(trained.model, graph, default_search(trained.model)), self._dev)
        if job.dev_is_held_out:
            log.info("Training again, on all %.1f min: %s", job.corpus.seconds / 60, name)
            trained = self._finished(methods[name](self._everything), self._everything)
        if job.dev_is_held_out or job.lm is not job.dev_lm:
            graph = Graph.compile(trained.model, job.lexicon, job.lm)
        report_unaligned(unaligned_ids(trained.speech, trained.alignments))
        compared = {each: score(self._references, words).wer for each, words in heard.items()}
        summary = job.summary(name, str(self.front_end), score(self._references, tuning.hypotheses), compared)
        settings = replace(default_search(trained.model), lm_weight=tuning.lm_weight)
        graph = graph.with_word_penalty(tuning.word_penalty)
        return Recognizer(trained.model, job.lexicon, graph, settings, summary, trained.speech.typical_mean)

    def _entry(self, name: str, method: Trainer) -> tuple[Trained, Graph]:
        log.info("Training on %.1f min of speech: %s", self.job.training.seconds / 60, name)
        trained = method(self._training)
        return trained, Graph.compile(trained.model, self.job.lexicon, self.job.dev_lm)

    def _transcribed(self, trained: Trained, graph: Graph) -> Transcripts:
        decoder = Decoder(trained.model, graph, default_search(trained.model))
        return {each.id: [word.text for word in each.words] for each in decoder.transcribe(decoder.prepare(self._dev))}

    def _finished(self, trained: Trained, stages: Stages) -> Trained:
        wanted = network_helps(self.front_end, self.job.corpus.seconds / 60) if self.network is None else self.network
        return with_network(trained, stages.speech, self.seed) if wanted else trained

    def _plan(self, corpus: Corpus) -> Stages:
        return Stages.plan(extract(corpus, self.front_end, self.workspace), self.job.lexicon, self.seed)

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
