"""Trying methods on dev, and making a recogniser with the best."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from xlkaldi.acoustic.aligner import report_unaligned, unaligned_ids
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.acoustic.training import Trained
from xlkaldi.corpus import Corpus
from xlkaldi.corpus.transcribed import transcribed
from xlkaldi.decoding.decoder import Decoder, default_search
from xlkaldi.decoding.graph import Graph
from xlkaldi.decoding.recognizer import Recognizer
from xlkaldi.decoding.summary import Summary
from xlkaldi.decoding.tuning import Tuning, tune
from xlkaldi.features.extraction import extract
from xlkaldi.features.speech import Speech
from xlkaldi.lexicon import Lexicon
from xlkaldi.lm import LanguageModel
from xlkaldi.porting import checks
from xlkaldi.porting.held_out import hold_out, transcript_lm
from xlkaldi.runtime.progress import log
from xlkaldi.runtime.workspace import Workspace
from xlkaldi.scoring import Score, paired_interval, score
from xlkaldi.scoring.scores import Transcripts

Trainer = Callable[[Corpus], Trained]


def winner(references: Transcripts, hypotheses: Mapping[str, Transcripts]) -> str:
    """The first name, unless others have significantly fewer errors; then the one whose win is surest."""
    preferred, *rivals = hypotheses
    margins = {name: paired_interval(references, hypotheses[name], hypotheses[preferred])[1] for name in rivals}
    return min((name for name in rivals if margins[name] < 0), key=margins.__getitem__, default=preferred)


@dataclass(frozen=True, eq=False)
class Job:
    """Checked inputs. `dev_is_held_out` means that `dev` is part of `corpus`, and `training` is the rest."""

    corpus: Corpus
    training: Corpus
    dev: Corpus
    dev_is_held_out: bool
    lexicon: Lexicon
    lm: LanguageModel
    dev_lm: LanguageModel

    @classmethod
    def check(cls, corpus: Corpus, lexicon: Lexicon, dev: Corpus | None, lm: LanguageModel | None, seed: int) -> "Job":
        checks.check_phones(lexicon.phones)
        corpus, held_out = checks.for_training(corpus, lexicon), dev is None
        if dev is None:
            training, dev = hold_out(corpus, seed, text_needed=lm is None)
        else:
            dev = transcribed(dev, lexicon)
            training = corpus = checks.without_dev(corpus, dev)
        if lm is None:
            lm, dev_lm = transcript_lm(corpus, lexicon), transcript_lm(training, lexicon, dev)
        else:
            lm = dev_lm = checks.spelt_as(lm, lexicon)
        return cls(corpus, training, dev, held_out, lexicon, lm, dev_lm)

    def run(self, methods: Mapping[str, Trainer], workspace: Workspace) -> Recognizer:
        """The first of `methods` is preferred: another takes its place only by a significant win on dev."""
        trials: dict[str, _Trial] = {}
        for name, method in methods.items():
            log.info("Training on %.1f min of speech: %s", self.training.seconds / 60, name)
            trials[name] = self._try(method(self.training), workspace, next(iter(trials.values()), None))
        references = self._references(trials[next(iter(trials))].dev)
        name = winner(references, {name: trial.tuning.hypotheses for name, trial in trials.items()})
        trained, graph, tuning = trials[name].trained, trials[name].graph, trials[name].tuning
        if self.dev_is_held_out:
            log.info("Training again, on all %.1f min: %s", self.corpus.seconds / 60, name)
            trained = methods[name](self.corpus)
        if self.dev_is_held_out or self.lm is not self.dev_lm:
            graph = Graph.compile(trained.model, self.lexicon, self.lm)
        report_unaligned(unaligned_ids(trained.speech, trained.alignments))
        settings = replace(default_search(trained.model), lm_weight=tuning.lm_weight)
        scores = {name: score(references, trial.tuning.hypotheses) for name, trial in trials.items()}
        summary, graph = self._summary(trained.model, name, scores), graph.with_word_penalty(tuning.word_penalty)
        return Recognizer(trained.model, self.lexicon, graph, settings, summary, trained.speech.typical_mean)

    def _try(self, trained: Trained, workspace: Workspace, earlier: "_Trial | None") -> "_Trial":
        speech = trained.speech
        dev = earlier.dev if earlier else extract(self.dev, speech.front_end, workspace, speech.typical_mean)
        graph = Graph.compile(trained.model, self.lexicon, self.dev_lm)
        return _Trial(trained, graph, dev, tune(Decoder(trained.model, graph, default_search(trained.model)), dev))

    @staticmethod
    def _references(dev: Speech) -> Transcripts:
        return {key: words for shard in dev.shards for key, words in zip(shard.ids, shard.transcripts, strict=True)}

    def _summary(self, model: AcousticModel, method: str, scores: Mapping[str, Score]) -> Summary:
        known = self.lexicon.keys() & self.dev_lm.vocabulary
        spoken = [word for sentence in self.dev.sentences for word in sentence]
        voices = (
            " from the same speakers"
            if set(self.dev.speakers) & set(self.training.speakers)
            else " from other speakers"
        )
        # With no labels each recording counts as a speaker, which says nothing of the voices.
        if len(self.dev.speakers) == len({each.audio.path for each in self.dev}):
            voices = ""
        kind = "held-out" if self.dev_is_held_out else "dev"
        return Summary(
            method,
            str(model.space.front_end),
            round(self.corpus.seconds / 60, 2),
            f"{self.dev.seconds / 60:.1f} min of {kind} speech{voices}",
            {name: round(result.wer, 2) for name, result in scores.items()},
            [round(edge, 2) for edge in scores[method].interval],
            round(100 * sum(word not in known for word in spoken) / len(spoken), 2),
        )


@dataclass(frozen=True, eq=False)
class _Trial:
    trained: Trained
    graph: Graph
    dev: Speech
    tuning: Tuning
