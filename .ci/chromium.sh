# Sourced after egs/path.sh. The report's tests look for chromium on PATH, and are skipped without it.

# need_chromium FOLDER puts it there, from Debian's packages if need be. It fails if they can't be had.
need_chromium() {
  if command -v chromium >/dev/null; then return; fi
  unpack_debian "$1" chromium fonts-dejavu-core || return
  [ -x "$1/usr/lib/chromium/chromium" ] || return # Ubuntu's package only points to a snap
  mkdir -p "$1/launcher"
  printf '%s\n' '<fontconfig><dir prefix="relative">../usr/share/fonts</dir><dir>/usr/share/fonts</dir>' \
    '<cachedir prefix="xdg">fontconfig</cachedir></fontconfig>' >"$1/launcher/fonts.conf"
  # A launcher keeps these libraries away from every other program.
  cat >"$1/launcher/chromium" <<'END'
#!/bin/bash
root=${0%/launcher/*}
for folder in "$root"/{,usr/}lib/*-linux-gnu*{,/pulseaudio}; do libraries+=${libraries:+:}$folder; done
LD_LIBRARY_PATH=$libraries FONTCONFIG_FILE=$root/launcher/fonts.conf exec "$root/usr/lib/chromium/chromium" "$@"
END
  chmod +x "$1/launcher/chromium"
  PATH=$1/launcher:$PATH
}
