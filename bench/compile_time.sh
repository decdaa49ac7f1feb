#!/bin/bash
# Usage: bench/compile_time.sh [COMPILER...]
# Prints the CPU seconds that a file takes at -O0 if it includes allot.hpp and calls `decide`: the best of three runs.
set -eu
cd "$(dirname "$0")/.."
[ $# -gt 0 ] || set -- c++

source='#include "allot/allot.hpp"
allot::Outcome ask(const allot::State<>& state, const allot::Request<>& request) {
  return allot::decide(state, request).outcome();
}'
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
TIMEFORMAT='%U %S'

for compiler; do
  rm -f "$work/times"
  for _ in 1 2 3; do
    { time "$compiler" -std=c++20 -O0 -Iinclude -c -x c++ - -o "$work/ask.o" <<<"$source" 2>&3; } 3>&2 2>>"$work/times"
  done
  awk -v name="$compiler" 'NR == 1 || $1 + $2 < best { best = $1 + $2 } END { printf "%s: %.1f s\n", name, best }' "$work/times"
done
