# Sourced. Unpacks Debian packages in a folder of ours: no root, and no change to the system or its package lists.

# private_apt FOLDER ARGUMENT... runs apt-get with all its state in FOLDER.
private_apt() {
  local state=$1
  shift
  apt-get -qq -c "$state/apt.conf" -o Dir::State::Lists="$state/lists" -o Dir::Cache="$state" "$@"
}

# unpack_debian FOLDER PACKAGE... puts the packages, and whatever they need that the system lacks, under FOLDER.
unpack_debian() (
  target=$1
  shift
  [ ! -d "$target" ] || exit 0
  command -v apt-get >/dev/null || die "apt-get is missing. Run this on Debian or Ubuntu, or unpack $* in $target."
  echo "Fetching from Debian: $*" >&2
  mkdir -p "$(dirname "$target")"
  state=$(mktemp -d "$target.partial-XXXXXX")
  trap 'rm -rf "$state"' EXIT
  mkdir -p "$state/lists/partial" "$state/archives/partial"
  # The system's hooks would clean and refresh the system's own caches.
  printf '%s\n' '#clear APT::Update;' "APT::Sandbox::User \"$(id -un)\";" >"$state/apt.conf"
  # One unreachable source fails the update, yet the others may hold all that we need.
  private_apt "$state" update >&2 || true
  unavailable="apt-get cannot fetch $*. Check the network and the sources in /etc/apt."
  plan=$(private_apt "$state" install --simulate --no-install-recommends "$@") || die "$unavailable"
  packages=$({ printf '%s\n' "$@"; sed -n 's/^Inst \([^ ]*\).*/\1/p' <<<"$plan"; } | sort -u)
  (cd "$state/archives" && private_apt "$state" download $packages >&2) || die "$unavailable"
  for archive in "$state"/archives/*.deb; do
    dpkg-deb -x "$archive" "$state/root"
  done
  mv "$state/root" "$target"
)

# need_espeak FOLDER puts espeak-ng on PATH, from Debian's packages if it is not there already.
need_espeak() {
  if command -v espeak-ng >/dev/null; then return; fi
  unpack_debian "$1" espeak-ng espeak-ng-data
  mkdir -p "$1/launcher"
  # A launcher keeps these libraries away from every other program.
  cat >"$1/launcher/espeak-ng" <<'END'
#!/bin/bash
root=${0%/launcher/*}
for folder in "$root"/{,usr/}lib/*-linux-gnu*{,/pulseaudio}; do libraries+=${libraries:+:}$folder; done
data=("$root"/usr/lib/*/espeak-ng-data)
LD_LIBRARY_PATH=$libraries ESPEAK_DATA_PATH=${data%/*} exec "$root/usr/bin/espeak-ng" "$@"
END
  chmod +x "$1/launcher/espeak-ng"
  PATH=$1/launcher:$PATH
}
