test('simulate', python, args: ['-B', files('simulate_test.py'), allot_exe], timeout: 300,
  env: {'PYTHONPATH': meson.current_source_dir() / '..' / 'cli'})
