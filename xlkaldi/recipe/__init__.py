"""Working inside a Kaldi recipe: its `data`, `lang` and `exp` folders. The scripts in `steps_py/` call this."""
