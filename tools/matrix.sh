#!/usr/bin/env bash
# Builds the sdist alone on each CPython, and runs the tests that need no framework there.
# Usage: tools/matrix.sh [3.10 ... 3.14t]    Needs micromamba, for conda-forge's interpreters.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

python3 -m venv "$work/build"
"$work/build/bin/pip" install -q build
"$work/build/bin/python" -m build -q --sdist --outdir "$work" .

for version in ${*:-3.10 3.11 3.12 3.13 3.14 3.14t}; do
  echo "== CPython $version"
  case $version in
    *t) package=python-freethreading=${version%t} ;;
    *) package=python=$version ;;
  esac
  micromamba create -q -y -p "$work/$version" -c conda-forge "$package" pip
  python=$work/$version/bin/python
  # The oldest is built as a version newer than we know would be: on CPython's public API alone.
  [ "$version" = 3.10 ] && api=-DTENSORCOMPAT_PUBLIC_API || api=
  CXXFLAGS="-O2 -Wall -Wextra -Werror $api" "$python" -m pip install -q "$work"/*.tar.gz pytest
  "$python" -m pytest -q -p no:cacheprovider --ignore=tests/hosts --ignore=tests/libraries --ignore=tests/porting
done
