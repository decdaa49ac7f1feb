test('explain', executable('explain-tests', 'explain_test.cpp', 'property_test.cpp',
  dependencies: [doctest_dep, engine_dep, reader_dep],
  override_options: test_options), timeout: 300)

test('explain/golden', python, args: [files('golden_test.py'), allot_exe], timeout: 300)
