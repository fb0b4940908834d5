"""HMM topologies in Kaldi's text form."""

from collections.abc import Iterable

SHORTEST_PHONE_SECONDS = 0.033


def left_to_right(units: Iterable[int], frame_rate: int) -> str:
    """The same chain of states for every unit id: three at 100 frames a second, and two at 50."""
    count = min(max(round(SHORTEST_PHONE_SECONDS * frame_rate), 1), 3)
    leave = 0.25 if count == 3 else 0.5
    states = "".join(
        f"<State> {n} <PdfClass> {n} <Transition> {n} {1 - leave} <Transition> {n + 1} {leave} </State>\n"
        for n in range(count)
    )
    return (
        f"<Topology>\n<TopologyEntry>\n<ForPhones>\n{' '.join(map(str, units))}\n</ForPhones>\n"
        f"{states}<State> {count} </State>\n</TopologyEntry>\n</Topology>\n"
    )
