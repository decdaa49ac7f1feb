vectors = executable('allot-vectors', 'main.cpp', 'case.cpp', 'job_ops.cpp', 'kind_ops.cpp', 'cluster_ops.cpp',
  dependencies: reader_dep,
  override_options: test_options)

foreach kind : ['dispatch', 'elastic', 'job_start_stop', 'job_to_workload', 'job_types', 'managed_by',
                'nomination', 'quantity']
  test('vectors ' + kind, conform,
    args: [test_data / 'cases' / 'functions' / kind + '.jsonl.gz', vectors, kind],
    timeout: 120)
endforeach
