test('reader', executable('reader_tests',
    'block_item_test.cpp',
    'decode_test.cpp', 'document_test.cpp', 'fuzz_seeds_test.cpp', 'manifest_test.cpp', 'scenario_test.cpp',
    'text_test.cpp', 'trace_test.cpp', 'validate_test.cpp',
    dependencies: [doctest_dep, reader_dep],
    override_options: test_options),
  timeout: 300)
