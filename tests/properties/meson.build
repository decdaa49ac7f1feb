# One executable with tests/improvements, since both need the same engine and the same helpers.
test('properties', executable('property-tests',
  'engine_test.cpp', 'history.cpp', 'plain_search.cpp', 'plain_tree.cpp', 'saturation_test.cpp', 'world.cpp',
  '../improvements/promises_test.cpp', '../improvements/switches_test.cpp',
  dependencies: [doctest_dep, engine_dep, reader_dep, dependency('rapidcheck', include_type: 'system')],
  override_options: test_options),
  env: ['RC_PARAMS=seed=1'],
  timeout: 600)
