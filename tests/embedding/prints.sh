#!/bin/sh
# Usage: prints.sh FILE PROGRAM
# Succeeds if the program does, and prints exactly what the file holds.
set -eu
output=$("$2")
printf '%s\n' "$output" | diff -u "$1" -
