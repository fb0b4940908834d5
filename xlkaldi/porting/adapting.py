"""`adapt_recognizer`: fitting a finished recogniser to a new speaker, microphone or more speech."""

from collections import Counter
from dataclasses import replace

from xlkaldi.adapt.methods import DEFAULT_ADAPTATION, Adaptation, adapt_to, choose_adaptation
from xlkaldi.corpus import Corpus
from xlkaldi.corpus.corpus import transcribed
from xlkaldi.decoding.recognizer import Recognizer
from xlkaldi.decoding.summary import Summary
from xlkaldi.decoding.suspects import suspects_of
from xlkaldi.features.extraction import extract
from xlkaldi.lang.lang import Lang
from xlkaldi.lexicon import Lexicon
from xlkaldi.porting import checks
from xlkaldi.porting.held_out import hold_out
from xlkaldi.porting.reporting import adaptation_report
from xlkaldi.runtime.progress import log
from xlkaldi.runtime.workspace import Workers, open_workspace
from xlkaldi.scoring import score
from xlkaldi.scoring.scores import Transcripts
from xlkaldi.spelling.guesser import with_guesses


def adapt_recognizer(
    recognizer: Recognizer,
    corpus: Corpus,
    *,
    method: str = DEFAULT_ADAPTATION,
    dev: Corpus | None = None,
    lexicon: Lexicon | None = None,
    seed: int = 0,
    workers: Workers = None,
) -> Recognizer:
    """With Gaussians adapted to `corpus`, and the same graph and search settings.

    Without `dev`, some of `corpus` is held out to judge the change and then used too. `lexicon` adds to the
    recogniser's own, only to align `corpus`; the words that both lack are guessed.
    """
    adaptation, lexicon = choose_adaptation(method), Lexicon({**recognizer.lexicon, **(lexicon or {})})
    spoken_words = Counter(word for sentence in corpus.normalized(lexicon).sentences for word in sentence)
    checks.check_language(spoken_words, lexicon, corpus.origin)
    lexicon = with_guesses(lexicon, corpus, recognizer.lexicon.phones, seed)
    corpus, kind = checks.for_training(corpus, lexicon), "held-out" if dev is None else "dev"
    if dev is None:
        training, dev = hold_out(corpus, seed, text_needed=False)
    else:
        dev = transcribed(dev, lexicon)
        training = corpus = checks.without_dev(corpus, dev)
    spoken = lexicon.restricted_to(word for sentence in corpus.sentences for word in sentence)
    lang = Lang.build(recognizer.acoustic_model.inventory, spoken)
    adapted = _adapted(recognizer, training, lang, adaptation, workers)
    references, heard = _tested(adapted, dev, workers)
    before, after = score(*_tested(recognizer, dev, workers)), score(references, heard)
    if after.wer > before.wer:
        log.warning("The adapted model makes more errors on the %s speech than the one you gave.", kind)
    if training is not corpus:
        adapted = _adapted(recognizer, corpus, lang, adaptation, workers)
    name, known = (
        f"{recognizer.summary.method} then {method}",
        recognizer.lexicon.keys() if recognizer.summary.pieces else set(recognizer.graph.words),
    )
    words = [word for sentence in dev.sentences for word in sentence]
    summary = Summary(
        name,
        recognizer.summary.features,
        round(recognizer.summary.training_minutes + corpus.seconds / 60, 2),
        f"{dev.seconds / 60:.1f} min of {kind} speech",
        round(after.wer, 2),
        [round(edge, 2) for edge in after.interval],
        round(100 * sum(word not in known for word in words) / len(words), 2),
        recognizer.summary.pieces,
        compared={"before": round(before.wer, 2), "after": round(after.wer, 2)},
    )
    report = adaptation_report(summary, recognizer.lexicon, known, corpus, references, heard)
    return replace(adapted, summary=summary, report=report)


def _adapted(
    recognizer: Recognizer, corpus: Corpus, lang: Lang, adaptation: Adaptation, workers: Workers
) -> Recognizer:
    log.info("Adapting to %.1f min of speech", corpus.seconds / 60)
    prior = recognizer.acoustic_model
    with open_workspace(workers) as workspace:
        speech = extract(corpus, prior.space.front_end, workspace, recognizer.typical_mean)
        trained = adapt_to(prior, speech, lang, adaptation)
    # The graph holds the old transition probabilities, and a large one takes minutes to compile again.
    model = replace(trained.model, hmms=prior.hmms)
    return replace(recognizer, acoustic_model=model, suspects=suspects_of(trained, lang, corpus))


def _tested(recognizer: Recognizer, dev: Corpus, workers: Workers) -> tuple[Transcripts, Transcripts]:
    """What was said, and what was recognised."""
    heard = {each.id: each.text.split() for each in recognizer.transcribe_corpus(dev, workers)}
    return {each.id: each.words or () for each in dev if each.id in heard}, heard
