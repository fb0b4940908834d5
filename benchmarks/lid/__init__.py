"""Language identification on a folder of languages."""
