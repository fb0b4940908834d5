"""Each step's work, with Kaldi's folders in and out."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.acoustic.settings import TrainingSettings
from xlkaldi.acoustic.stages import Stages
from xlkaldi.acoustic.training import Trained
from xlkaldi.corpus import Corpus
from xlkaldi.decoding.decoder import Decoder, default_search
from xlkaldi.decoding.graph import Graph
from xlkaldi.features.extraction import extract
from xlkaldi.features.recipe_features import RecipeFeatures
from xlkaldi.features.space import FeatureSpace
from xlkaldi.features.speech import Speech
from xlkaldi.kaldi.graphs import highest_labels, read_fst
from xlkaldi.lexicon import Lexicon, Pronunciation
from xlkaldi.phonology import Phone
from xlkaldi.recipe.data import read_data
from xlkaldi.recipe.exp_folder import EXP_FOLDER, check_same_phones, read_alignments, split_utterances, write_exp
from xlkaldi.recipe.lang_folder import read_lang
from xlkaldi.recipe.tables import read_symbols
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.folders import FolderFormat
from xlkaldi.runtime.workspace import open_workspace
from xlkaldi.scoring import transcript_line
from xlkaldi.transfer.methods import Transfer, choose_methods
from xlkaldi.transfer.source import SOURCE_FOLDER, Source
from xlkaldi.transfer.source_builder import Language, pool_languages

DECODE_FOLDER = FolderFormat("decode folder", 1, "steps_py/decode.py")
STAGES = ("mono", "tri", "lda", "sat")


def train(data: Path, lang: Path, exp: Path, *, until: str, alignments: Path | None, **options: int) -> None:
    """Train up to the stage `until`, from scratch or, skipping monophones, from a stock stage's `alignments`."""
    if until not in STAGES[bool(alignments) :]:
        raise InputError("--until", f"{until!r} is not a stage here", f"Use {', '.join(STAGES[bool(alignments) :])}")
    if alignments:
        check_same_phones(alignments, lang)

    def method(stages: Stages) -> Trained:
        if alignments:
            deltas = stages.speech.in_space(FeatureSpace(stages.speech.front_end))
            trained = stages.new_tree(deltas, read_alignments(alignments, deltas), leaves=0)
        else:
            trained = stages.monophones()
        for stage in (stages.triphones, stages.lda_mllt, stages.sat)[: STAGES.index(until)]:
            trained = stage(trained)
        return trained

    _run(data, lang, exp, method, **options)


def port(source: Path, data: Path, lang: Path, exp: Path, *, method: str, allow_commands: bool, **options: int) -> None:
    """A source on other features than the recipe's gives first alignments only, from the audio in `wav.scp`."""
    lender = Source.read(source)
    front_end = lender.model.space.front_end

    def run(stages: Stages) -> Trained:
        heard = stages.speech
        chosen = next(iter(choose_methods(method, same_features=front_end == heard.front_end).values()))
        if not isinstance(front_end, RecipeFeatures):
            spoken = {
                key: words for part in heard.shards for key, words in zip(part.ids, part.transcripts, strict=True)
            }
            corpus = Corpus.read(data, allow_commands=allow_commands).subset(spoken)
            heard = extract((replace(each, words=spoken[each.id]) for each in corpus), front_end, heard.workspace)
        return chosen(Transfer(stages, lender, heard))

    _run(data, lang, exp, run, **options)


def _run(
    data: Path,
    lang_folder: Path,
    exp: Path,
    method: Callable[[Stages], Trained],
    jobs: int,
    normalize_variance: int,
    leaves: int,
    gaussians: int,
    seed: int,
) -> None:
    EXP_FOLDER.check_writable(exp)
    lang, (items, front_end) = read_lang(lang_folder), read_data(data, bool(normalize_variance))
    members = split_utterances(data, jobs)
    with open_workspace() as workspace:
        speech = Speech.gather(items, front_end, workspace, centre=False)
        settings = TrainingSettings.for_speech(speech, seed)
        settings = replace(settings, leaves=leaves or settings.leaves, gaussians=gaussians or settings.gaussians)
        write_exp(exp, method(Stages(speech, lang, settings)), lang_folder, members)


def build_source(pairs: Sequence[tuple[Path, Path]], out: Path, normalize_variance: bool, seed: int) -> Source:
    """Pool (data, lang) pairs, each a language named after its data folder, on the recipe's own features."""
    SOURCE_FOLDER.check_writable(out)
    languages, front_ends = [], []
    for data, lang_folder in pairs:
        lang, (items, front_end) = read_lang(lang_folder), read_data(data, normalize_variance)
        front_ends.append(front_end)
        if front_end != front_ends[0]:
            raise InputError(data, f"its features differ from those of {pairs[0][0]}", "Use one configuration")
        spoken = {
            word: [Pronunciation(tuple(Phone(unit.phone, unit.tone) for unit in map(lang.inventory.unit, ids)))]
            for word, ids in lang.pronunciations.items()
            if lang.inventory.nonspeech.isdisjoint(ids)
        }
        languages.append(Language(data.resolve().name, items, Lexicon(spoken)))
    with open_workspace() as workspace:
        return pool_languages(languages, front_ends[0], out, workspace, seed, centre=False)


def decode(graph_folder: Path, data: Path, out: Path, lm_weight: float | None, word_penalty: float) -> None:
    """Write `out/hyp.txt` with the model in the folder above `out`, as Kaldi's `decode.sh` finds it."""
    exp = out.absolute().parent
    EXP_FOLDER.open(exp)
    DECODE_FOLDER.check_writable(out)
    model, words = AcousticModel.read(exp), read_symbols(graph_folder / "words.txt", "utils/mkgraph.sh")
    fst = read_fst(graph_folder / "HCLG.fst")
    transition, word = highest_labels(fst)
    older = (graph_folder / "HCLG.fst").stat().st_mtime < (exp / "final.mdl").stat().st_mtime
    if older or transition >= len(model.hmms.table.leaf) or word >= len(words):
        raise InputError(graph_folder, f"this graph was not made for the model now in {exp}", "Run utils/mkgraph.sh")
    settings = default_search(model)
    graph = Graph(fst, words, model.hmms.digest).with_word_penalty(word_penalty)
    decoder = Decoder(model, graph, replace(settings, lm_weight=lm_weight or settings.lm_weight))
    items, front_end = read_data(data, model.space.front_end.settings()["normalize_variance"], transcribed=False)
    with open_workspace() as workspace, DECODE_FOLDER.writing(out) as partial:
        transcripts = decoder.transcribe(decoder.prepare(Speech.gather(items, front_end, workspace, centre=False)))
        lines = sorted(transcript_line(each.id, [word.text for word in each.words]) for each in transcripts)
        (partial / "hyp.txt").write_text("".join(f"{line}\n" for line in lines), "utf-8")
