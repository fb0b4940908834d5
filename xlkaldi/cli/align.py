"""The `align` command."""

from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import xlkaldi as xk
from xlkaldi.cli import options
from xlkaldi.cli.inputs import NO_LEXICON
from xlkaldi.cli.options import CorpusOptions, grouped, on_workers
from xlkaldi.runtime.errors import InputError, XlkaldiError
from xlkaldi.runtime.progress import log, some_of

if TYPE_CHECKING:
    from xlkaldi.decoding.transcript import AlignedTranscript


class Format(str, Enum):
    WORDS = "ctm"
    PHONES = "phone-ctm"
    TEXTGRID = "textgrid"
    ELAN = "elan"
    TABLE = "table"


@on_workers()
@grouped()
def align(
    model: options.Model,
    corpus: Annotated[Path, Argument(help=options.CORPUS_HELP)],
    output: Annotated[
        Format, Option("--format", help="Words, phones, a tier of each, or a corpus cut at pauses.")
    ] = Format.WORDS,
    out: Annotated[Path | None, Option(help="A folder for each recording's tiers. Default: print.")] = None,
    add_to: Annotated[
        Path | None, Option(help="Your ELAN or Praat file, or a folder of them, to copy to --out with the new tiers.")
    ] = None,
    lexicon: Annotated[
        Path | None,
        Option(
            help="Pronunciations to use in place of the model's, or none. "
            "Default: add those of lexicon.txt beside the corpus, if there is one."
        ),
    ] = None,
    alphabet: options.Alphabet = "ipa",
    encoder: options.EncoderFolder = None,
    *,
    reading: CorpusOptions,
) -> None:
    """Print a CTM line "id 1 start duration word" for each word, in seconds from the start of its utterance."""
    from xlkaldi.corpus import formats as names
    from xlkaldi.corpus.batch import Destination
    from xlkaldi.corpus.text_formats import aligned_ctm

    as_tiers = output in (Format.TEXTGRID, Format.ELAN)
    if (out or add_to) and not as_tiers:
        fix = "Leave it out, or give --format textgrid or elan"
        raise InputError("--add-to" if add_to else "--out", "this format is printed", fix)
    speech = reading.read(corpus)
    if output is Format.TABLE and any(each.audio.command for each in speech):
        raise InputError(corpus, "a table can't name audio that a command makes", "Save the audio as files first")
    destination = Destination(speech, names.Format(output.value), out, add_to, reading.encoding) if as_tiers else None
    speech = destination.wanted if destination else speech
    transcripts = []
    if speech:
        recognizer = xk.Recognizer.load(model, encoder)
        preferred = preferred_lexicon(recognizer, lexicon, speech.folder / "lexicon.txt", reading.encoding, alphabet)
        transcripts = recognizer.align(speech, lexicon=preferred)
    if destination:
        destination.write(transcripts, recognised=False)
    elif output is Format.TABLE:
        _print_table(speech, transcripts)
    else:
        print(aligned_ctm(speech, transcripts, phones=output is Format.PHONES), end="")
    if skipped := len(speech) - len(transcripts):
        raise XlkaldiError(f"{skipped} of {len(speech)} utterances could not be aligned; see above.")
    if destination and destination.failures:
        raise XlkaldiError(f"{destination.failures} of the outputs could not be written; see above.")


def preferred_lexicon(
    recognizer: "xk.Recognizer", named: Path | None, beside: Path, encoding: str, alphabet: str
) -> "xk.Lexicon | None":
    """The lexicon `beside` the corpus may be older than the model's, or meant for another, so it only adds."""
    from xlkaldi.decoding.grammar import merged

    if named:
        return None if named == NO_LEXICON else _read_lexicon(named, recognizer, encoding, alphabet)
    if not beside.exists():
        return None
    try:
        added = _read_lexicon(beside, recognizer, encoding, alphabet)
    except InputError as fault:
        log.warning("Left out %s", fault)
        return None
    return merged(recognizer.lexicon.restricted_to(added).without_guesses(), added)


def _read_lexicon(path: Path, recognizer: "xk.Recognizer", encoding: str, alphabet: str) -> "xk.Lexicon":
    from xlkaldi.lexicon.word_lists import read_dictionary

    lexicon, known = read_dictionary(path, encoding, alphabet).lexicon, recognizer.acoustic_model.inventory.by_phone
    if not lexicon:
        raise InputError(path, "no word here has phones", "Put a word, a tab and its phones on each line")
    symbols = {phone.symbol for phone in lexicon.phones}
    if 2 * len(strangers := sorted(symbols - known.keys())) > len(symbols) and len(strangers) > 2:
        fix = "Give --alphabet if they are ARPAbet or X-SAMPA, or write them as the model's lexicon.txt does"
        raise InputError(path, f"the model lacks most of these phones, such as {some_of(strangers)}", fix)
    return lexicon


def _print_table(speech: "xk.Corpus", transcripts: "list[AlignedTranscript]") -> None:
    from xlkaldi.decoding.forced_alignment import cut_at_pauses

    recordings = {each.id: each for each in speech}
    print("id\tspeaker\taudio\tchannel\tstart\tend\ttext")
    for transcript in transcripts:
        for each in cut_at_pauses(recordings[transcript.id], transcript.words):
            audio, channel = each.audio, "" if each.audio.channel is None else str(each.audio.channel)
            cells = [
                each.id,
                each.speaker,
                str(audio.path.absolute()),
                channel,
                f"{audio.start:.3f}",
                f"{audio.end:.3f}",
            ]
            # After a space, a spreadsheet sees no formula.
            print(
                "\t".join(" " * cell.startswith(tuple("=+-@")) + cell for cell in (*cells, " ".join(each.words or ())))
            )
