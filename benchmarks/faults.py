"""Kills each writing command, runs it against itself, fills its disk and damages its files, on toy speech.

Usage: python -m benchmarks.faults WORK [--kills N] [--small-disk FOLDER] [--only NAME...]

`--small-disk` is an empty file system of a few MB, which this fills. The exit status is 1 if any check fails.
"""

import multiprocessing
import os
import random
import runpy
import shutil
import signal
import sys
import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import xlkaldi as xk
from local.toy import make_language
from xlkaldi.kaldi.loader import kaldi_prefix
from xlkaldi.lid.identifier import Identifier
from xlkaldi.runtime.folders import LEDGER

COMMANDS = {
    "train": "train north --features mfcc --out",
    "port": "port south --features mfcc --method bootstrap --out",
    "adapt": "adapt train/first/out north/splits/test.txt --out",
    "source": "source build north south --features mfcc --out",
    "lm": "lm train sentences.txt --out",
    "graph": "graph train/first/out --lm lm/first/out --out",
    "lang": "graph train/first/out --write-lang",
    "g2p": "g2p train north/lexicon.txt --out",
    "lid": "lid train north south --features mfcc --out",
    "map": "map south --features mfcc --out",
    "pron": "pron south --features mfcc --out",
    "transcribe": "transcribe train/first/out north/splits/test.txt --format srt --out",
    "lattices": "transcribe train/first/out north/splits/test.txt --lattices",
    "align": "align train/first/out north/splits/test.txt --format textgrid --out",
}
NEVER_REPLACED = {"lang", "lattices", "map", "pron"}
MOST_DISK_BYTES = 64 << 20


def files_in(folder: Path) -> dict[str, bytes]:
    """Those that the user sees."""
    names = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {str(name): (folder / name).read_bytes() for name in names if "/." not in f"/{name}"}


def _enter(command: Sequence[str], log: Path, environment: Mapping[str, str]) -> None:
    os.environ.update(environment)
    tempfile.tempdir = os.environ.get("TMPDIR")
    sys.stdout = sys.stderr = log.open("a", buffering=1)
    os.dup2(sys.stderr.fileno(), 2)
    sys.argv = list(command)
    (runpy.run_path if command[0].endswith(".py") else runpy.run_module)(command[0], run_name="__main__")


