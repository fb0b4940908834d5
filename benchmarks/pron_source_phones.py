"""The learned lexicon in source phones beside the phone-mapped one. Run as `python -m benchmarks.pron_source_phones`.

Each is decoded with the source's model as it is, and after MAP adaptation with that lexicon. Dev chooses the changes
and each decoder's weights, so only `test` judges them fairly.
"""

from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path

import xlkaldi as xk
from benchmarks.comparison import Difference
from benchmarks.markdown import table
from benchmarks.material import Material, read_language
from benchmarks.pron_corruption import training_of
from xlkaldi.acoustic.hmm.lang import Lang
from xlkaldi.adapt.methods import ADAPTATIONS, adapt_to, map_adaptation
from xlkaldi.features.extraction import extract
from xlkaldi.features.request import FeatureRequest
from xlkaldi.porting.tuning import tune_search
from xlkaldi.runtime.running import run
from xlkaldi.runtime.workspace import open_workspace
from xlkaldi.transfer.source import front_end_and_source
from xlkaldi.transfer.syllables.revision import source_model_of

UNADAPTED = "none"


def rows(target: Material, minutes: int, part: str, judges: list[str], features: str | None) -> Iterator[list[str]]:
    corpus, dev = training_of(target, minutes), target.splits["dev"]
    _, source = front_end_and_source(FeatureRequest(features), corpus, None, None)
    lexicons = dict[str, xk.Lexicon]()
    for judge in judges:
        adaptation = None if judge == UNADAPTED else judge
        revision = xk.search_pronunciations(
            corpus, target.lexicon, dev=dev, source_phones=True, source=source, adaptation=adaptation
        )
        print(f"{corpus.language}, judged after adaptation {judge}:\n{revision}\n", flush=True)
        lexicons |= {"phone-mapped": revision.before, f"learned, `--adapt` {judge}": revision.lexicon}
    references = {each.id: list(each.words or ()) for each in target.splits[part]}
    with open_workspace() as workspace:
        speech = extract(corpus, source.model.space.front_end, workspace)
        tuned_on, scored = (
            extract(each, speech.front_end, workspace, speech.cmvn_prior) for each in (dev, target.splits[part])
        )
        for adapted in (False, True):
            baseline = None
            for name, lexicon in lexicons.items():
                model = source_model_of(lexicon.phones, source)
                if adapted:
                    lang = Lang.build(model.inventory, lexicon.restricted_to(speech.vocabulary))
                    model = adapt_to(model, speech, lang, map_adaptation).model
                decoder = tune_search(model, xk.Graph.compile(model, lexicon, target.lm), tuned_on)
                heard = {each.id: each.text.split() for each in decoder.transcribe(decoder.prepare(scored))}
                difference = str(Difference.between(references, heard, baseline)) if baseline else ""
                baseline, wer = baseline or heard, xk.score(references, heard).wer
                yield [corpus.language, "MAP" if adapted else "unadapted", name, f"{wer:.1f}", difference]


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.pron_source_phones", description=__doc__)
    add = parser.add_argument
    add("targets", type=Path, nargs="+", help="corpora with their lexicons")
    add("--minutes", type=int, default=90, help="of training speech")
    add("--part", choices=("dev", "test"), default="dev", help="the speech to score")
    add("--judges", nargs="+", choices=(UNADAPTED, *ADAPTATIONS), default=[UNADAPTED], help="as `pron --adapt`")
    add("--features", help="as for `pron`")
    chosen = parser.parse_args()
    targets = [Material(*read_language(path)) for path in chosen.targets]
    found = [row for each in targets for row in rows(each, chosen.minutes, chosen.part, chosen.judges, chosen.features)]
    print(f"Closed-vocabulary WER on {chosen.part}, with 95% paired intervals.\n")
    print(table(("corpus", "model", "lexicon", "WER", "− phone-mapped"), found))


if __name__ == "__main__":
    run(main)
