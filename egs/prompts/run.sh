#!/bin/bash
# Ports English, French, Italian and Russian to Spanish, on the telephone prompts that Debian packages for Asterisk.
# Usage: run.sh [--stage N] [--work DIR] [--train SPLIT] [--features NAME] [--lm ARPA] [--defaults yes|no]

. "$(dirname "$0")/../stages.sh"
train=train5
parse_options "" "$@"
[ ${#arguments[@]} -eq 0 ] || die "this recipe fetches its own corpora. See $0 --help."
begin

if reached 0 "fetch and prepare the prompts"; then
  unpack_debian "$work/sounds" asterisk-core-sounds-{en,fr,it,ru,es}{,-wav}
  need_espeak "$work/espeak"
  for language in en fr it ru es; do
    prepare prompts "$work/sounds" $language "$work/$language"
  done
fi

train_and_score "$work/es" "$work"/{en,fr,it,ru}
