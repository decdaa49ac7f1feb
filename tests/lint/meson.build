test('lint', executable('lint-test', 'lint_test.cpp',
  dependencies: [allot_dep, doctest_dep], override_options: test_options))
