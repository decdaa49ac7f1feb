project('allot', 'cpp',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=1.0.0',
  default_options: ['cpp_std=c++20', 'warning_level=3', 'buildtype=release', 'b_ndebug=if-release'])

description = 'Batch scheduling policy with the decisions of Kueue, as a header-only library'
cpp = meson.get_compiler('cpp')
add_project_arguments('-Wconversion', '-Wshadow', language: 'cpp')
if cpp.get_id() == 'gcc'
  # Most of what g++ makes of these units stays alive, so collecting its garbage before 2 GB only costs time.
  add_project_arguments('--param=ggc-min-heapsize=1000000', language: 'cpp')
endif

# The library.

absl_names = import('fs').read('.packaging/abseil.txt').split()
absl_deps = []
foreach name : absl_names
  absl_deps += dependency('absl_' + name)
endforeach

# range-v3 has no pkg-config file, so without CMake only its headers can be found.
range_dep = dependency('range-v3', required: false, include_type: 'system')
if not range_dep.found()
  cpp.has_header('range/v3/version.hpp', required: true)
endif

allot_dep = declare_dependency(include_directories: 'include', dependencies: [absl_deps, range_dep])
meson.override_dependency('allot', allot_dep)

# Its installation.

install_subdir('include/allot', install_dir: get_option('includedir'))
import('pkgconfig').generate(name: 'allot', description: description, requires: absl_deps,
  install_dir: get_option('datadir') / 'pkgconfig')

with_cmake_package = not meson.is_subproject() and find_program('cmake', required: false).found()
if with_cmake_package
  cmake = import('cmake')
  cmake_dir = get_option('datadir') / 'cmake' / 'allot'
  cmake.write_basic_package_version_file(name: 'allot', version: meson.project_version(),
    compatibility: 'AnyNewerVersion', arch_independent: true, install_dir: cmake_dir)
  cmake.configure_package_config_file(name: 'allot', input: '.packaging/allotConfig.cmake.in', install_dir: cmake_dir,
    configuration: configuration_data({
      'INCLUDEDIR': get_option('includedir'),
      'ABSL_TARGETS': 'absl::' + ';absl::'.join(absl_names)}))
endif

# The rest. `auto` means: if this is no subproject, and what it needs is installed.

cli = get_option('cli').disable_auto_if(meson.is_subproject())
with_cli = true
foreach name : ['yaml-0.1', 'nlohmann_json', 'CLI11', 'zlib', 'icu-uc']
  with_cli = with_cli and dependency(name, required: cli).found()
endforeach

needs_cli = 'it is built on the command: see the option cli'
tests = get_option('tests').disable_auto_if(meson.is_subproject()).require(with_cli, error_message: needs_cli)
doctest_headers = dependency('doctest', required: tests, include_type: 'system')
with_tests = doctest_headers.found() and dependency('rapidcheck', required: tests).found()
benchmarks = get_option('benchmarks').disable_auto_if(meson.is_subproject()).require(with_cli, error_message: needs_cli)
with_benchmarks = dependency('benchmark', required: benchmarks).found()
c_library = get_option('liballot').require(with_cli, error_message: needs_cli)
with_c_library = c_library.enabled() or (c_library.auto() and not meson.is_subproject())

if with_cli
  subdir('examples')
endif
if with_tests
  subdir('tests')
endif
if with_benchmarks
  subdir('bench')
endif

summary({
  'command': with_cli,
  'C library': with_c_library,
  'tests and examples': with_tests,
  'benchmarks': with_benchmarks,
  'CMake package': with_cmake_package}, bool_yn: true)
