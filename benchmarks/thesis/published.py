"""What the thesis found, for GlobalPhone Spanish from its multilingual source (German, Japanese and Mandarin)."""

from typing import NamedTuple

from benchmarks.cells import TARGET_ONLY, Cell

# Table 5.1 gives the figures for no speech, table 5.3 the rest of the first three rows, and chapter 7 the others.
_BY_MINUTES = {
    TARGET_ONLY: {15: 54.5, 30: 49.6, 45: 47.1, 90: 43.1},
    "monophone": {0: 64.9, 15: 51.1, 30: 49.8, 45: 48.6, 90: 45.1},
    "sce": {0: 67.8, 15: 48.8, 30: 42.2, 45: 40.0, 90: 37.7},
    "ts-ctm": {45: 38.7},
    "ts-ctm-removal": {45: 34.9},  # given as a gain of 3.8 points
    "ts-ctm-augmented": {90: 30.9},  # given as the best variant's
}
PUBLISHED = {Cell(method, minutes): wer for method, row in _BY_MINUTES.items() for minutes, wer in row.items()}
NOTE = (
    "The thesis's figures are for GlobalPhone Spanish, from German, Japanese and Mandarin recorded alike. Its "
    "target-only models are monophones below 90 minutes, and reach 26.6 with all the Spanish speech. It gives 30.9 for "
    "its best variant of TS-CTM, shown here as `ts-ctm-augmented`. It argues that TS-CTM beats PDTS, "
    "but did not run PDTS."
)


class Claim(NamedTuple):
    """`method` makes fewer errors than `baseline`, even when that has `times` as much target speech."""

    title: str
    method: str
    baseline: str
    times: int = 1

    def cells(self, minutes: int) -> tuple[Cell, Cell]:
        return Cell(self.method, minutes), Cell(self.baseline, self.times * minutes)


CLAIMS = (
    Claim("TS-CTM in full beats training on the target alone", "ts-ctm-augmented", TARGET_ONLY),
    Claim("Basic TS-CTM beats training on the target alone", "ts-ctm", TARGET_ONLY),
    Claim("Adapting the source's triphones beats training on the target alone", "sce", TARGET_ONLY),
    Claim("Adapted triphones beat adapted monophones", "sce", "monophone"),
    Claim("The target's tree beats the source's", "ts-ctm", "sce"),
    Claim("TS-CTM in full beats the source's tree", "ts-ctm-augmented", "sce"),
    Claim("TS-CTM in full beats the source's tree with twice the speech", "ts-ctm-augmented", "sce", times=2),
    Claim("The target's tree beats the source's tree grown further", "ts-ctm", "pdts"),
    Claim("Removing triphones that the target lacks helps", "ts-ctm-removal", "ts-ctm"),
    Claim("Training poor leaves on target speech helps further", "ts-ctm-augmented", "ts-ctm-removal"),
)
