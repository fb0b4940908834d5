"""The systems by name."""

from xlkaldi.lid.chapter.systems import CHAPTER_SYSTEMS
from xlkaldi.lid.encoder_system import ENCODER
from xlkaldi.lid.system import System

SYSTEMS: dict[str, System] = {"encoder": ENCODER, **CHAPTER_SYSTEMS}
DEFAULT_SYSTEMS = ("encoder",)
