"""The systems by name."""

from xlkaldi.lid.encoder_system import ENCODER
from xlkaldi.lid.system import System

SYSTEMS: dict[str, System] = {"encoder": ENCODER}
DEFAULT_SYSTEMS = ("encoder",)
