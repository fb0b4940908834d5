#!/bin/bash
# Chooses a vocabulary and mixes language models for Indonesian hotel reviews, then ports a recogniser with that text.
# Usage: run.sh [--stage N] [--work DIR] [--words N] [--features NAME] [--seed N] TEXTS [SPEECH SOURCE...]
#   TEXTS   a folder with hotels-train.txt, hotels-dev.txt and other .txt files, as typed
#   SPEECH  an Indonesian corpus, with its lexicon.txt; without it, the recipe ends after stage 2
#   SOURCE  a corpus of another language, with its lexicon.txt; Indonesian ones are left out

. "$(dirname "$0")/../stages.sh"
common_options="stage work features"
words=10000 seed=0
parse_options "words seed" "$@"
[ ${#arguments[@]} -gt 0 ] || die "give the folder of the Indonesian texts. See $0 --help."
[[ $words =~ ^[1-9][0-9]*$ && $seed =~ ^[0-9]+$ ]] || die "--words and --seed take whole numbers."
speech=${arguments[1]:-} sources=()
for corpus in "${arguments[@]:2}"; do
  name=$(basename "$corpus")
  [[ $corpus -ef $speech || ${name,,} =~ ^(id|id[-_]id|indonesian)$ ]] || sources+=("$corpus")
done
[[ -z $speech || ${#sources[@]} -gt 0 ]] || die "give corpora of other languages: the built-in source has Indonesian."
[[ -n $speech || $stage -le 2 ]] || die "stage $stage needs the speech and its sources. See $0 --help."
begin

if reached 0 "normalise the texts, and halve hotels-dev"; then
  prepare indonesian_text "${arguments[0]}" "$work/text"
fi
[ -f "$work/text/report.txt" ] || die "$work/text is not prepared. Start from stage 0."

if reached 1 "OOV by vocabulary size, with and without affixes"; then
  prepare indonesian_oov "$work/text" "$work/oov.svg"
fi

if reached 2 "one vocabulary, a model of each text, and their mix"; then (
  cd "$work/text"
  xlkaldi lm select-vocab train/*.txt --raw --dev tune.txt --size "$words" --out ../vocabulary.txt >&2
  for order in 2 3; do
    models=()
    for text in train/*.txt; do
      models+=("../${order}gram/$(basename "$text" .txt).arpa")
      xlkaldi lm train "$text" --raw --order $order --vocab ../vocabulary.txt --out "${models[-1]}"
    done
    xlkaldi lm train train/*.txt --raw --order $order --vocab ../vocabulary.txt --out ../${order}gram/pooled.arpa
    printf '\nWeights, tuned on one half of hotels-dev\n'
    xlkaldi lm mix "${models[@]}" --raw --dev tune.txt --out ../${order}gram/mix.arpa | sed 's|\.\./||'
    xlkaldi lm prune ../${order}gram/mix.arpa --size $((5 * words)) --out ../${order}gram/mix-pruned.arpa
    echo "Perplexity of the other half"
    for model in "${models[@]}" ../${order}gram/{pooled,mix,mix-pruned}.arpa; do
      figures=$(xlkaldi lm perplexity "$model" report.txt --raw)
      printf '%-26s ppl=%s\n' "${model#../}" "${figures#*ppl=}"
    done
  done
  echo "${figures%%$'\n'*}"
) fi

[ -n "$speech" ] || exit 0
splits=$work/id/splits

if reached 3 "split the speech, and pronounce the texts' words"; then
  need_espeak "$work/espeak"
  echo
  prepare indonesian_speech "$speech" "$work/text" "$work/id" --words "$words" --seed "$seed"
fi
[ -f "$work/id/utterances.tsv" ] || die "$work/id is not prepared. Start from stage 3."

if reached 4 "pool the other languages"; then
  xlkaldi source build "${sources[@]}" --out "$work/source" --features "$features" >&2
fi

reached 5 "port without and with the texts, and score the test set"
port() {
  xlkaldi port "$splits/train.txt" --dev "$splits/dev.txt" --source "$work/source" --features "$features" \
    --seed "$seed" --out "$work/$1" "${@:2}" >&2
  save "$work/$1.hyp" xlkaldi transcribe "$work/$1" "$splits/test.txt"
}
texts=()
for text in "$work"/text/train/*.txt; do texts+=(--text "$text"); done
port transcripts
port with-text "${texts[@]}"
prepare compare_systems "$splits/test.txt" "$work"/{transcripts,with-text}.hyp
