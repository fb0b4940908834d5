"""SubRip and WebVTT."""

import html
import re

from xlkaldi.formats.document import Document
from xlkaldi.formats.lines import Line, lines

# SubRip has no escapes. An invisible word joiner after these keeps a player from seeing a tag, a code or a time.
_SUBRIP_MARKUP = re.compile(r"[<{\\&]|--(?=>)")


def srt_text(document: Document) -> str:
    cues = ((line, _SUBRIP_MARKUP.sub("\\g<0>\u2060", line.text)) for line in lines(document))
    return "".join(f"{number}\n{_times(line, ',')}\n{text}\n\n" for number, (line, text) in enumerate(cues, 1))


def vtt_text(document: Document) -> str:
    return "WEBVTT\n\n" + "".join(f"{_times(line, '.')}\n{_vtt_cue(line)}\n\n" for line in lines(document))


def _vtt_cue(line: Line) -> str:
    voice = f"<v {html.escape(line.speaker, quote=False)}>" if line.speaker else ""
    return voice + html.escape(line.text, quote=False)


def _times(line: Line, point: str) -> str:
    return " --> ".join(
        f"{time // 3_600_000:02}:{time // 60_000 % 60:02}:{time // 1000 % 60:02}{point}{time % 1000:03}"
        for time in (line.start, line.end)
    )
