"""Times the speed targets, then every feature through each interface, at two sizes and beside its peers.

Each run has a process of its own and a cold feature cache. Results stay in --work, so a second call resumes. Use a
quiet machine, and run `xlkaldi port` once beforehand so that no download is timed. `lmplz` is taken from the PATH.
"""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.speed import interfaces, targets
from benchmarks.speed.bench import Bench
from benchmarks.speed.decoding import decode
from benchmarks.speed.features import FEATURES
from benchmarks.speed.inputs import SIZES
from local.table_form import claim_folder
from xlkaldi.runtime.running import run
from xlkaldi.runtime.workspace import available_cores

TARGETS: dict[str, Callable[[Bench], str]] = {
    "transcripts": targets.transcripts,
    "decode": decode,
    "start": targets.start,
    "cores": targets.cores,
    "mfa-training": targets.mfa_training,
    "decode-adapted": partial(decode, adapted=True),
}
JOBS = TARGETS | {name: partial(interfaces.compare, name) for name in FEATURES}
GROUPS = {"targets": list(TARGETS), "features": list(FEATURES)}


def parse_arguments() -> Namespace:
    def path(text: str) -> Path:
        return Path(text).absolute()

    parser = ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    add, names = parser.add_argument, [*GROUPS, *JOBS]
    add("--corpora", type=path, required=True, help="the folder that holds the corpora")
    add("--work", type=path, required=True, help="a folder for the inputs and the results")
    add("--jobs", nargs="+", choices=names, default=list(GROUPS), metavar="JOB", help=f"in order: {', '.join(names)}")
    add("--again", choices=("ours", "all"), help="time these runs of the jobs anew")
    add("--prepare", action="store_true", help="only make the features' inputs, which needs no quiet")
    add("--target", default="mboshi", help="the targets' corpus, inside --corpora")
    add("--split", default="train15")
    add("--part", choices=("dev", "test"), default="test", help="the speech that the targets transcribe")
    add("--speech", default="czech", help="the features' corpus, inside --corpora")
    add("--minutes", type=float, default=2, help="of the small input; texts and lexicons are in proportion")
    add("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    add("--peer", type=path, help="the baseline's script; see baseline.py")
    add("--kaldi", type=path, help="a Kaldi checkout, which need not be compiled; steps_py's inputs need it too")
    add("--mfa", type=path, help="the Montreal Forced Aligner's `mfa` program")
    add("--mfa-work", type=path, help="the --work folder of benchmarks.align, for its speech and MFA's model")
    add("--no-peers", dest="peers", action="store_false", help="run no peer, but show their stored results")
    add("--cap", type=float, default=90, help="seconds after which a peer is stopped")
    add("--script-cap", type=float, default=600, help="the same for the baseline, which does more than is counted")
    return parser.parse_args()


def main() -> None:
    options = vars(parse_arguments())
    jobs = dict.fromkeys(job for name in options.pop("jobs") for job in GROUPS.get(name, [name]))
    only_prepare, bench = options.pop("prepare"), Bench(**options)
    claim_folder(bench.work)
    if only_prepare:
        for job in filter(FEATURES.__contains__, jobs):
            interfaces.prepare(job, bench)
        return
    print(f"{available_cores()} cores. Memory is that of the largest single process.")
    for job in jobs:
        print(f"\n## {job}\n\n{JOBS[job](bench)}", flush=True)
    if bench.failures:
        sys.exit("\n".join(f"error: {failure}" for failure in bench.failures))


if __name__ == "__main__":
    run(main)