@dataclass
class Trial:
    """`command` is a module or script with its arguments, less the output. Each check yields what went wrong."""

    command: Sequence[str]
    work: Path
    replaces: bool = True
    environment: Mapping[str, str] = field(default_factory=dict)
    expected: dict[str, bytes] = field(default_factory=dict)
    seconds: float = 0

    def start(self, place: Path) -> Any:
        # Forked, because starting Python would take most of the time.
        arguments = [*self.command, str(place / "out")], self.work / "log", self.environment
        (process := multiprocessing.get_context("fork").Process(target=_enter, args=arguments)).start()
        return process

    def finish(self, process: Any, allowed: Sequence[int] = (0,)) -> Iterator[str]:
        process.join()
        said = (self.work / "log").read_text() if (self.work / "log").exists() else ""
        if process.exitcode not in allowed or "Traceback" in said:
            yield f"status {process.exitcode}: {said[-600:]}"
            (self.work / "log").write_text("")

    def first_run(self) -> Iterator[str]:
        (place := self.work / "first").mkdir(parents=True)
        began = time.monotonic()
        yield from self.finish(self.start(place))
        self.seconds, self.expected = time.monotonic() - began, files_in(place)
        if not self.expected:
            yield "nothing was written"

    def prepared(self, place: Path) -> dict[str, bytes]:
        """Lay out the earlier output with a file of the user's, and give what a finished run should leave."""
        place.mkdir(exist_ok=True)
        if self.replaces:
            shutil.copytree(self.work / "first", place, dirs_exist_ok=True)
        if (place / "out").is_dir():
            (place / "out/notes").write_text("mine")
        return self.expected | files_in(place)

    def compare(self, place: Path, whole: dict[str, bytes], finished: bool) -> Iterator[str]:
        if (found := files_in(place)) != whole and (finished or self.replaces or found):
            yield f"lost or changed: {sorted({name for name, _ in found.items() ^ whole.items()})}"
        if finished and (litter := [path.name for path in place.rglob(".*") if path.name != LEDGER]):
            yield f"left behind: {litter}"

    def kills_then_rivals(self, kills: int, chance: random.Random) -> Iterator[str]:
        """Every other kill waits until the writing starts. Then of two runs at once, one must tidy up and finish."""
        whole, struck = self.prepared(place := self.work / "killed"), 0
        for number in range(kills):
            began, process = time.time_ns(), self.start(place)
            while number % 2 and process.is_alive() and not _is_being_written(place, began):
                time.sleep(0.002)
            process.join(chance.uniform(0, 0.003 if number % 2 else self.seconds / 2))
            process.kill()
            yield from self.finish(process, (0, -signal.SIGKILL))
            yield from self.compare(place, whole, finished=False)
            struck += process.exitcode != 0
            if not self.replaces and files_in(place):
                shutil.rmtree(place / "out") if (place / "out").is_dir() else (place / "out").unlink()
        print(f"  {struck} of {kills} kills came before the end", flush=True)
        for process in (rivals := [self.start(place), self.start(place)]):
            yield from self.finish(process, (0, 1))
        if all(process.exitcode for process in rivals):
            yield "neither of two rivals finished"
        yield from self.compare(place, whole, finished=True)

    def full_output(self, disk: Path, chance: random.Random) -> Iterator[str]:
        whole = self.prepared(place := disk / "place")
        _fill(disk, spare=chance.randrange(max(map(len, self.expected.values()))) // 4096 * 4096)
        yield from self.finish(self.start(place), (0, 1))
        yield from self.compare(place, whole, finished=False)
        _empty(disk)

    def full_cache(self, disk: Path, chance: random.Random) -> Iterator[str]:
        """With the temporary folder on the same disk, the job may stop. With that elsewhere, it must finish."""
        for crowded in (True, False):
            (disk / "kaldi").symlink_to(kaldi_prefix().parent)
            _fill(disk, spare=chance.randrange(1 << 20))
            variables = {"XLKALDI_CACHE": str(disk)} | ({"TMPDIR": str(disk)} if crowded else {})
            trial = replace(self, environment=variables)
            whole = self.prepared(place := self.work / f"full-cache-{crowded}")
            yield from self.finish(trial.start(place), (0, 1) if crowded else (0,))
            yield from self.compare(place, whole, finished=not crowded)
            _empty(disk)

    def damaged_cache(self, cache: Path, chance: random.Random) -> Iterator[str]:
        for entry in cache.glob("features/*"):
            entry.write_bytes(chance.choice(_damaged(entry.read_bytes(), chance)))
        whole = self.prepared(place := self.work / "damaged-cache")
        yield from self.finish(self.start(place))
        yield from self.compare(place, whole, finished=True)

    def damaged_output(self, load: Callable[[Path], object], chance: random.Random) -> Iterator[str]:
        folder = Path(shutil.copytree(self.work / "first/out", self.work / "damaged"))
        for path in sorted(folder.iterdir()):
            whole = path.read_bytes()
            for content in _damaged(whole, chance):
                path.write_bytes(content)
                with suppress(xk.XlkaldiError):
                    load(folder)
                    if path.name != "manifest.json":  # which may have lost only white space or its own seal
                        yield f"a damaged {path.name} was used"
            path.write_bytes(whole)


def _is_being_written(place: Path, since: int) -> bool:
    with suppress(FileNotFoundError):
        return any(path.stat().st_mtime_ns > since for path in place.rglob(".*.partial-*"))
    return True


def _damaged(whole: bytes, chance: random.Random) -> list[bytes]:
    at = chance.randrange(len(whole))
    return [b"", whole[:at], whole[:at] + bytes([whole[at] ^ 1 << chance.randrange(8)]) + whole[at + 1 :]]


def _fill(disk: Path, spare: int) -> None:
    (disk / "ballast").write_bytes(bytes(max(shutil.disk_usage(disk).free - spare, 0)))


def _empty(disk: Path) -> None:
    for path in disk.iterdir():
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a new folder")
    parser.add_argument("--kills", type=int, default=10, help="of each command")
    parser.add_argument("--small-disk", type=lambda name: Path(name).resolve())
    parser.add_argument("--only", nargs="+", choices=COMMANDS, default=list(COMMANDS), help="most need train")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    if (disk := given.small_disk) and (any(disk.iterdir()) or shutil.disk_usage(disk).total > MOST_DISK_BYTES):
        parser.error(f"--small-disk must be empty, and of at most {MOST_DISK_BYTES >> 20} MiB")
    (work := given.work.resolve()).mkdir(parents=True)
    (cache := work / "cache").mkdir()
    (cache / "kaldi").symlink_to(kaldi_prefix().parent)
    os.environ["XLKALDI_CACHE"] = str(cache)
    os.chdir(work)
    for seed, name in enumerate(("north", "south")):
        make_language(work, name, utterances=30, speakers=3, seed=seed)
    Path("sentences.txt").write_text("".join(" ".join(each.words or ()) + "\n" for each in xk.Corpus.read("north")))
    recognizers = dict.fromkeys(("train", "port"), xk.Recognizer.load)
    loaders: dict[str, Any] = {**recognizers, "source": xk.Source.read, "g2p": xk.G2P.load, "lid": Identifier.load}
    failures = 0
    for name in given.only:
        trial = Trial(["xlkaldi", *COMMANDS[name].split()], work / name, name not in NEVER_REPLACED)
        chance = random.Random(f"{given.seed} {name}")
        checks = {"first run": trial.first_run(), "kills and rivals": trial.kills_then_rivals(given.kills, chance)}
        if disk:
            checks["full output"] = trial.full_output(disk, chance)
        if disk and name in ("train", "source", "transcribe"):
            checks["full cache"] = trial.full_cache(disk, chance)
        if name in ("train", "lid"):
            checks["damaged cache"] = trial.damaged_cache(cache, chance)
        if name in loaders:
            checks["damaged output"] = trial.damaged_output(loaders[name], chance)
        for title, check in checks.items():
            failures += len(problems := list(check))
            print(f"{name}, {title}: {'; '.join(problems) or 'ok'}", flush=True)
            if not trial.expected:
                break
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
