"""A recipe's folders, made with Kaldi's programs and no Kaldi checkout."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.conftest import CHECKOUT, KaldiPrograms
from xlkaldi.recipe.training import StepOptions, train

SILENCE_ARCS = [(0, 1, 2, 3), (1, 2, 3, 4), (1, 2, 3, 4), (1, 2, 3, 4), (4, 5)]  # Kaldi's usual, with loops and skips
SPEECH_ARCS = [(0, 1), (1, 2), (2, 3)]


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(" ".join(map(str, row)) + "\n" for row in rows), "utf-8")


def topology_entry(ids, arcs):
    yield ["<TopologyEntry> <ForPhones>", *ids, "</ForPhones>"]
    for n, targets in enumerate(arcs):
        yield [f"<State> {n} <PdfClass> {n}", *(f"<Transition> {to} {1 / len(targets)}" for to in targets), "</State>"]
    yield [f"<State> {len(arcs)} </State> </TopologyEntry>"]


@dataclass(frozen=True)
class Recipe:
    root: Path

    def __truediv__(self, name):
        return self.root / name

    @property
    def kaldi(self):
        return KaldiPrograms(self.root)

    def table(self, name):
        return {key: rest for key, *rest in map(str.split, (self / name).read_text("utf-8").splitlines())}

    def step(self, script, *arguments):
        command = [sys.executable, CHECKOUT / "steps_py" / script, *map(str, arguments)]
        environment = os.environ | {"PYTHONPATH": str(CHECKOUT)}
        return subprocess.run(command, cwd=self.root, env=environment, capture_output=True, encoding="utf-8")

    def write_tables(self, name, corpus):
        """The part of a data folder that a recipe's preparation writes."""
        data = self / name
        write_rows(data / "wav.scp", [(each.id, each.audio.path) for each in corpus])
        write_rows(data / "text", [(each.id, *each.words) for each in corpus])
        write_rows(data / "utt2spk", [(each.id, each.speaker) for each in corpus])
        write_rows(data / "spk2utt", [(who, *(u.id for u in corpus if u.speaker == who)) for who in corpus.speakers])

    def make_data(self, name, corpus, cepstra=13):
        self.write_tables(name, corpus)
        data, run = self / name, self.kaldi.run
        run("compute-mfcc-feats", f"--num-ceps={cepstra}", f"scp:{data}/wav.scp", "ark:raw.ark")
        run("copy-feats", "--compress", "ark:raw.ark", f"ark,scp:{data}/feats.ark,{data}/feats.scp")
        statistics = f"ark,scp:{data}/cmvn.ark,{data}/cmvn.scp"
        run("compute-cmvn-stats", f"--spk2utt=ark:{data}/spk2utt", f"scp:{data}/feats.scp", statistics)
        return data

    def make_lang(self, name, lexicon, positions=True):
        """Silences come last, so that code which assumes our own ids fails."""
        lang, spelt = self / name, {"<unk>": ["spn"]}
        spelt |= {word: list(map(str, variants[0].phones)) for word, variants in lexicon.items()}
        marks = ["_B", "_E", "_I", "_S"] if positions else [""]
        spoken = [f"{phone}{mark}" for phone in lexicon.phones for mark in marks]
        silences = ["spn_S" if positions else "spn", "sil"]
        phones = {phone: n for n, phone in enumerate(["<eps>", *spoken, *silences, "#0", "#1"])}
        words = {word: n for n, word in enumerate(["<eps>", *spelt, "#0"])}
        entries, arcs = [(0, 0, phones["sil"])], [(0, 0, phones["sil"], 0, 0.7)]
        for word, sounds in spelt.items():
            places = ["_S"] if len(sounds) == 1 else ["_B", *["_I"] * (len(sounds) - 2), "_E"]
            ids = [phones[sound + place * positions] for sound, place in zip(sounds, places, strict=True)]
            entries.append((words[word], words[word], *ids))
            states = [0, *range(len(arcs), len(arcs) + len(ids)), 0]
            arcs += zip(states[:-1], states[1:], [*ids, phones["#1"]], [words[word]] + [0] * len(ids), strict=True)
        write_rows(lang / "phones.txt", phones.items())
        write_rows(lang / "words.txt", words.items())
        write_rows(lang / "oov.int", [[words["<unk>"]]])
        for file, names in {"silence": silences, "optional_silence": ["sil"], "disambig": ["#0", "#1"]}.items():
            write_rows(lang / f"phones/{file}.int", [[phones[each]] for each in names])
        write_rows(lang / "phones/align_lexicon.int", entries)
        speech = topology_entry(map(phones.get, spoken), SPEECH_ARCS)
        silence = topology_entry(map(phones.get, silences), SILENCE_ARCS)
        write_rows(lang / "topo", [["<Topology>"], *speech, *silence, ["</Topology>"]])
        write_rows(lang / "L.txt", [*arcs, [0]])
        self.kaldi.run("fstcompile", lang / "L.txt", "unsorted.fst")
        self.kaldi.run("fstarcsort", "--sort_type=olabel", "unsorted.fst", lang / "L_disambig.fst")
        return lang

    def make_graph(self, exp, lang="lang"):
        """A loop over all the words."""
        graph, words = self / exp / "graph", self.table(f"{lang}/words.txt")
        loops = [(0, 0, n, n, 3.4) for word, (n,) in words.items() if word[0] not in "<#"]
        write_rows(graph / "G.txt", [["loop"], *loops, [0], []])
        scales = ["--transition-scale=1", "--self-loop-scale=0.1", f"--read-disambig-syms={lang}/phones/disambig.int"]
        model = [f"{exp}/tree", f"{exp}/final.mdl", f"{lang}/L_disambig.fst"]
        self.kaldi.run("compile-train-graphs-fsts", *scales, *model, f"ark:{graph}/G.txt", f"ark:{graph}/HCLG.ark")
        (graph / "HCLG.fst").write_bytes((graph / "HCLG.ark").read_bytes().removeprefix(b"loop "))
        shutil.copy(self / lang / "words.txt", graph)
        return graph

    def features(self, exp, data="train", adapted=True):
        """The archive that a stock stage would compute from the option files in `exp`."""
        run, speakers = self.kaldi.run, f"--utt2spk=ark:{data}/utt2spk"
        cmvn = (self / exp / "cmvn_opts").read_text().split()
        run("apply-cmvn", *cmvn, speakers, f"scp:{data}/cmvn.scp", f"scp:{data}/feats.scp", "ark:normal.ark")
        if (self / exp / "final.mat").exists():
            run("splice-feats", *(self / exp / "splice_opts").read_text().split(), "ark:normal.ark", "ark:spliced.ark")
            run("transform-feats", f"{exp}/final.mat", "ark:spliced.ark", "ark:plain.ark")
        else:
            run("add-deltas", "ark:normal.ark", "ark:plain.ark")
        if not adapted or not (self / exp / "trans.1").exists():
            return "ark:plain.ark"
        run("transform-feats", speakers, f"ark:cat {exp}/trans.*|", "ark:plain.ark", "ark:adapted.ark")
        return "ark:adapted.ark"

    def align(self, exp, lang="lang", data="train"):
        """Kaldi's own alignment with the model in `exp`."""
        ids = self.table(f"{lang}/words.txt")
        texts = self.table(f"{data}/text")
        write_rows(self / "text.int", [(key, *(ids[word][0] for word in words)) for key, words in texts.items()])
        model, symbols = f"{exp}/final.mdl", f"--read-disambig-syms={lang}/phones/disambig.int"
        lexicon = f"{lang}/L_disambig.fst"
        self.kaldi.run("compile-train-graphs", symbols, f"{exp}/tree", model, lexicon, "ark:text.int", "ark:graphs.ark")
        scales = ["--acoustic-scale=0.1", "--self-loop-scale=0.1", "--beam=20"]
        self.kaldi.run("gmm-align-compiled", *scales, model, "ark:graphs.ark", self.features(exp, data), "ark:own.ali")
        return "ark:own.ali"


@pytest.fixture(scope="session")
def trained_recipe(toy, tmp_path_factory):
    """Has `train`, `test`, `lang` and the speaker-adaptive model `sat`."""
    recipe = Recipe(tmp_path_factory.mktemp("recipe"))
    recipe.make_data("test", toy.corpus("test"))
    data, lang = recipe.make_data("train", toy.corpus("train")), recipe.make_lang("lang", toy.lexicon)
    train(data, lang, recipe / "sat", StepOptions())
    return recipe


@pytest.fixture
def recipe(trained_recipe, tmp_path, monkeypatch):
    """A copy of `trained_recipe` to change, as the current folder."""
    root = shutil.copytree(trained_recipe.root, tmp_path / "recipe")
    for listing in root.glob("*/*.scp"):
        listing.write_text(listing.read_text().replace(f"{trained_recipe.root}/", ""))
    monkeypatch.chdir(root)
    return Recipe(root)


@pytest.fixture
def empty_recipe(tmp_path):
    return Recipe(tmp_path)
