# Sourced by the recipes, test.sh and .ci/run. Puts xlkaldi on PATH: the active environment's, or else one in .venv.

set -euo pipefail
checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
. "$checkout/egs/debian.sh"

die() {
  echo "error: $*" >&2
  exit 1
}

# has_packages NAME... succeeds if python3 has them installed. -I keeps a stray egg-info in the checkout from counting.
has_packages() {
  python3 -I -c 'import importlib.metadata as m, sys; [m.version(name) for name in sys.argv[1:]]' "$@" 2>/dev/null
}

# use_environment [test] makes xlkaldi available, with the test tools if asked.
use_environment() {
  local venv=$checkout/.venv needed=(xlkaldi ${1:+pytest pytest-timeout pytest-xdist hypothesis build ruff mypy distributed kaldialign transformers})
  if has_packages "${needed[@]}"; then return; fi
  if [ ! -x "$venv/bin/python3" ]; then
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 10))' || die "python3 must be Python 3.10 or newer."
    python3 -m venv --without-pip "$venv"
  fi
  PATH=$venv/bin:$PATH
  if has_packages "${needed[@]}" && [ ! "$checkout/setup.cfg" -nt "$venv/installed" ]; then return; fi
  echo "Installing xlkaldi in $venv" >&2
  # Debian's Python comes without ensurepip.
  if ! has_packages pip && ! python3 -m ensurepip --default-pip &>/dev/null; then
    unpack_debian "$venv/debian" python3-pip-whl
    local wheel=("$venv"/debian/usr/share/python-wheels/pip-*.whl)
    python3 "$wheel/pip" install --quiet --no-index "$wheel"
  fi
  python3 -m pip install --quiet --editable "$checkout${1:+[$1]}" >&2 || die "pip cannot install xlkaldi; see above."
  # KenLM is published only as source, and the other tests need no compiler.
  if [ -n "${1:-}" ] && ! python3 -m pip install --quiet --editable "$checkout[kenlm]" &>"$venv/kenlm.log"; then
    echo "KenLM cannot be built, which takes g++ and Python's headers; see $venv/kenlm.log." >&2
  fi
  touch "$venv/installed"
}
