#!/usr/bin/env bash
# Runs the tests that need no framework under AddressSanitizer and UndefinedBehaviorSanitizer.
# Needs GCC on Linux. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

python3 -m venv "$work"
"$work/bin/pip" install -q build pytest
"$work/bin/python" -m build -q --sdist --outdir "$work" .
sanitize="-fsanitize=address,undefined -fno-sanitize-recover=all"
CXXFLAGS="$sanitize -O1 -g -fno-omit-frame-pointer -Wall -Wextra -Werror" LDFLAGS=$sanitize \
  "$work/bin/pip" install -q "$work"/*.tar.gz
nm -D "$work"/lib/*/site-packages/tensorcompat/_core*.so | grep -c __asan_report >/dev/null

# Python is not built with the sanitizer, so its runtime is loaded first, and libstdc++ for it to
# see C++ exceptions. Leaks have tests of their own: CPython itself keeps memory at exit.
LD_PRELOAD="$(g++ -print-file-name=libasan.so) $(g++ -print-file-name=libstdc++.so)" \
  ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc \
  "$work/bin/python" -m pytest -q --capture=sys --ignore=tests/hosts --ignore=tests/libraries --ignore=tests/porting "$@"
