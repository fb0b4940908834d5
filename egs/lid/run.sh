#!/bin/bash
# Trains an identifier of languages, and evaluates it on speech that it has not heard.
# Usage: run.sh [--stage N] [--work DIR] [--features NAME] [--systems A,B] [--unknown CORPUS] [CORPUS...]
# Each corpus is one language. With none, it takes the telephone prompts that Debian packages for Asterisk.

. "$(dirname "$0")/../stages.sh"
common_options="stage work features"
features= systems= unknown=
parse_options "systems unknown" "$@"
corpora=("${arguments[@]}")
[ "$stage" -le 3 ] || die "--stage takes a number from 0 to 3."
[ ${#corpora[@]} -ne 1 ] || die "give two or more corpora, or none. See $0 --help."
[[ -z $unknown || -e $unknown ]] || die "$unknown: there is no such file or folder. Check the path."
begin

if [ ${#corpora[@]} -eq 0 ]; then
  corpora=("$work"/prompts/{en,es,fr,it}/splits/train5.txt)
  unknown=${unknown:-$work/prompts/ru/splits/train5.txt}
  if reached 0 "fetch and prepare the prompts"; then
    unpack_debian "$work/sounds" asterisk-core-sounds-{en,fr,it,ru,es}{,-wav}
    need_espeak "$work/espeak"
    for language in en es fr it ru; do
      prepare prompts "$work/sounds" $language "$work/prompts/$language"
    done
  fi
fi
if reached 1 "hold out speakers of each language"; then
  prepare lid_splits "$work/data" "${corpora[@]}" ${unknown:+--unknown "$unknown"}
fi
[ -d "$work/data" ] || die "$work/data is missing. Start from stage 0."
if reached 2 "train"; then
  options=(${features:+--features "$features"})
  for name in ${systems//,/ }; do options+=(--system "$name"); done
  xlkaldi lid train "$work"/data/train/* --out "$work/lid" "${options[@]}" >&2
fi
reached 3 "evaluate"
rm -f "$work"/{det,confusions}.svg
xlkaldi lid evaluate "$work/lid" "$work"/data/test/* --det "$work/det.svg" --heat-map "$work/confusions.svg"
