# The command's own headers are included as "reader/document.hpp".
cli_include = include_directories('.')

subdir('reader')

json_dep = dependency('nlohmann_json')

engine_dep = declare_dependency(
  link_with: static_library('engine', 'engine.cpp', dependencies: allot_dep),
  include_directories: cli_include,
  dependencies: allot_dep)

# Each library is one translation unit: parsing the headers is most of the cost.
one_unit = ['unity=on', 'unity_size=100']

# What the commands share: their options, the waves and the output helpers.
command_dep = declare_dependency(
  link_with: static_library('command',
    'command.cpp', 'improvements.cpp', 'output/format.cpp', 'output/json_writer.cpp', 'output/table.cpp',
    'waves/apply_configuration.cpp', 'waves/apply_jobs.cpp', 'waves/pack.cpp', 'waves/playback.cpp', 'waves/read.cpp',
    'waves/references.cpp', 'waves/waves.cpp',
    dependencies: [engine_dep, reader_dep, json_dep],
    override_options: one_unit),
  dependencies: [engine_dep, reader_dep])

overview_lib = static_library('overview',
  'plan/outcomes.cpp', 'plan/plan.cpp', 'plan/plan_json.cpp', 'plan/plan_text.cpp',
  'tree/survey.cpp', 'tree/tree.cpp', 'tree/tree_picture.cpp', 'tree/tree_text.cpp',
  'check/check.cpp', 'check/warnings.cpp',
  dependencies: [command_dep, json_dep],
  override_options: one_unit)

explain_lib = static_library('explain',
  'explain/explain.cpp', 'explain/flavors.cpp', 'explain/json.cpp', 'explain/remedies.cpp', 'explain/sections.cpp',
  'explain/summary.cpp', 'explain/text.cpp', 'explain/words.cpp',
  dependencies: command_dep,
  override_options: one_unit)

simulate_lib = static_library('simulate',
  'simulate/arrivals.cpp', 'simulate/simulate.cpp', 'simulate/study.cpp', 'simulate/study_json.cpp',
  'simulate/study_page.cpp',
  dependencies: command_dep,
  override_options: one_unit)

allot_exe = executable('allot', 'main.cpp', 'scenario/replay.cpp',
  dependencies: [command_dep, json_dep, dependency('CLI11')],
  link_with: [explain_lib, overview_lib, simulate_lib],
  install: true)
