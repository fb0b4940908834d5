"""The main job: check the input, try methods on dev, and assemble the recogniser."""
