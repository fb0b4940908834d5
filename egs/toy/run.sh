#!/bin/bash
# Ports two invented languages to a third, on synthesised speech. It needs no corpus.
# Usage: run.sh [--stage N] [--work DIR] [--train SPLIT] [--features NAME] [--lm ARPA] [--defaults yes|no]

. "$(dirname "$0")/../stages.sh"
train=train
defaults=no
parse_options "" "$@"
[ ${#arguments[@]} -eq 0 ] || die "this recipe makes its own corpora. See $0 --help."
begin

if reached 0 "synthesise the languages"; then
  prepare toy "$work/north" --seed 1 --utterances 60 --speakers 4
  prepare toy "$work/south" --seed 2 --utterances 60 --speakers 4
  prepare toy "$work/island" --seed 3 --utterances 50 --speakers 3
fi

train_and_score "$work/island" "$work"/{north,south}
