#!/usr/bin/env bash
# sysroot.sh ARCH FOLDER PACKAGE...
# Unpacks Debian packages of any architecture into a new FOLDER, with all that they depend on, to cross-compile against.
# They come from this machine's apt sources. It needs no root, runs nothing from them, and leaves apt's state alone.
set -euo pipefail
(($# > 2)) || { echo "usage: $0 ARCH FOLDER PACKAGE..." >&2 && exit 2; }
arch=$1 folder=$(realpath --canonicalize-missing "$2")
shift 2

mkdir --parents "$(dirname "$folder")"
work=$(mktemp --directory "$folder.XXXXXX")
trap 'rm -rf "$work"' EXIT
root=$work/root
mkdir --parents "$work"/{lists,cache/archives}/partial "$root/var/lib/dpkg/info"
touch "$work/status"
cat >"$work/apt.conf" <<END
#clear APT::Architectures;
#clear APT::Update;
APT::Architecture "$arch";
APT::Sandbox::User "$(id --user --name)";
Acquire::Languages "none";
Dir::Cache "$work/cache";
Dir::State "$work";
Dir::State::Status "$work/status";
END
apt-get -qq --config-file "$work/apt.conf" update
apt-get -qq --config-file "$work/apt.conf" install --download-only --no-install-recommends libc6-dev libstdc++6 "$@"

for package in "$work"/cache/archives/*.deb; do
  # As dpkg keeps them: which package has a file, its source, and what a program that links it must depend on.
  # shellcheck disable=SC2016
  info=$root/var/lib/dpkg/info/$(dpkg-deb --showformat='${Package}:${Architecture}' --show "$package")
  dpkg-deb --vextract "$package" "$root" | sed 's|^\.||; s|/$||' >"$info.list"
  dpkg-deb --control "$package" "$work/control"
  cat "$work/control/control" - <<<$'Status: install ok unpacked\n' >>"$root/var/lib/dpkg/status"
  [[ ! -f $work/control/shlibs ]] || mv "$work/control/shlibs" "$info.shlibs"
  rm -r "$work/control"
done

# An absolute link would lead to this machine's own files.
find "$root" -type l -lname '/*' -print0 | while IFS= read -r -d '' link; do
  target=$(realpath --canonicalize-missing --no-symlinks --relative-to="${link%/*}" "$root$(readlink "$link")")
  ln --symbolic --force --no-dereference "$target" "$link"
done
mv --no-target-directory "$root" "$folder"
