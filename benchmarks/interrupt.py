"""How long Ctrl-C takes to stop a command, and to reach a Python caller, in each kind of long work.

python -m benchmarks.interrupt [--features ENCODER]
"""

import argparse
import os
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

import xlkaldi as xk
from local.toy import make_language
from tests import loopback
from xlkaldi.cli.main import app
from xlkaldi.cli.main import main as command
from xlkaldi.runtime.files import cache_folder
from xlkaldi.runtime.running import run

WORDS, SENTENCES = 8000, 15_000
REACHED, CAUGHT = "reached", "caught"


def announce(function: str) -> None:
    """Says when some thread is in `function`."""
    while not any(
        frame.f_code.co_name == function
        for top in sys._current_frames().values()
        for frame, _ in traceback.walk_stack(top)
    ):
        time.sleep(0.005)
    print(REACHED, flush=True)


def victim(way: str, function: str, *arguments: str) -> None:
    """Runs a command as `xlkaldi` does, or calls its function as a Python program would."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=announce, args=[function], daemon=True).start()
    sys.argv[1:] = arguments
    if way == "command":
        return command()
    # Typer turns KeyboardInterrupt into this status.
    if app(standalone_mode=False) == 130:
        print(CAUGHT, flush=True)


def measure(way: str, function: str, delay: float, arguments: Sequence[object]) -> str:
    """The cells of a row: seconds, exit status, whether there was a traceback, and the children left."""
    code = "import sys; from benchmarks.interrupt import victim; victim(*sys.argv[1:])"
    words, pipe = [sys.executable, "-c", code, way, function, *map(str, arguments)], subprocess.PIPE
    with subprocess.Popen(words, stdout=pipe, stderr=pipe, text=True, start_new_session=True) as process:
        assert process.stdout
        if process.stdout.readline().strip() != REACHED:
            return f"never reached {function}: {process.communicate()[1].strip()} | | |"
        time.sleep(delay)
        children, start = psutil.Process(process.pid).children(recursive=True), time.perf_counter()
        os.killpg(process.pid, signal.SIGINT)
        said = process.stdout.readline().strip()
        seconds, complaints = time.perf_counter() - start, process.communicate()[1]
    status = "KeyboardInterrupt" if said == CAUGHT else 128 - process.returncode if process.returncode < 0 else "ran on"
    left = sum(child.is_running() for child in children)
    return f"{seconds:.2f} | {status} | {'yes' if 'Traceback' in complaints else 'no'} | {left}"


def write_large_language(lexicon: xk.Lexicon, folder: Path) -> None:
    chance, phones = random.Random(0), list(map(str, lexicon.phones))
    words = {f"w{number}": " ".join(chance.choices(phones, k=7)) for number in range(WORDS)}
    (folder / "large.txt").write_text("".join(f"{word} {said}\n" for word, said in words.items()), "utf-8")
    names = list(words)
    xk.lm.train([chance.choices(names, k=10) for _ in range(SENTENCES)]).write(folder / "large.arpa")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--features", default="openai/whisper-small", help="The encoder.")
    encoder = parser.parse_args().features
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        for installed in ("kaldi", "pytorch", "encoders"):
            with suppress(FileNotFoundError):
                (work / installed).symlink_to((cache_folder() / installed).resolve(strict=True))
        os.environ["XLKALDI_CACHE"] = name
        toy = make_language(work, "toy", utterances=60, speakers=3, seed=1)
        lexicon = xk.Lexicon.read(toy / "lexicon.txt")
        xk.train(xk.Corpus.read(toy), lexicon, features="mfcc").save(work / "model")
        write_large_language(lexicon, work)
        train = ["train", toy, "--out", work / "out", "--features"]
        graph = ["graph", work / "model", "--out", work / "out", "--lexicon", work / "large.txt"]
        with loopback.scheduler(work, workers=1) as cluster:
            cases = {
                "compiling a graph": ("compiled_graph", 2.0, [*graph, "--lm", work / "large.arpa"]),
                "aligning a shard": ("align_shard", 0.0, [*train, "mfcc"]),
                "the encoder": ("compute_features", 2.0, [*train, encoder]),
                "a cluster job": ("_in_order", 1.0, [*train, "mfcc", "--cluster", cluster.address]),
            }
            print("| in | from | seconds | end | traceback | children left |\n|---|---|---|---|---|---|")
            for case, how in cases.items():
                for way in ("command", "Python"):
                    print(f"| {case} | {way} | {measure(way, *how)} |", flush=True)


if __name__ == "__main__":
    run(main)
