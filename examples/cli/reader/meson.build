# Files, YAML, JSON and CSV into `kube` objects and plain rows, for the command, the tests and the benchmarks.
reader_options = ['unity=on', 'unity_size=100']

# The part that knows nothing of Kueue: a change to the headers of `kube` does not rebuild it.
reader_parsers = static_library('reader_parsers',
  'block_item.cpp', 'builder.cpp', 'diagnostics.cpp', 'document.cpp', 'input.cpp', 'json.cpp', 'paths.cpp', 'records.cpp', 'source.cpp',
  'text.cpp', 'yaml.cpp',
  include_directories: cli_include,
  dependencies: [allot_dep, dependency('yaml-0.1'), dependency('nlohmann_json'), dependency('zlib'), dependency('iconv')],
  override_options: reader_options)

reader = static_library('reader',
  'cells.cpp', 'columns.cpp', 'dates.cpp', 'decode.cpp', 'decode_configuration.cpp', 'decode_core.cpp',
  'decode_job.cpp', 'decode_queues.cpp', 'decode_workload.cpp', 'field.cpp', 'foreign.cpp', 'manifest.cpp',
  'scenario.cpp', 'table.cpp', 'trace.cpp', 'validate.cpp',
  include_directories: cli_include,
  dependencies: allot_dep,
  link_with: reader_parsers,
  override_options: reader_options)

reader_dep = declare_dependency(link_with: reader, include_directories: cli_include, dependencies: allot_dep)
