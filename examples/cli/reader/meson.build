# Files, YAML, JSON and CSV into `kube` objects and plain rows, for the command, the tests and the benchmarks.
reader_options = ['unity=on', 'unity_size=100']

# The part that knows nothing of Kueue: a change to the headers of `kube` does not rebuild it.
reader_parsers = static_library('reader_parsers',
  'document/block_item.cpp', 'document/builder.cpp', 'text/diagnostics.cpp', 'document/document.cpp', 'text/input.cpp', 'document/json.cpp', 'text/paths.cpp', 'trace/records.cpp', 'text/source.cpp',
  'text/text.cpp', 'document/yaml.cpp',
  include_directories: cli_include,
  dependencies: [allot_dep, dependency('yaml-0.1'), dependency('nlohmann_json'), dependency('zlib'), dependency('iconv')],
  override_options: reader_options)

reader = static_library('reader',
  'trace/cells.cpp', 'trace/columns.cpp', 'trace/dates.cpp', 'manifest/decode.cpp', 'manifest/decode_configuration.cpp', 'manifest/decode_core.cpp',
  'manifest/decode_job.cpp', 'manifest/decode_queues.cpp', 'manifest/decode_workload.cpp', 'manifest/field.cpp', 'manifest/foreign.cpp', 'manifest/manifest.cpp',
  'scenario/scenario.cpp', 'trace/table.cpp', 'trace/trace.cpp', 'manifest/validate.cpp',
  include_directories: cli_include,
  dependencies: allot_dep,
  link_with: reader_parsers,
  override_options: reader_options)

reader_dep = declare_dependency(link_with: reader, include_directories: cli_include, dependencies: allot_dep)
