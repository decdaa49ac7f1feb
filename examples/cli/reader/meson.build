# Files, YAML, JSON and CSV into `kube` objects and plain rows, for the command, the tests and the benchmarks.
reader_sources = files(
  'builder.cpp', 'diagnostics.cpp', 'document.cpp', 'input.cpp', 'json.cpp', 'paths.cpp', 'source.cpp', 'text.cpp',
  'yaml.cpp', 'decode.cpp', 'decode_configuration.cpp', 'decode_core.cpp', 'decode_job.cpp', 'decode_queues.cpp',
  'decode_workload.cpp', 'field.cpp', 'foreign.cpp', 'manifest.cpp', 'scenario.cpp', 'validate.cpp',
  'cells.cpp', 'columns.cpp', 'dates.cpp', 'records.cpp', 'table.cpp', 'trace.cpp')
reader_private_deps = [dependency('yaml-0.1'), dependency('nlohmann_json'), dependency('zlib'), dependency('iconv')]

reader_dep = declare_dependency(
  link_with: static_library('reader', reader_sources,
    include_directories: cli_include,
    dependencies: [allot_dep, reader_private_deps],
    override_options: ['unity=on', 'unity_size=100']),
  include_directories: cli_include,
  dependencies: allot_dep)
