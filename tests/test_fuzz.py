"""Each reader, given a spoilt file, succeeds or raises an XlkaldiError. It never crashes, hangs or fills the memory.

XLKALDI_FUZZ=30 makes the run 30 times as long, and XLKALDI_FUZZ_SEED gives other files.
"""

import faulthandler
import gzip
import logging
import multiprocessing
import os
import resource
import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path
from random import Random

import pytest

import xlkaldi as xk
from tests.mutations import mutated
from tests.valid_samples import write_samples
from xlkaldi.corpus.reading import Problems
from xlkaldi.decoding.grammar import Grammar
from xlkaldi.features.encoders.checkpoint import Checkpoint
from xlkaldi.lexicon.word_lists import read_dictionary
from xlkaldi.recipe.data_folder import DataFolder
from xlkaldi.recipe.exp_folder import AliFolder, trained_with_norm_vars
from xlkaldi.recipe.lang_folder import read_lang
from xlkaldi.scoring.files import read_categories, read_scored
from xlkaldi.spelling.rules import Rules
from xlkaldi.text import read_lines, read_sentences
from xlkaldi.transfer.phone_map import read_table

LENGTH, SEED = float(os.environ.get("XLKALDI_FUZZ", 1)), os.environ.get("XLKALDI_FUZZ_SEED", "0")
HANG_CPU_SECONDS, SPARE_MEMORY, MOST_FAULTS = 4, 2 << 30, 8
FORK = multiprocessing.get_context("fork")


def corpus(path, **options):
    def read():
        found = xk.Corpus.read(path, language="fr", problems=Problems(gathering=True), **options)
        for each in found.normalized(["ba", "di"]).readable():
            assert b"\0" not in " ".join(each.words or ()).encode()

    return read


def lexicon(path, alphabet="ipa"):
    return lambda: [phone.features for phone in read_dictionary(path, alphabet=alphabet).lexicon.phones]


def scores():
    said, (heard,), speakers = read_scored(Path("score/reference.txt"), [Path("score/hypothesis.txt")])
    read_categories(Path("score/categories.csv"), "utf-8", said, speakers)
    xk.score(said, heard, speakers)


def data_folder():
    folder = DataFolder.read(Path("data"), normalize_variance=True)
    return [item.load(folder.front_end) for item in folder.items]


def ali_folder():
    Path("ali/ali.1.gz").write_bytes(gzip.compress(Path("ali/ali.1").read_bytes()))
    return AliFolder.read(Path("ali"), read_lang(Path("lang")).inventory), trained_with_norm_vars(Path("ali"))


def checkpoint():
    opened = Checkpoint(str(Path("encoder").resolve()))
    return opened.config(), opened.tensors(lambda name: True)


# The samples to spoil, their reader, and its rounds: fewer for those that start Kaldi's programs.
READERS = {
    "table": ("table/*", corpus("table/t.tsv"), 40),
    "csv": ("csv/*", corpus("csv/t.csv"), 40),
    "kaldi_corpus": ("kaldi/**/*", corpus("kaldi", split="dev"), 40),
    "elan": ("elan/*", corpus("elan/r.eaf"), 40),
    "textgrid": ("r.TextGrid", corpus("r.TextGrid"), 40),
    "transcriber": ("r.trs", corpus("r.trs"), 40),
    "stm": ("r.stm", corpus("r.stm"), 40),
    "lhotse": ("lhotse/*", corpus("lhotse"), 40),
    "lhotse_cuts": ("cuts/*", corpus("cuts"), 40),
    "common_voice": ("voice/*", corpus("voice"), 30),
    "lexicon": ("lexicon.txt", lexicon("lexicon.txt"), 40),
    "lexicon_table": ("lexicon.csv", lexicon("lexicon.csv"), 40),
    "arpabet": ("arpabet.txt", lexicon("arpabet.txt", "arpabet"), 20),
    "xsampa": ("xsampa.txt", lexicon("xsampa.txt", "xsampa"), 20),
    "lift": ("words.lift", lexicon("words.lift"), 40),
    "word_list": ("words.txt", lexicon("words.txt"), 20),
    "rules": ("rules.tsv", lambda: Rules.read("rules.tsv").say(["abi", "bád", "ha"]), 40),
    "phone_map": ("map.tsv", lambda: read_table("map.tsv"), 30),
    "arpa": ("lm.arpa", lambda: xk.LanguageModel.read("lm.arpa").to_arpa(), 40),
    "text": ("text.txt", lambda: list(read_sentences("text.txt", language="fr")), 40),
    "score": ("score/*", scores, 20),
    "phrases": ("phrases.txt", lambda: Grammar.of(read_lines("phrases.txt")), 10),
    "lang": ("lang/**/*", lambda: xk.read_lexicon_and_grammar("lang"), 30),
    "data": ("data/*", data_folder, 40),
    "ali": ("ali/*", ali_folder, 10),
    "kaldi_model": ("exp/*", lambda: xk.import_source("exp", "source"), 4),
    "mfa_model": ("mfa/*", lambda: xk.import_source("mfa", "source"), 2),
    "mfa_zip": ("mfa.zip", lambda: xk.import_source("mfa.zip", "source"), 2),
    "checkpoint": ("encoder/*", checkpoint, 30),
}


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    write_samples(root := tmp_path_factory.mktemp("samples"))
    return root


def spoil(name, originals, number):
    """Round `number` depends on no other, so each can be repeated alone."""
    random = Random(f"{SEED} {name} {number}")
    path = random.choice(list(originals))
    return path, mutated(originals[path], random)


def run_rounds(name, originals, rounds, current):
    """In a process of its own, which ends at the first fault."""
    logging.disable()
    faulthandler.register(signal.SIGPROF, sys.__stderr__, chain=True)
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + SPARE_MEMORY,) * 2)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for current.value in rounds:
        path, content = spoil(name, originals, current.value)
        path.write_bytes(content)
        signal.setitimer(signal.ITIMER_PROF, HANG_CPU_SECONDS)
        with suppress(xk.XlkaldiError):
            READERS[name][1]()
        path.write_bytes(originals[path])


@pytest.mark.parametrize("name", READERS)
def test_a_spoilt_file_is_read_or_refused(name, samples, tmp_path, monkeypatch):
    pattern, read, rounds = READERS[name]
    monkeypatch.chdir(samples)
    originals = {path: path.read_bytes() for path in sorted(Path().glob(pattern)) if path.is_file()}
    read()
    current, faults, end = FORK.RawValue("i", -1), [], round(rounds * LENGTH)
    while current.value + 1 < end and len(faults) < MOST_FAULTS:
        process = FORK.Process(target=run_rounds, args=(name, originals, range(current.value + 1, end), current))
        process.start()
        process.join()
        if process.exitcode:
            path, _ = spoil(name, originals, current.value)
            kept = shutil.copy(path, tmp_path / f"{current.value}-{path.name}")
            faults.append(f"exit code {process.exitcode} on {kept}")
            path.write_bytes(originals[path])
    assert not faults, "\n".join(faults)
