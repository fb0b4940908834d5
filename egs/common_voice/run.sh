#!/bin/bash
# Builds a recogniser for a language of Common Voice, and ports one too if sources are given.
# Usage: run.sh [--stage N] [--work DIR] [--train SPLIT] [--features NAME] [--lm ARPA] [--defaults yes|no]
#               [--voice VOICE | --lexicon FILE] CORPUS [SOURCE...]
#   CORPUS     a language's folder of a release, which holds clips/, or a corpus in the table form
#   SOURCE     another language, in either form
#   --voice    eSpeak NG's voice for a release's lexicon; by default, the name of its folder
#   --lexicon  the target's lexicon, in place of eSpeak NG's or the table form's

. "$(dirname "$0")/../stages.sh"
train=train15
voice=
parse_options "voice lexicon" "$@"
[ ${#arguments[@]} -gt 0 ] || die "give a language's folder of Common Voice. See $0 --help."
begin

corpora=()
# The first corpus is the target, and only it takes these.
pronunciations=(${voice:+--voice "$voice"} ${lexicon:+--lexicon "$lexicon"})
for corpus in "${arguments[@]}"; do
  if [[ -d $corpus/clips && ! -f $corpus/utterances.tsv ]]; then
    prepared=$work/corpora/$(basename "$(cd "$corpus" && pwd -P)")
    [[ " ${corpora[*]} " != *" $prepared "* ]] || die "$corpus: this language is given twice. Give it once."
    if reached 0 "prepare $corpus"; then
      [[ -n $lexicon && ${#corpora[@]} -eq 0 ]] || need_espeak "$work/espeak"
      prepare common_voice "$corpus" "$prepared" "${pronunciations[@]}"
    fi
    corpus=$prepared
  elif [[ ${#corpora[@]} -eq 0 && ! -f $corpus/utterances.tsv ]]; then
    die "$corpus holds neither clips/ nor utterances.tsv. Give one language's folder."
  fi
  corpora+=("$corpus")
  pronunciations=()
done

train_and_score "${corpora[@]}"
