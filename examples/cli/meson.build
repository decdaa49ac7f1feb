# The command is five translation units, since parsing the headers and instantiating them again is most of a build.
# Names that are private to a file must therefore differ within a unit.

engine_sources = files(
  'engine.cpp', 'compiled/analysis.cpp', 'compiled/over_time.cpp', 'compiled/queries.cpp', 'compiled/settle.cpp')

parser_sources = files(
  'reader/text/diagnostics.cpp', 'reader/text/encoding.cpp', 'reader/text/file.cpp', 'reader/text/input.cpp',
  'reader/text/paths.cpp', 'reader/text/source.cpp', 'reader/text/text.cpp',
  'reader/document/builder.cpp', 'reader/document/document.cpp', 'reader/document/json.cpp', 'reader/document/yaml.cpp')

object_sources = files(
  'compiled/cluster.cpp',
  'reader/manifest/decode.cpp', 'reader/manifest/decode_configuration.cpp', 'reader/manifest/decode_core.cpp',
  'reader/manifest/decode_queues.cpp', 'reader/manifest/decode_topology.cpp', 'reader/manifest/decode_workload.cpp',
  'reader/manifest/field.cpp', 'reader/manifest/foreign.cpp', 'reader/manifest/installers.cpp',
  'reader/manifest/kustomize.cpp', 'reader/manifest/manifest.cpp', 'reader/manifest/unrelated.cpp',
  'reader/manifest/validate.cpp',
  'reader/jobs/app_wrapper.cpp', 'reader/jobs/batch.cpp', 'reader/jobs/decode_jobs.cpp', 'reader/jobs/devices.cpp',
  'reader/jobs/gates.cpp', 'reader/jobs/kubeflow.cpp', 'reader/jobs/pods.cpp', 'reader/jobs/ray.cpp',
  'reader/jobs/role_hash.cpp', 'reader/jobs/settings.cpp', 'reader/jobs/spark.cpp',
  'reader/scenario/scenario.cpp',
  'reader/trace/cells.cpp', 'reader/trace/columns.cpp', 'reader/trace/dates.cpp', 'reader/trace/placement.cpp',
  'reader/trace/records.cpp', 'reader/trace/rows.cpp', 'reader/trace/slurm.cpp', 'reader/trace/table.cpp',
  'reader/trace/trace.cpp', 'reader/trace/workloads.cpp')

command_sources = files(
  'command.cpp', 'durations.cpp', 'flags.cpp', 'improvements.cpp',
  'output/format.cpp', 'output/json_writer.cpp', 'output/machines.cpp', 'output/markdown.cpp', 'output/names.cpp',
  'output/progress.cpp', 'output/table.cpp', 'output/units.cpp',
  'waves/caveats.cpp', 'waves/dump_evidence.cpp', 'waves/dump_watch.cpp', 'waves/merge.cpp', 'waves/node_shortage.cpp',
  'waves/notes.cpp', 'waves/overdrafts.cpp', 'waves/races.cpp', 'waves/read.cpp', 'waves/references.cpp',
  'waves/start.cpp', 'waves/wave_runner.cpp', 'waves/waves.cpp',
  'commands/check/capacity.cpp', 'commands/check/check.cpp', 'commands/check/codes.cpp', 'commands/check/flags.cpp',
  'commands/check/warnings.cpp', 'commands/diff/diff.cpp', 'commands/diff/diff_json.cpp', 'commands/diff/diff_text.cpp',
  'commands/diff/flags.cpp', 'commands/diff/settings.cpp', 'commands/diff/wording.cpp', 'commands/explain/explain.cpp',
  'commands/explain/flags.cpp', 'commands/explain/report/flavors.cpp', 'commands/explain/report/json.cpp',
  'commands/explain/report/placement.cpp', 'commands/explain/report/remedies.cpp', 'commands/explain/report/report.cpp',
  'commands/explain/report/sections.cpp', 'commands/explain/report/summary.cpp', 'commands/explain/report/text.cpp',
  'commands/explain/report/usage.cpp', 'commands/explain/report/words.cpp', 'commands/help/completion.cpp',
  'commands/help/improvement_list.cpp', 'commands/plan/changes_text.cpp', 'commands/plan/flags.cpp',
  'commands/plan/outcomes.cpp', 'commands/plan/outcomes_text.cpp', 'commands/plan/placements.cpp',
  'commands/plan/plan.cpp', 'commands/plan/plan_json.cpp', 'commands/plan/reasons.cpp', 'commands/queue/flags.cpp',
  'commands/queue/queue.cpp', 'commands/queue/starts.cpp', 'commands/replay/flags.cpp', 'commands/replay/replay.cpp',
  'commands/simulate/arrivals.cpp', 'commands/simulate/chart.cpp', 'commands/simulate/directory.cpp',
  'commands/simulate/flags.cpp', 'commands/simulate/output_file.cpp', 'commands/simulate/simulate.cpp',
  'commands/simulate/study.cpp', 'commands/simulate/study_jobs.cpp', 'commands/simulate/study_json.cpp',
  'commands/simulate/study_page.cpp', 'commands/simulate/verdict.cpp', 'commands/tree/flags.cpp',
  'commands/tree/loans.cpp', 'commands/tree/loans_text.cpp', 'commands/tree/rooms.cpp', 'commands/tree/survey.cpp',
  'commands/tree/tree.cpp', 'commands/tree/tree_picture.cpp', 'commands/tree/tree_text.cpp')

# A unit is optimised only as far as its share of a run repays. Where several have a template, the linker takes the
# first, so they are linked whole and with the best first.
unit_options = {}
foreach level : ['0', 'g', '1', '2']
  cap = get_option('optimization') in ['2', '3'] ? ['optimization=' + level] : []
  unit_options += {level: ['unity=on', 'unity_size=1000'] + cap}
endforeach

json_dep = dependency('nlohmann_json')
icu_dep = dependency('icu-uc')

# The command's own headers are included as "reader/document/document.hpp".
cli_headers = declare_dependency(include_directories: '.',
  dependencies: [allot_dep, json_dep, dependency('yaml-0.1'), dependency('zlib'), dependency('absl_time'),
                 icu_dep.partial_dependency(compile_args: true)])
cli_unit = {'dependencies': cli_headers, 'gnu_symbol_visibility': 'inlineshidden'}

engine_lib = static_library('engine', engine_sources, override_options: unit_options['2'], kwargs: cli_unit)
parser_lib = static_library('parsers', parser_sources, override_options: unit_options['2'], kwargs: cli_unit)
object_lib = static_library('objects', object_sources, override_options: unit_options['1'], kwargs: cli_unit)
command_lib = static_library('commands', command_sources, override_options: unit_options['g'], kwargs: cli_unit)
main_lib = static_library('main', 'main.cpp', override_options: unit_options['0'],
  dependencies: [cli_headers, dependency('CLI11')])

reader_dep = declare_dependency(link_with: [object_lib, parser_lib, engine_lib], dependencies: [cli_headers, icu_dep])

# Loading ICU as a shared library would cost more than a small run does.
allot_exe = executable('allot', 'icu_data.cpp',
  link_whole: [engine_lib, parser_lib, object_lib, command_lib, main_lib],
  dependencies: [cli_headers, dependency('icu-uc', static: true)], install: true)
