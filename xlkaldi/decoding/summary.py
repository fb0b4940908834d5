"""How a recogniser was made, and how it did on dev."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Summary:
    """Error rates are in percent. It names no speaker, utterance or path."""

    method: str
    features: str
    training_minutes: float
    dev: str = ""  # what the dev speech was; empty if there was none
    wer: float = 0.0
    interval: list[float] = field(default_factory=list)  # 95%
    unknown_words: float = 0.0  # the share of dev's running words that could not be recognised
    pieces: bool = False  # whether words are spelt from pieces, so that new ones can be right
    notes: list[str] = field(default_factory=list)
    compared: dict[str, float] = field(default_factory=dict)  # the WER of each contender; the first is preferred

    def __str__(self) -> str:
        lines = [f"Method {self.method}, on {self.features} features of {self.training_minutes:.1f} min of speech"]
        if self.dev:
            low, high = self.interval
            lines.append(f"WER {self.wer:.1f}% (95% interval {low:.1f} to {high:.1f}) on {self.dev}")
        if self.pieces:
            lines.append(f"  {self.unknown_words:.1f}% of those words were new, so words are spelt from pieces")
        elif self.unknown_words:
            lines.append(f"  {self.unknown_words:.1f}% of those words counted as new; known words get fewer errors")
        if self.compared:
            lines.append("Compared: " + ", ".join(f"{name} {wer:.1f}%" for name, wer in self.compared.items()))
        return "\n".join([*lines, *self.notes])
