# Shared by the `run` scripts, which source it from the root of the repository.

build_dir=${BUILD_DIR:-build}
command_packages='g++ meson ninja-build pkgconf cmake libabsl-dev librange-v3-dev libyaml-dev nlohmann-json3-dev
  libcli11-dev zlib1g-dev libicu-dev'
test_packages="$command_packages doctest-dev librapidcheck-dev"
benchmark_packages="$command_packages libbenchmark-dev"

# Installs those of the Debian packages that are missing. Elsewhere, Meson will name what it cannot find.
need_packages() {
  command -v apt-get >/dev/null || return 0
  missing=
  for package in "$@"; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing="$missing $package"
  done
  [ -n "$missing" ] || return 0
  echo "Installing$missing" >&2
  as_root=
  [ "$(id -u)" -eq 0 ] || as_root=sudo
  $as_root apt-get update -qq >&2
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $missing >&2
}

# Sets up $build_dir with these Meson options, or adds them to it. Prints only what goes wrong.
configure() {
  [ ! -f "$build_dir/build.ninja" ] || set -- --reconfigure "$@"
  setup_log=$(meson setup "$@" "$build_dir" 2>&1) || {
    echo "$setup_log" >&2
    return 1
  }
}

# One job a core: more would only take memory.
compile() {
  ninja -C "$build_dir" -k 0 -j "${JOBS:-$(getconf _NPROCESSORS_ONLN)}" "$@" >&2
}

# Runs the tests of $build_dir with these options of `meson test`, and counts them.
run_tests() {
  results=$build_dir/meson-logs/testlog.json
  rm -f "$results"
  outcome=0
  meson test -C "$build_dir" --no-rebuild --print-errorlogs --timeout-multiplier 4 "$@" || outcome=$?
  [ -f "$results" ] || return 1
  passed=$(grep -c '"result": "OK"' "$results" || true)
  echo "$passed passed, $(($(wc -l <"$results") - passed)) failed"
  return $outcome
}
