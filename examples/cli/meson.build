# The command's own headers are included as "reader/document/document.hpp".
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
  'commands/plan/outcomes.cpp', 'commands/plan/plan.cpp', 'commands/plan/plan_json.cpp', 'commands/plan/plan_text.cpp',
  'commands/tree/survey.cpp', 'commands/tree/tree.cpp', 'commands/tree/tree_picture.cpp', 'commands/tree/tree_text.cpp',
  'commands/check/check.cpp', 'commands/check/warnings.cpp',
  dependencies: [command_dep, json_dep],
  override_options: one_unit)

explain_lib = static_library('explain',
  'commands/explain/explain.cpp', 'commands/explain/flavors.cpp', 'commands/explain/json.cpp', 'commands/explain/remedies.cpp', 'commands/explain/sections.cpp',
  'commands/explain/summary.cpp', 'commands/explain/text.cpp', 'commands/explain/words.cpp',
  dependencies: command_dep,
  override_options: one_unit)

simulate_lib = static_library('simulate',
  'commands/simulate/arrivals.cpp', 'commands/simulate/simulate.cpp', 'commands/simulate/study.cpp', 'commands/simulate/study_json.cpp',
  'commands/simulate/study_page.cpp',
  dependencies: command_dep,
  override_options: one_unit)

allot_exe = executable('allot', 'main.cpp', 'commands/replay/replay.cpp',
  dependencies: [command_dep, json_dep, dependency('CLI11')],
  link_with: [explain_lib, overview_lib, simulate_lib],
  install: true)
