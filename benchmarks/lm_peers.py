"""Other toolkits' commands for a trigram with no cut-offs. Their programs must be on the PATH."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from benchmarks.processes import XLKALDI, Cost, run_logged

LMPLZ = "lmplz -o 3 -S 1500M"


def write_sentences(path: Path, sentences: Iterable[Sequence[str]]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(" ".join(sentence) + "\n" for sentence in sentences)
    return path


def xlkaldi(text: Path, arpa: Path, *options: str) -> list[Cost]:
    return [run_logged([*XLKALDI, "lm", "train", text, "--out", arpa, *options], arpa.with_suffix(".out"))]


def lmplz(text: Path, arpa: Path) -> list[Cost]:
    return [run_logged([*LMPLZ.split(), "-T", arpa.parent, "--text", text], arpa)]


def irstlm(text: Path, arpa: Path, smoothing: str = "ikn") -> list[Cost]:
    """`ikn` is its modified Kneser-Ney. Adding the sentence markers that it needs is not counted."""
    command = ["tlm", f"-tr={_with_markers(text)}", "-n=3", f"-lm={smoothing}", "-ps=no", f"-o={arpa}"]
    return [run_logged(command, arpa.with_suffix(".out"))]


def opengrm(text: Path, arpa: Path) -> list[Cost]:
    symbols, far, counts, model = (arpa.with_suffix(suffix) for suffix in (".syms", ".far", ".counts", ".fst"))
    commands: list[list[object]] = [
        ["ngramsymbols", "--OOV_symbol=<unk>", text, symbols],
        ["farcompilestrings", "--fst_type=compact", f"--symbols={symbols}", "--keep_symbols", text, far],
        ["ngramcount", "--order=3", far, counts],
        ["ngrammake", "--method=kneser_ney", "--bins=3", counts, model],
        ["ngramprint", "--ARPA", model, arpa],
    ]
    return [run_logged(command, arpa.with_suffix(".out")) for command in commands]


def irstlm_mix(arpas: Sequence[Path], tuning: Path, text: Path, vocabulary_size: int) -> np.ndarray:
    """The log10 probability of each word and `</s>` of `text`, with weights that `interpolate-lm` finds on `tuning`.

    Told the common vocabulary's size, it spreads each model's `<unk>` over just the words that the model lacks.
    """
    equal, tuned, scores = (arpas[0].with_suffix(suffix) for suffix in (".equal", ".tuned", ".scores"))
    equal.write_text(f"LMINTERPOLATION {len(arpas)}\n" + "".join(f"{1 / len(arpas)} {arpa}\n" for arpa in arpas))
    bound = f"--dub={vocabulary_size + 4}"  # with the three markers, and one more as it demands
    run_logged(["interpolate-lm", equal, tuned, f"--learn={_with_markers(tuning)}", bound], scores)
    run_logged(["interpolate-lm", tuned, f"--eval={_with_markers(text)}", "--debug=2", bound], scores)
    return np.array(re.findall(r"-gram\] (\S+)$", scores.read_text("utf-8"), re.MULTILINE), float) / np.log(10)


def _with_markers(text: Path) -> Path:
    with text.open(encoding="utf-8") as lines:
        return write_sentences(text.with_suffix(".marked"), (["<s>", line.strip(), "</s>"] for line in lines))
