"""Phone and word error of every phone map, before any training. Run as `python -m benchmarks.maps`."""

import time
from argparse import ArgumentParser, Namespace
from dataclasses import dataclass, replace
from pathlib import Path

import xlkaldi as xk
from benchmarks.markdown import table
from benchmarks.protocol import Target, Transcripts
from xlkaldi.acoustic.hmm.inventory import Inventory
from xlkaldi.decoding.decoder import Decoder, default_search
from xlkaldi.decoding.phone_loop import phone_loop
from xlkaldi.features.extraction import extract
from xlkaldi.features.request import FeatureRequest
from xlkaldi.features.speech import Speech
from xlkaldi.runtime.running import run
from xlkaldi.runtime.workspace import open_workspace
from xlkaldi.scoring import paired_interval
from xlkaldi.transfer.maps.methods import all_methods
from xlkaldi.transfer.source import front_end_and_source

HEADINGS = ("corpus", "map", "phone error", "word error", "words − knowledge", "seconds", "share of port")
LOOP_WEIGHT_SHARE = 0.5  # a free loop's costs say nothing about the language, so they count for less


@dataclass(frozen=True)
class Judge:
    """Decodes one part of a corpus with the source's model through a map."""

    source: xk.Source
    lexicon: xk.Lexicon
    lm: xk.LanguageModel
    speech: Speech

    def references(self) -> tuple[Transcripts, Transcripts]:
        """Phones, by each word's first pronunciation, and words."""
        words = {
            key: list(said) for part in self.speech.shards for key, said in zip(part.ids, part.transcripts, strict=True)
        }
        phones = {
            key: [
                f"/{phone.symbol}/" for word in said if word in self.lexicon for phone in self.lexicon[word][0].phones
            ]
            for key, said in words.items()
        }
        return phones, words

    def hypotheses(self, phone_map: xk.PhoneMap) -> tuple[Transcripts, Transcripts]:
        inventory = Inventory.for_phones(self.lexicon.phones, self.speech.front_end.frame_rate)
        model = self.source.model_of(inventory, phone_map)
        search = default_search(model)
        by_word = Decoder(model, xk.Graph.compile(model, self.lexicon, self.lm), search)
        loop_search = replace(search, lm_weight=search.lm_weight * LOOP_WEIGHT_SHARE)
        prepared = by_word.prepare(self.speech)
        phones, words = (
            {each.id: each.text.split() for each in decoder.transcribe(prepared)}
            for decoder in (Decoder(model, phone_loop(model), loop_search), by_word)
        )
        return phones, words


def rows_of(target: Target, source: xk.Source | None, chosen: Namespace) -> list[list[str]]:
    lexicon, corpus = xk.Lexicon.read(target.lexicon), xk.Corpus.read(target.split(chosen.split))
    arpa = target.folder / "bigram.arpa"
    lm = xk.LanguageModel.read(arpa) if arpa.exists() else xk.lm.train(corpus.sentences, vocabulary=lexicon)
    _, lender = front_end_and_source(FeatureRequest(chosen.features), corpus, source, None)
    options = {"source": source, "features": chosen.features}
    dev, rows = xk.Corpus.read(target.split("dev")), []
    with open_workspace() as workspace:
        # Features are cached first, so that the times are of the work that differs.
        extract([*corpus, *dev], lender.model.space.front_end, workspace)
        start = time.perf_counter()
        xk.port(corpus, lexicon, dev=dev, lm=lm, **options)
        port_seconds = time.perf_counter() - start
        judged = xk.Corpus.read(target.split(chosen.part)).normalized(lexicon)
        judge = Judge(lender, lexicon, lm, extract(judged, lender.model.space.front_end, workspace))
        (phones, words), baseline = judge.references(), None
        for method in dict.fromkeys(["knowledge", *chosen.maps]):
            start = time.perf_counter()
            phone_map = xk.map_phones(corpus, lexicon, method=method, **options)
            seconds = time.perf_counter() - start
            heard_phones, heard_words = judge.hypotheses(phone_map)
            baseline = baseline or heard_words
            errors = xk.score(phones, heard_phones).wer, xk.score(words, heard_words).wer
            difference = "{:+.1f} to {:+.1f}".format(*paired_interval(words, heard_words, baseline))
            cells = [*(f"{error:.1f}" for error in errors), "" if method == "knowledge" else difference]
            rows.append([target.folder.name, method, *cells, f"{seconds:.1f}", f"{seconds / port_seconds:.0%}"])
    return rows


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.maps", description=__doc__)
    add = parser.add_argument
    add("targets", nargs="+", type=Path, help="corpora in the table form, with splits")
    add("--source", type=Path, help="by default, the built-in one")
    add("--features", help="chooses among the built-in sources")
    add("--split", default="train15", help="the speech that the maps are found from")
    add("--part", choices=("dev", "test"), default="dev", help="the speech to score")
    add("--maps", nargs="+", choices=list(all_methods()), default=list(all_methods()))
    chosen = parser.parse_args()
    source = xk.Source.read(chosen.source) if chosen.source else None
    rows = [row for folder in chosen.targets for row in rows_of(Target(folder), source, chosen)]
    print(f"Errors in percent on {chosen.part}, with the paired 95% interval of the difference in word error.\n")
    print(table(HEADINGS, rows))


if __name__ == "__main__":
    run(main)
