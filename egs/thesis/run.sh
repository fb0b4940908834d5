#!/bin/bash
# Lays out the thesis's comparison of ways to port, for any corpora that have a lexicon.txt.
# Usage: run.sh [--stage N] [--work DIR] [--part dev|test] [--methods A,B] [--minutes 0,5,15] [--aliases NAME=NAME]
#               [--features plp|mfcc] [--seed N] TARGET... --from SOURCE...
# A rerun trains only what is missing, and the report covers every target in the work folder.

. "$(dirname "$0")/../stages.sh"
common_options="stage work features"
features=plp part=dev seed=0 methods= minutes= aliases=

before=()
while [[ $# -gt 0 && $1 != --from ]]; do before+=("$1") && shift; done
names="part methods minutes aliases seed"
parse_options "$names" "${before[@]}"
targets=("${arguments[@]}")
parse_options "$names" "${@:2}"
sources=("${arguments[@]}")

[ "$stage" -le 2 ] || die "--stage takes a number from 0 to 2."
[[ $part == dev || $part == test ]] || die "--part takes dev or test."
[[ $features == plp || $features == mfcc ]] || die "--features takes plp or mfcc."
[[ $seed =~ ^[0-9]+$ ]] || die "--seed takes a whole number."
[[ $stage -gt 1 || ${#targets[@]} -gt 0 ]] || die "give the target corpora. See $0 --help."
[[ $stage -gt 0 || ${#sources[@]} -gt 0 ]] || die "give the source corpora after --from. See $0 --help."
begin

thesis() {
  run_module benchmarks.thesis "$@" --work "$work" --part "$part" --features "$features" --seed "$seed" \
    --methods="$methods" --minutes="$minutes" --aliases="$aliases"
}

if reached 0 "pool the languages other than each target's"; then
  thesis sources --targets "${targets[@]}" --sources "${sources[@]}"
fi
status=0
if reached 1 "train and transcribe"; then
  # A method that fails should not cost the report on the others.
  for target in "${targets[@]}"; do thesis train --targets "$target" || status=1; done
fi
reached 2 "write $work/$part.md and $part.svg"
thesis report
[ $status = 0 ] || die "some methods failed, and the report lacks them; see above."
