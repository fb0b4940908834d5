"""PyTorch: the user's own, or else a build with no CUDA, which importing this installs if it is missing.

Write `from xlkaldi.runtime.pytorch import torch`, before importing anything else that needs it.
"""

from typing import TYPE_CHECKING

from xlkaldi.runtime.prefixes import load_pytorch

if TYPE_CHECKING:
    import torch
else:
    torch = load_pytorch()

__all__ = ["torch"]
