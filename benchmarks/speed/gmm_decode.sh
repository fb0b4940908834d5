#!/bin/bash
# Kaldi's programs from WAV files to one-best words, with a model folder of xlkaldi's.
# Usage: gmm_decode.sh MODEL DATA OUT JOBS ACOUSTIC_SCALE BEAM MAX_ACTIVE [FIRST_BEAM FIRST_MAX_ACTIVE]
set -euo pipefail
model=$1 data=$2 jobs=$4 scale=$5
cd "$3"

in_parallel() {
  local started=()
  for job in $(seq "$jobs"); do "$1" "$job" "${@:2}" & started+=($!); done
  for process in "${started[@]}"; do wait "$process"; done
}
cepstra() {
  awk "NR % $jobs == $1 - 1" "$data/wav.scp" >"wav.$1.scp"
  compute-mfcc-feats --config="$model/mfcc.conf" "scp:wav.$1.scp" "ark,scp:raw.$1.ark,raw.$1.scp"
  # The model expects each speaker's mean to be that of the speech, without the pauses.
  compute-vad --vad-energy-mean-scale=1 --vad-energy-threshold=0 "scp:raw.$1.scp" "ark:loud.$1.ark"
}
features() {
  apply-cmvn --utt2spk="ark:$data/utt2spk" ark:cmvn.ark "scp:$1" ark:- |
    splice-feats $(cat "$model/splice_opts") ark:- ark:- | transform-feats "$model/final.mat" ark:- ark:-
}
search() {  # model file, beam, most active states, outputs
  gmm-decode-faster --acoustic-scale="$scale" --beam="$2" --max-active="$3" "$model/$1" "$model/HCLG.fst" ark:- "${@:4}"
}
only_pass() { features "raw.$1.scp" | search final.mdl "$2" "$3" "ark,t:words.$1"; }
first_pass() { features "raw.$1.scp" | search final.alimdl "$2" "$3" ark:/dev/null "ark,scp:ali.$1.ark,ali.$1.scp"; }
transforms() {
  awk "NR % $jobs == $1 - 1" "$data/spk2utt" >"spk2utt.$1"
  cut -d' ' -f2- "spk2utt.$1" | tr ' ' '\n' | sort >"ids.$1"
  sort raw.*.scp | join "ids.$1" - >"own.$1.scp"
  features "own.$1.scp" >"own.$1.ark"
  sort ali.*.scp | join "ids.$1" - | ali-to-post scp:- ark:- |
    weight-silence-post 0 "$(cat "$model/silence.csl")" "$model/final.mdl" ark:- ark:- |
    gmm-est-fmllr --spk2utt="ark:spk2utt.$1" "$model/final.mdl" "ark:own.$1.ark" ark:- "ark:trans.$1"
}
second_pass() {
  features "raw.$1.scp" | transform-feats --utt2spk="ark:$data/utt2spk" "ark:cat trans.*|" ark:- ark:- |
    search final.mdl "$2" "$3" "ark,t:words.$1"
}

in_parallel cepstra
compute-cmvn-stats --spk2utt="ark:$data/spk2utt" --weights="ark:cat loud.*.ark|" "scp:sort raw.*.scp|" ark:cmvn.ark
if [ $# -gt 7 ]; then
  in_parallel first_pass "$8" "$9"
  in_parallel transforms
  in_parallel second_pass "$6" "$7"
else
  in_parallel only_pass "$6" "$7"
fi
awk 'NR == FNR { word[$2] = $1; next } { for (n = 2; n <= NF; n++) $n = word[$n]; print }' "$model/words.txt" words.*
rm -f ./*.ark
