"""The report of a recogniser, from what its training knows. Nothing here decodes."""

from collections import Counter
from collections.abc import Collection, Iterable
from itertools import chain

from xlkaldi.corpus import Corpus
from xlkaldi.decoding.summary import Summary
from xlkaldi.lexicon import Lexicon
from xlkaldi.porting.job import Job
from xlkaldi.porting.text_model import Sentence
from xlkaldi.porting.vocabulary import Vocabulary
from xlkaldi.report.advice import DevErrors, Facts
from xlkaldi.report.page import report_page
from xlkaldi.scoring.scores import Transcripts
from xlkaldi.transfer.phone_map import PhoneMap
from xlkaldi.transfer.source import Source


def training_report(
    summary: Summary,
    job: Job,
    references: Transcripts,
    hypotheses: Transcripts,
    *,
    suspects: int = 0,
    phone_map: PhoneMap | None = None,
    source: Source | None = None,
) -> str:
    """The page for `Recognizer.report`. `summary` is final, notes included, and scores dev's `hypotheses`.

    `suspects` counts the utterances left out. `phone_map` is `Transfer.phone_map` of the stages that trained the
    saved model, which every method has already computed, and `source` is `Transfer.source`. `train` has neither.
    """
    known, with_dictionary = (job.lexicon.keys() & lm.vocabulary for lm in (job.dev_lm, job.lm_with_dictionary))
    facts = Facts(
        summary,
        job.lexicon,
        "train" if summary.method == "target-only" else "port",
        DevErrors.of(references, hypotheses, job.lexicon, known, with_dictionary - known),
        spoken=_uses(job.corpus.sentences),
        written=_uses(chain(*job.texts)),
        own_lm=not job.may_use_pieces,
        suspects=suspects,
        phone_map=phone_map,
        source_languages=len(source.languages) if source else 0,
    )
    return report_page(facts)


def report_without_speech(
    summary: Summary, vocabulary: Vocabulary, lexicon: Lexicon, phone_map: PhoneMap, source: Source
) -> str:
    facts = Facts(
        summary,
        lexicon,
        "port",
        written=_uses(chain(*vocabulary.texts)),
        own_lm=vocabulary.lm is not None,
        phone_map=phone_map,
        source_languages=len(source.languages),
    )
    return report_page(facts)


def adaptation_report(
    summary: Summary,
    lexicon: Lexicon,
    known: Collection[str],
    corpus: Corpus,
    references: Transcripts,
    hypotheses: Transcripts,
) -> str:
    """`lexicon` is the recogniser's, and its graph can give the `known` words. A model folder keeps no phone map."""
    errors = DevErrors.of(references, hypotheses, lexicon, lexicon.keys() & known)
    return report_page(Facts(summary, lexicon, "adapt", errors, spoken=_uses(corpus.sentences)))


def _uses(sentences: Iterable[Sentence]) -> Counter[str]:
    return Counter(chain.from_iterable(sentences))
