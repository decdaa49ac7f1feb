test('kube', executable('kube-tests',
  'convert_test.cpp', 'dispatch_test.cpp', 'domain_test.cpp', 'job_test.cpp', 'own_job_test.cpp', 'quantity_test.cpp',
  'quota_dispatcher_test.cpp', 'status_test.cpp', 'validate_workload_test.cpp',
  dependencies: [doctest_dep, reader_dep],
  override_options: test_options))
