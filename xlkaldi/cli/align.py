"""The `align` command."""

from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import xlkaldi as xk
from xlkaldi.cli import options
from xlkaldi.cli.options import CorpusOptions, grouped, on_workers
from xlkaldi.runtime.errors import InputError, XlkaldiError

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
    encoder: options.EncoderFolder = None,
    *,
    reading: CorpusOptions,
) -> None:
    """Print a CTM line "id 1 start duration word" for each word, in seconds from the start of its utterance."""
    from xlkaldi.formats import names
    from xlkaldi.formats.destination import Destination
    from xlkaldi.scoring import line_id

    as_tiers = output in (Format.TEXTGRID, Format.ELAN)
    if out and not as_tiers:
        raise InputError("--out", "this format is printed", "Leave it out, or give --format textgrid or elan")
    speech = reading.read(corpus)
    if output is Format.TABLE and any(each.audio.command for each in speech):
        raise InputError(corpus, "a table can't name audio that a command makes", "Save the audio as files first")
    destination = Destination(speech, names.Format(output.value), out) if as_tiers else None
    speech = destination.wanted if destination else speech
    transcripts = xk.Recognizer.load(model, encoder).align(speech) if speech else []
    if destination:
        destination.write(transcripts, recognised=False)
    elif output is Format.TABLE:
        _print_table(speech, transcripts)
    else:
        for transcript in transcripts:
            for part in transcript.words if output is Format.WORDS else transcript.phones:
                print(f"{line_id(transcript.id)} 1 {part.start:.3f} {part.end - part.start:.3f} {part.text}")
    if skipped := len(speech) - len(transcripts):
        raise XlkaldiError(f"{skipped} of {len(speech)} utterances could not be aligned; see above.")
    if destination and destination.failures:
        raise XlkaldiError(f"{destination.failures} of the outputs could not be written; see above.")


def _print_table(speech: "xk.Corpus", transcripts: "list[AlignedTranscript]") -> None:
    from xlkaldi.decoding.cutting import cut_at_pauses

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
