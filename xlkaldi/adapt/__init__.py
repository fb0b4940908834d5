"""Moving a model towards new speech."""
