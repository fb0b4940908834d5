"""HMM topologies in Kaldi's text form."""

from collections.abc import Iterable

STATES = 3


def left_to_right(units: Iterable[int]) -> str:
    """The same three states, each with a self-loop, for every unit id."""
    states = "".join(
        f"<State> {n} <PdfClass> {n} <Transition> {n} 0.75 <Transition> {n + 1} 0.25 </State>\n" for n in range(STATES)
    )
    return (
        f"<Topology>\n<TopologyEntry>\n<ForPhones>\n{' '.join(map(str, units))}\n</ForPhones>\n"
        f"{states}<State> {STATES} </State>\n</TopologyEntry>\n</Topology>\n"
    )
