#!/bin/bash
# Kaldi's folders for steps_py/. Usage: recipe.sh data LISTS OUT, or recipe.sh lang LEXICON OUT WSJ_S5 [ARPA]
set -euo pipefail
cd "$3"
if [ "$1" = data ]; then
  cp "$2"/* .
  compute-mfcc-feats --use-energy=false scp:wav.scp "ark,scp:$3/feats.ark,feats.scp"
  compute-cmvn-stats --spk2utt=ark:spk2utt scp:feats.scp "ark,scp:$3/cmvn.ark,cmvn.scp"
else
  ln -s "$4/utils" .
  touch path.sh
  mkdir dict
  { echo '<unk> spn'; tr '\t' ' ' <"$2"; } | sort -u >dict/lexicon.txt
  cut -f2 "$2" | tr ' ' '\n' | sort -u >dict/nonsilence_phones.txt
  printf 'sil\nspn\n' >dict/silence_phones.txt
  echo sil >dict/optional_silence.txt
  PATH=$PWD/utils:$PATH utils/prepare_lang.sh dict '<unk>' local lang
  [ $# -lt 5 ] || arpa2fst --disambig-symbol='#0' --read-symbol-table=lang/words.txt "$5" lang/G.fst
fi
