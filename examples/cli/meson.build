# The command's own headers are included as "reader/document.hpp".
cli_include = include_directories('.')

subdir('reader')

json_dep = dependency('nlohmann_json')

engine_dep = declare_dependency(
  link_with: static_library('engine', 'engine.cpp', dependencies: allot_dep),
  include_directories: cli_include,
  dependencies: allot_dep)

allot_exe = executable('allot', 'main.cpp', 'scenario/replay.cpp',
  dependencies: [engine_dep, reader_dep, json_dep, dependency('CLI11')],
  install: true)
