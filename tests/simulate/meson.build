test('simulate', python, args: ['-B', files('simulate_test.py'), allot_exe], timeout: 300,
  env: {'PYTHONPATH': meson.current_source_dir() / '..' / 'cli'})

test('simulate-library', executable('simulate-test', 'library_test.cpp',
  dependencies: [allot_dep, doctest_dep], override_options: test_options))
