#!/usr/bin/env bash
# licenses.sh BUILD SYSROOT FOLDER [NAME=PATH...]
# Fills FOLDER with the licence texts of the Debian packages that went into the programs of the Ninja build BUILD, and of
# those that own each PATH, which is shipped as NAME. SYSROOT is empty for this machine's own architecture.
# The compiler and the linker say what they have read, so there is no list to keep.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C
(($# > 2)) || { echo "usage: $0 BUILD SYSROOT FOLDER [NAME=PATH...]" >&2 && exit 2; }
packaging=$(dirname "$(realpath "$0")")
build=$(realpath "$1") sysroot=${2:+$(realpath "$2")} folder=$(realpath --canonicalize-missing "$3")
shipped=("${@:4}")
programs=(bin/nodesmith bin/nodesmith-guard bin/nodesmith-envd)
cd "$build"

die() {
  echo "licenses.sh: $*" >&2
  exit 1
}

# Prints a name and a path for each file that has been used. Here and below, tabs separate the fields.
used_files() {
  local path pair
  ninja -t inputs "${programs[@]}" | grep '\.o$' | xargs ninja -t deps | sed --quiet 's/^    //p' | sort --unique |
    xargs --delimiter='\n' realpath | sed 's/^/headers\t/'
  sed --quiet --regexp-extended 's/^LOAD (.*\.[ao])$/\1/p' "${programs[@]/%/.map}" | sort --unique |
    while read -r path; do printf '%s\t%s\n' "${path##*/}" "$(realpath "$path")"; done
  for pair in "${shipped[@]}"; do printf '%s\t%s\n' "${pair%%=*}" "$(realpath "${pair#*=}")"; done
}

# Turns each of those that is not ours into its package, that package's root and the name.
# A cross compiler's own headers and libraries are outside the sysroot.
owners() {
  awk -F '\t' -v project="${packaging%/*}/" -v build="$build/" -v sysroot="$sysroot" '
    # dpkg lists some files of /usr/lib under /lib, which is a link to it.
    function key(root, path) { sub(/^\/usr\//, "/", path); return root path }
    !lines_of_use {
      root = package = FILENAME
      sub(/\/var\/lib\/dpkg\/info\/[^\/]*$/, "", root)
      gsub(/.*\/|\.list$/, "", package)
      owner[key(root, $0)] = package "\t" root "/"
      next
    }
    {
      root = sysroot != "" && index($2, sysroot "/") == 1 ? sysroot : ""
      if (root == "" && (index($2, project) == 1 || index($2, build) == 1)) next
      file = key(root, substr($2, length(root) + 1))
      if (!(file in owner)) {
        print "licenses.sh: no Debian package has " $2 ", so its licence is not known" >"/dev/stderr"
        exit 1
      }
      print owner[file] "\t" $1
    }
  ' /var/lib/dpkg/info/*.list ${sysroot:+"$sysroot"/var/lib/dpkg/info/*.list} lines_of_use=1 -
}

uses=$(used_files | owners | sort --unique)
rm -rf "$folder"
install -D --mode=0644 "$packaging/licenses.txt" "$folder/README"
install -D --mode=0644 --target-directory="$folder/common-licenses" /usr/share/common-licenses/*
install --mode=0644 /dev/stdin "$folder/index.tsv" <<<$'package\tsource\tsource version\tbuilt using\tfiles'

cut --fields=1,2 <<<"$uses" | uniq | while IFS=$'\t' read -r package root; do
  text=${root}usr/share/doc/${package%:*}/copyright
  [[ -s $text ]] || die "$package is in the build, but its licence text $text is missing"
  install -D --mode=0644 "$text" "$folder/copyright/${package%:*}"
  # shellcheck disable=SC2016
  dpkg-query --admindir="${root}var/lib/dpkg" --show \
    --showformat='${Package}\t${source:Package}\t${source:Version}\t${Built-Using}\t' "$package"
  awk -F '\t' -v package="$package" '$1 == package { print $3 }' <<<"$uses" | paste --serial --delimiters=' '
done >>"$folder/index.tsv"

grep --no-filename --only-matching 'common-licenses/[-.[:alnum:]]*[[:alnum:]]' "$folder"/copyright/* | sort --unique |
  while read -r text; do
    [[ -s $folder/$text ]] || die "a licence refers to /usr/share/$text, which is missing"
  done
