#!/bin/bash
# Trains the sources that ship with xlkaldi, as parameters only, and puts them in the checkout.
# Usage: run.sh [--stage N] CORPUS...    (each in the table form, with its lexicon.txt)

. "$(dirname "$0")/../stages.sh"
parse_options "" "$@"
[ ${#arguments[@]} -gt 0 ] || die "give the corpora of the source languages. See $0 --help."
use_environment

build() {
  xlkaldi source build "${arguments[@]}" --no-frames --out "$checkout/xlkaldi/transfer/built_in/$1" "${@:2}"
}

if reached 0 "the default encoder"; then build w2v-bert; fi
if reached 1 "Whisper"; then build whisper --features openai/whisper-small; fi
if reached 2 "MFCC"; then build mfcc --features mfcc --band wide; fi
if reached 3 "MFCC in the telephone band"; then build mfcc-telephone --features mfcc --band telephone; fi
