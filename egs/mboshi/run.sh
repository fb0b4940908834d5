#!/bin/bash
# Builds a recogniser for Mboshi, and ports one too if sources are given.
# Usage: run.sh [--stage N] [--work DIR] [--train SPLIT] [--features NAME] [--lm ARPA] [--defaults yes|no] CORPUS [SOURCE...]
#   CORPUS  a clone of besacier/mboshi-french-parallel-corpus, or the corpus in the table form
#   SOURCE  a corpus of another language, with its lexicon.txt

. "$(dirname "$0")/../stages.sh"
train=train15
parse_options "" "$@"
[ ${#arguments[@]} -gt 0 ] || die "give the folder of the Mboshi corpus. See $0 --help."
begin

target=${arguments[0]}
if [ ! -f "$target/utterances.tsv" ]; then
  if reached 0 "prepare the corpus"; then
    prepare mboshi "$target" "$work/mboshi"
  fi
  target=$work/mboshi
fi

train_and_score "$target" "${arguments[@]:1}"
