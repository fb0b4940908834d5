"""The neural network that scores frames, and its training."""
