# A program of its own, since it replaces operator new.
test('allocations', executable('allocations-test', 'allocations_test.cpp',
  dependencies: [allot_dep, doctest_dep], override_options: test_options))
