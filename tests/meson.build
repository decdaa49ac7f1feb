# Tests are built unoptimised, and each area as one translation unit: parsing the headers is most of the cost.
test_options = ['optimization=0', 'b_ndebug=false', 'unity=on', 'unity_size=100']
test_data = meson.current_source_dir() / 'data'

doctest_dep = declare_dependency(
  link_with: static_library('doctest_main', 'support/doctest_main.cpp',
    dependencies: doctest_headers, override_options: ['optimization=0']),
  dependencies: doctest_headers,
  include_directories: '.',
  compile_args: '-DALLOT_TEST_DATA="@0@"'.format(test_data))

python = find_program('python3')
conform = find_program('support/conform.py')

subdir('allocations')
subdir('cli')
subdir('conformance')
subdir('core')
subdir('docs')
subdir('embedding')
subdir('explain')
subdir('hygiene')
subdir('kube')
subdir('lint')
subdir('properties')
subdir('reader')
subdir('simulate')
subdir('vectors')
