"""A speech recogniser for a new language from minutes of transcribed speech."""
