"""Changes to syllables, as rules that a linguist can read."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

from xlkaldi.lang.inventory import POSITIONS
from xlkaldi.transfer.syllables.search import Change
from xlkaldi.transfer.syllables.syllabary import Form

_PLACES = {"B": "first", "I": "inner", "E": "last", "S": "only"}


@dataclass(frozen=True)
class Rule:
    """`old` becomes `new` in the syllables made of any of `left`, it, and any of `right`; with none, in all."""

    old: Form
    new: Form
    left: tuple[Form, ...]
    right: tuple[Form, ...]
    positions: str
    changes: tuple[Change, ...]  # its evidence

    def __str__(self) -> str:
        rule = f"{' '.join(self.old) or '∅'} → {' '.join(self.new) or '∅'}"
        if self.left:
            rule += f" / [{' '.join(filter(None, (_any_of(self.left), '_', _any_of(self.right))))}]"
        if self.positions != POSITIONS:
            rule += f" in a word's {' or '.join(_PLACES[each] for each in self.positions)} syllable"
        return "\n".join([rule, *map(_evidence, self.changes)])


def rules_of(changes: Iterable[Change], forms: Mapping[Form, Form]) -> list[Rule]:
    """Like changes share a rule, and no rule covers a syllable that didn't change. The best attested come first."""
    by_edit = defaultdict[tuple[Form, Form, str], list[tuple[Form, Form, Change]]](list)
    for change in changes:
        left, old, new, right = _edit(change.old, change.new)
        by_edit[old, new, change.positions].append((left, right, change))
    rules = []
    for (old, new, positions), cases in by_edit.items():
        if len(old) == 1 and len(cases) == sum(form.count(old[0]) for form in forms.values()):
            rules.append(Rule(old, new, (), (), positions, tuple(change for *_, change in cases)))
            continue
        by_rights = defaultdict[tuple[Form, ...], list[Form]](list)
        for left in sorted({left for left, *_ in cases}):
            by_rights[tuple(sorted({right for other, right, _ in cases if other == left}))].append(left)
        for rights, lefts in by_rights.items():
            own = tuple(change for left, _, change in cases if left in lefts)
            rules.append(Rule(old, new, tuple(lefts), rights, positions, own))
    return sorted(rules, key=lambda rule: -sum(change.instances * change.gain for change in rule.changes))


def _edit(old: Form, new: Form) -> tuple[Form, Form, Form, Form]:
    """What stays on the left, what goes, what comes, and what stays on the right."""
    start = _shared(old, new)
    end = _shared(old[start:][::-1], new[start:][::-1])
    return old[:start], old[start : len(old) - end], new[start : len(new) - end], old[len(old) - end :]


def _shared(a: Form, b: Form) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(a, b, strict=False))))


def _any_of(contexts: Sequence[Form]) -> str:
    if len(contexts) == 1:
        return " ".join(contexts[0])
    return "{" + ", ".join(" ".join(each) or "∅" for each in contexts) + "}"


def _evidence(change: Change) -> str:
    before, after = change.accuracy
    mapped = "" if change.old == change.syllable else f" (for {' '.join(change.syllable)})"
    return (
        f"    {' '.join(change.old)} → {' '.join(change.new)}{mapped}: heard {change.instances} times, "
        f"gain {change.gain:.0f}; {before:.0%} → {after:.0%} of {change.dev_instances} right on dev"
    )
