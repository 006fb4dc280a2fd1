#!/bin/sh
# Installs whichever Debian packages of the named groups are missing.
set -eu

packages_of() {
  case $1 in
    build) echo g++ binutils cmake ninja-build ccache python3 debian-archive-keyring \
      libboost1.81-dev libfmt-dev libspdlog-dev libgmp-dev libdragonbox-dev libfast-float-dev ;;
    cross) echo g++-aarch64-linux-gnu qemu-user ;;
    test) echo libgtest-dev libgmock-dev librapidcheck-dev clang gdb valgrind linux-perf time graphviz ;;
    fuzz) echo libclang-rt-dev ;;
    package) echo help2man dpkg-dev file ;;
    lint) echo clang-format clang-tidy mypy ;;
    bench) echo llvm-19 time ;;
    *) echo "$0: no group is called '$1'" >&2 && exit 2 ;;
  esac
}

wanted=
for group in "$@"; do wanted="$wanted $(packages_of "$group")"; done

if ! command -v apt-get > /dev/null; then
  echo "This system has no apt-get. If the build fails, install its equivalents of:$wanted" >&2
  exit 0
fi

missing=
for package in $wanted; do
  dpkg-query -W -f '${Status}\n' "$package" 2> /dev/null | grep -q 'ok installed' || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

sudo=
if [ "$(id -u)" != 0 ]; then
  answer=n
  if [ -t 0 ] && command -v sudo > /dev/null; then
    printf 'Missing packages:%s\nInstall them with sudo? [y/N] ' "$missing"
    read -r answer
  fi
  case $answer in
    [yY]*) sudo=sudo ;;
    *) echo "Run this as root, then try again: apt-get install$missing" >&2 && exit 1 ;;
  esac
fi

echo "Installing$missing"
$sudo apt-get -q update
$sudo env DEBIAN_FRONTEND=noninteractive apt-get -qy -o DPkg::Lock::Timeout=300 install --no-install-recommends $missing
