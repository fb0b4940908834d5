"""Graph building beside `utils/mkgraph.sh`, and adding one word with `xlkaldi graph`.

python -m benchmarks.graph_speed MODEL TEXT... --kaldi KALDI_ROOT --work FOLDER

The trigram is of the texts' commonest words, and each letter stands for one of the model's phones. If the texts
have too few words, the commonest come again with a suffix, as unigrams.
"""

import argparse
import resource
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import xlkaldi as xk
from benchmarks.processes import XLKALDI, run_logged
from xlkaldi.kaldi.graphs import SELF_LOOP_SCALE, compile_hclg, count_arcs, read_fst
from xlkaldi.kaldi.loader import programs_folder
from xlkaldi.lexicon import Pronunciation
from xlkaldi.recipe.lang_folder import check_is_new, read_lang
from xlkaldi.runtime.running import run
from xlkaldi.text import read_lines

SUFFIX = "nya"

Sentences = Sequence[Sequence[str]]


def cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def report(name: str, job: Callable[[], object]) -> None:
    cpu, wall = cpu_seconds(), time.perf_counter()
    job()
    print(f"| {name} | {cpu_seconds() - cpu:.1f} | {time.perf_counter() - wall:.1f} |", flush=True)


def spelt_by_letter(words: Sequence[str], model: xk.AcousticModel) -> xk.Lexicon:
    """A letter is the phone of that name, or else one that no letter has taken, while there are any."""
    phones = {entry.phones[0].symbol: entry.phones[0] for (entry,) in xk.phone_lexicon(model).values()}
    letters = [letter for letter, _ in Counter("".join(words)).most_common()]
    spare = [phone for name, phone in phones.items() if name not in letters] or list(phones.values())
    others = [letter for letter in letters if letter not in phones]
    phones |= {letter: spare[n % len(spare)] for n, letter in enumerate(others)}
    return xk.Lexicon({word: [Pronunciation(tuple(phones[letter] for letter in word))] for word in words})


def language(sentences: Sentences, size: int, model: xk.AcousticModel) -> tuple[xk.Lexicon, xk.LanguageModel]:
    words = [word for word, _ in Counter(word for each in sentences for word in each).most_common(size)]
    words = list(dict.fromkeys([*words, *(f"{word}{SUFFIX}" for word in words)]))[:size]
    lexicon = spelt_by_letter(words, model)
    return lexicon, xk.lm.train(sentences, vocabulary=lexicon).restricted_to(lexicon)


def plain_sentences(texts: Sequence[Path]) -> Sentences:
    sentences = (list(filter(str.isalpha, line.split())) for path in texts for line in read_lines(path))
    return list(filter(None, sentences))


def opening(sentences: Sentences, size: int) -> Sentences:
    """As many sentences as it takes to meet `size` words."""
    seen, text = set[str](), []
    for sentence in sentences:
        if len(seen) < size:
            seen.update(sentence)
            text.append(sentence)
    return text


def sizes(lm: xk.LanguageModel) -> str:
    return f"{len(lm.vocabulary):,} words, {sum(map(len, lm.tables)):,} n-grams"


def compare(model: Path, sentences: Sentences, size: int, kaldi: Path, work: Path) -> None:
    """The rows "from L and G" start from one lang folder and end with HCLG.fst on disk."""
    acoustic = xk.Recognizer.load(model).acoustic_model
    lexicon, lm = language(sentences, size, acoustic)
    lexicon.write(work / "lexicon.txt")
    lm.write(work / "lm.arpa")
    lang = work / "lang"
    inputs = ["--lm", work / "lm.arpa", "--lexicon", work / "lexicon.txt"]
    whole = [*XLKALDI, "graph", model, *inputs, "--out", work / "large"]
    report(f"`xlkaldi graph` from ARPA and lexicon files: {sizes(lm)}", lambda: run_logged(whole, work / "large.txt"))
    xk.write_lang(xk.Recognizer.load(work / "large"), lang)
    disambiguators = read_lang(lang).disambiguators

    def ours() -> None:
        fsts = read_fst(lang / "L_disambig.fst"), read_fst(lang / "G.fst")
        (work / "HCLG.fst").write_bytes(compile_hclg(acoustic.hmms, fsts[0], disambiguators, fsts[1], SELF_LOOP_SCALE))

    script = 'export PATH="$0:$PATH" LC_ALL=C; exec "$@"'
    stock = [
        "bash",
        "-c",
        script,
        programs_folder(),
        kaldi / "egs/wsj/s5/utils/mkgraph.sh",
        lang,
        model,
        work / "graph",
    ]
    report("xlkaldi, from L and G", ours)
    report("`utils/mkgraph.sh`, from L and G", lambda: run_logged(stock, work / "mkgraph.txt"))
    arcs = [count_arcs(xk.pywrapfst.Fst.read(str(folder / "HCLG.fst"))) for folder in (work, work / "graph")]
    print(f"| the two graphs have {arcs[0]:,} and {arcs[1]:,} arcs | | |")


def add_a_word(model: Path, sentences: Sentences, size: int, work: Path) -> None:
    recognizer = xk.Recognizer.load(model)
    lexicon, lm = language(opening(sentences, size), size, recognizer.acoustic_model)
    recognizer.edited(grammar=lm, lexicon=lexicon).save(small := work / "small")
    longest = max(lexicon, key=len)
    xk.Lexicon({f"{longest}-new": lexicon[longest]}).write(work / "new.txt")
    command = [*XLKALDI, "graph", small, "--add", work / "new.txt", "--out", small]
    report(f"`xlkaldi graph --add`, one word: {sizes(lm)}", lambda: run_logged(command, work / "add.txt"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("texts", type=Path, nargs="+")
    parser.add_argument("--kaldi", type=Path, required=True, help="a Kaldi checkout, which need not be compiled")
    parser.add_argument("--work", type=Path, required=True, help="a new folder")
    parser.add_argument("--words", type=int, default=50_000)
    parser.add_argument("--small-words", type=int, default=5000)
    options = parser.parse_args()
    check_is_new(options.work)
    options.work.mkdir(parents=True, exist_ok=True)
    sentences = plain_sentences(options.texts)
    print("| job | CPU seconds | wall seconds |\n|---|---|---|")
    compare(options.model, sentences, options.words, options.kaldi, options.work)
    add_a_word(options.model, sentences, options.small_words, options.work)


if __name__ == "__main__":
    run(main)
