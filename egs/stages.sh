# Sourced by every recipe: its options, and the stages that follow the preparation of its corpora.

. "$(dirname "${BASH_SOURCE[0]}")/path.sh"

stage=0
work=$(dirname "$0")/work
features=mfcc
lm=
lexicon=
defaults=yes
common_options="stage work features lm train defaults"

# parse_options NAMES ARGUMENT... sets a variable for each --NAME VALUE, and the array `arguments` to the rest.
parse_options() {
  local names=" $common_options $1 "
  shift
  arguments=()
  while [ $# -gt 0 ]; do
    case $1 in
      -h | --help) sed -n '2,/^$/s/^# \{0,1\}//p' "$0" && exit ;;
      -*)
        [[ $1 == --* && $names == *" ${1#--} "* ]] || die "there is no option $1. See $0 --help."
        [ -n "${2:-}" ] || die "$1 needs a value. See $0 --help."
        printf -v "${1#--}" %s "$2"
        shift
        ;;
      *)
        [ -e "$1" ] || die "$1: there is no such file or folder. Check the path."
        arguments+=("$1")
        ;;
    esac
    shift
  done
  [[ $stage == [0-5] ]] || die "--stage takes a number from 0 to 5."
  [[ $defaults == yes || $defaults == no ]] || die "--defaults takes yes or no."
  [[ -z $lm || -f $lm ]] || die "$lm: there is no such file. Give --lm an ARPA file."
}

# begin claims the work folder and makes xlkaldi available.
begin() {
  if [[ -e $work && ! -e $work/.recipe && -n $(ls -A "$work") ]]; then
    die "$work holds files that no recipe made. Give --work a new or empty folder."
  fi
  mkdir -p "$work" && touch "$work/.recipe" || die "$work: cannot write here. Give --work another folder."
  work=$(cd "$work" && pwd)
  use_environment
}

# reached NUMBER TITLE succeeds, and says so, unless --stage skips this stage.
reached() {
  [ "$stage" -le "$1" ] && echo "== Stage $1: $2" >&2
}

# run_module MODULE ARGUMENT... runs one of the checkout's Python modules.
run_module() {
  PYTHONPATH=$checkout${PYTHONPATH:+:$PYTHONPATH} python3 -m "$@"
}

# prepare NAME ARGUMENT... runs local/NAME.py.
prepare() {
  run_module "local.$1" "${@:2}"
}

# train_and_score TARGET [SOURCE...] runs stages 1 to 5 on corpora in the table form.
train_and_score() {
  local target=$1 splits=$1/splits systems=(target-only ${2:+ported}) name
  shift
  for name in "$train" dev test; do
    [ -f "$splits/$name.txt" ] || die "$splits/$name.txt is missing. Start from stage 0, or give --train another split."
  done
  local inputs=(--lexicon "${lexicon:-$target/lexicon.txt}" --dev "$splits/dev.txt" ${lm:+--lm "$lm"})
  local options=(--features "$features" "${inputs[@]}")

  if [ $# -gt 0 ] && reached 1 "pool the source languages"; then
    xlkaldi source build "$@" --out "$work/source" --features "$features" >&2
  fi
  if reached 2 "train on the target alone"; then
    xlkaldi train "$splits/$train.txt" --out "$work/target-only" "${options[@]}" >&2
  fi
  if [ $# -gt 0 ] && reached 3 "port the source to the target"; then
    xlkaldi port "$splits/$train.txt" --out "$work/ported" --source "$work/source" "${options[@]}" >&2
  fi
  if [ "$defaults" = yes ]; then
    systems+=(defaults)
    if reached 4 "port with the defaults: the encoder and the built-in source"; then
      xlkaldi port "$splits/$train.txt" --out "$work/defaults" "${inputs[@]}" >&2
    fi
  fi
  reached 5 "transcribe and score the test set"
  for name in "${systems[@]}"; do
    save "$work/$name.hyp" xlkaldi transcribe "$work/$name" "$splits/test.txt"
    save "$work/$name.json" xlkaldi score "$splits/test.txt" "$work/$name.hyp" --json
  done
  for name in "${systems[@]}"; do
    local front_end=$features
    if [ "$name" = defaults ]; then front_end=encoder; fi
    python3 -c 'import json, sys; print("{:<12} {:<8} WER {wer:5.1f}%  CER {cer:5.1f}%".format(*sys.argv[1:], **json.load(sys.stdin)))' \
      "$name" "$front_end" <"$work/$name.json"
  done
}

# save FILE COMMAND... keeps the command's output only if it succeeds.
save() {
  "${@:2}" >"$1.partial"
  mv "$1.partial" "$1"
}
