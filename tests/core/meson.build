# One executable for the tests of model/, quota/, policy/ and engine/, so that the engine is compiled once.
test('core', executable('core-test',
  files(
    '../engine/changes_test.cpp',
    '../engine/cycle_test.cpp',
    '../engine/lifecycle_test.cpp',
    '../engine/settle_test.cpp',
    '../model/text_test.cpp',
    '../policy/deadline_test.cpp',
    '../policy/flavors_test.cpp',
    '../policy/order_test.cpp',
    '../policy/preemption_test.cpp',
    '../quota/state_test.cpp',
    '../quota/tree_test.cpp',
  ),
  dependencies: [allot_dep, doctest_dep], override_options: test_options))
