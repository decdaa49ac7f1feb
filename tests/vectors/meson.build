vectors = executable('allot-vectors', 'main.cpp', 'case.cpp', 'job_ops.cpp', 'cluster_ops.cpp',
  dependencies: [engine_dep, reader_dep, dependency('nlohmann_json')],
  override_options: test_options)

foreach kind : ['dispatch', 'elastic', 'job_start_stop', 'job_to_workload', 'managed_by', 'nomination', 'quantity']
  test('vectors ' + kind, conform,
    args: [test_data / 'cases' / 'functions' / kind + '.jsonl.gz', vectors, kind],
    timeout: 120)
endforeach
