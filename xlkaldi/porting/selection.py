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
from xlkaldi.scoring import Score, score

# Given training speech, the methods that could model it, by name.
Methods = Callable[[Corpus, Workspace], Mapping[str, Callable[[], Trained]]]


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

    def run(self, methods: Methods, workspace: Workspace) -> Recognizer:
        trials, dev = {}, None
        for name, method in methods(self.training, workspace).items():
            log.info("Training on %.1f min of speech: %s", self.training.seconds / 60, name)
            trained = method()
            dev = dev or extract(self.dev, trained.speech.front_end, workspace, trained.speech.typical_mean)
            trials[name] = self._try(trained, dev)
        name = min(trials, key=lambda name: trials[name].tuning.errors)
        trained, graph, tuning = trials[name].trained, trials[name].graph, trials[name].tuning
        if self.dev_is_held_out:
            log.info("Training again, on all %.1f min: %s", self.corpus.seconds / 60, name)
            trained = methods(self.corpus, workspace)[name]()
        if self.dev_is_held_out or self.lm is not self.dev_lm:
            graph = Graph.compile(trained.model, self.lexicon, self.lm)
        report_unaligned(unaligned_ids(trained.speech, trained.alignments))
        settings = replace(default_search(trained.model), lm_weight=tuning.lm_weight)
        summary = self._summary(trained.model, name, {name: trial.score for name, trial in trials.items()})
        graph = graph.with_word_penalty(tuning.word_penalty)
        return Recognizer(trained.model, self.lexicon, graph, settings, summary, trained.speech.typical_mean)

    def _try(self, trained: Trained, dev: Speech) -> "_Trial":
        graph = Graph.compile(trained.model, self.lexicon, self.dev_lm)
        tuning = tune(Decoder(trained.model, graph, default_search(trained.model)), dev)
        references = {each.id: each.words or () for each in self.dev if each.id in tuning.hypotheses}
        return _Trial(trained, graph, tuning, score(references, tuning.hypotheses))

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
    tuning: Tuning
    score: Score
