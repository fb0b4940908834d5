"""The decision tree that ties HMM states, and Kaldi's text form of it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

# An event is a row (left unit, centre unit, right unit, state). Kaldi calls the last key -1, as numpy may.
LEFT, CENTRE, RIGHT, STATE = 0, 1, 2, -1
Possible = dict[int, dict[int, int]]  # by key: each of our values, with the value that a tree knows it by


@dataclass(frozen=True, eq=False)
class Split:
    key: int
    values: frozenset[int]
    yes: "Node"
    no: "Node"


Node = Split | int  # a leaf is its number


def choice(key: int, options: Sequence[tuple[frozenset[int], Node]]) -> Node:
    """A balanced tree that leads to the option whose values hold the event's value for `key`."""
    if len(options) == 1:
        return options[0][1]
    first, second = options[: len(options) // 2], options[len(options) // 2 :]
    return Split(key, frozenset().union(*(values for values, _ in first)), choice(key, first), choice(key, second))


def copy_reachable(node: Node, possible: Possible, new_leaf: Callable[[int, Possible], Node]) -> Node:
    """The part of a tree that `possible` can reach, asking about our values. `new_leaf` replaces each leaf."""
    if isinstance(node, int):
        return new_leaf(node, possible)
    values = possible[node.key]
    yes = {ours: theirs for ours, theirs in values.items() if theirs in node.values}
    if len(yes) in (0, len(values)):
        return copy_reachable(node.yes if yes else node.no, possible, new_leaf)
    no = {ours: theirs for ours, theirs in values.items() if ours not in yes}
    return Split(
        node.key,
        frozenset(yes),
        copy_reachable(node.yes, possible | {node.key: yes}, new_leaf),
        copy_reachable(node.no, possible | {node.key: no}, new_leaf),
    )


@dataclass(frozen=True, eq=False)
class Tree:
    """Maps events to leaves numbered from 0."""

    root: Node

    @cached_property
    def pdf_count(self) -> int:
        return 1 + max(node for node in self.nodes() if isinstance(node, int))

    def nodes(self) -> Iterator[Node]:
        pending = [self.root]
        while pending:
            yield (node := pending.pop())
            if isinstance(node, Split):
                pending += [node.no, node.yes]

    def pdfs_of(self, events: np.ndarray) -> np.ndarray:
        """The leaf of each row of `events`."""
        if not len(events):
            return np.zeros(0, np.int32)
        keys, answers, children = self._arrays
        at = np.zeros(len(events), np.int32)
        moving = np.arange(len(events))
        while len(moving):
            nodes = at[moving]
            values = np.minimum(events[moving, keys[nodes]], answers.shape[1] - 1)
            at[moving] = children[nodes, answers[nodes, values]]
            moving = moving[at[moving] >= 0]
        return ~at

    @cached_property
    def _arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each split: its key, its answer to every value, and its two children, with leaves complemented."""
        splits = [node for node in self.nodes() if isinstance(node, Split)] or [Split(STATE, frozenset(), 0, 0)]
        numbers = {split: n for n, split in enumerate(splits)}
        answers = np.zeros((len(splits), 2 + max(max(split.values, default=0) for split in splits)), np.int8)
        for row, split in zip(answers, splits, strict=True):
            row[list(split.values)] = 1
        children = [[~n if isinstance(n, int) else numbers[n] for n in (split.no, split.yes)] for split in splits]
        return np.array([split.key for split in splits]), answers, np.array(children, np.int32)

    def grafted(self, replacement: Callable[[int], Node]) -> "Tree":
        """With each leaf replaced by a subtree."""

        def rebuild(node: Node) -> Node:
            if isinstance(node, int):
                return replacement(node)
            return Split(node.key, node.values, rebuild(node.yes), rebuild(node.no))

        return Tree(rebuild(self.root))

    def refined_by(self, other: "Tree", chosen: np.ndarray, state_counts: np.ndarray) -> tuple["Tree", np.ndarray]:
        """With each leaf that is `chosen` split as `other` splits its events. `state_counts` is indexed by unit id.

        Also gives a row for each new leaf: its leaf here, and its leaf in `other` or -1.
        """
        origins: list[tuple[int, int]] = []

        def numbered(ours: int, theirs: int) -> int:
            origins.append((ours, theirs))
            return len(origins) - 1

        def refine(leaf: int, possible: Possible) -> Node:
            if not chosen[leaf]:
                return numbered(leaf, -1)
            return copy_reachable(other.root, possible, lambda theirs, _: numbered(leaf, theirs))

        units = {unit: unit for unit in range(len(state_counts))}
        states = {state: state for state in range(state_counts.max())}
        possible = {LEFT: units, CENTRE: {unit: unit for unit in units if unit}, RIGHT: units, STATE: states}
        return Tree(copy_reachable(self.root, possible, refine)), np.array(origins)

    def with_unit_ids(self, ids: Mapping[int, int]) -> "Tree":
        """Asking the same questions of renumbered units. `ids` has the new by the old; other units are dropped."""

        def rebuild(node: Node) -> Node:
            if isinstance(node, int):
                return node
            values = node.values if node.key == STATE else frozenset(ids[n] for n in node.values if n in ids)
            return Split(node.key, values, rebuild(node.yes), rebuild(node.no))

        return Tree(rebuild(self.root))

    def to_kaldi(self) -> bytes:
        """A tree that never asks about neighbours is written as a monophone tree, whose graphs build faster."""
        has_context = any(isinstance(node, Split) and node.key in (LEFT, RIGHT) for node in self.nodes())

        def write(node: Node) -> str:
            if isinstance(node, int):
                return f"CE {node} "
            key = node.key if has_context or node.key == STATE else 0
            values = " ".join(map(str, sorted(node.values)))
            return f"SE {key} [ {values} ]\n{{ {write(node.yes)}{write(node.no)}}}\n"

        width = "3 1" if has_context else "1 0"
        return f"ContextDependency {width} ToPdf {write(self.root)}EndContextDependency\n".encode()

    @classmethod
    def from_kaldi(cls, text: bytes) -> "Tree":
        """Read the text form of a monophone or triphone tree."""
        _, _, centre, _, *rest = text.decode().split()
        tokens = iter(rest)

        def read() -> Node | None:
            kind = next(tokens)
            if kind == "NULL":
                return None
            if kind == "CE":
                return int(next(tokens))
            key = int(next(tokens))
            key = key if key == STATE else key + CENTRE - int(centre)
            if kind == "TE":
                size, _ = int(next(tokens)), next(tokens)
                table = [(frozenset([value]), read()) for value in range(size)]
                next(tokens)
                options = [(values, node) for values, node in table if node is not None]
                return choice(key, options) if options else None
            next(tokens)
            values = frozenset(map(int, iter(lambda: next(tokens), "]")))
            _, yes, no, _ = next(tokens), read(), read(), next(tokens)
            if yes is None or no is None:
                return no if yes is None else yes
            return Split(key, values, yes, no)

        root = read()
        assert root is not None
        return cls(root)
