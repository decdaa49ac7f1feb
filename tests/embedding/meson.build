# Examples that have a `Scheduler` take it ready compiled, by the route that docs/embedding.md gives.
examples = meson.project_source_root() / 'examples'
foreach name, how : {
    'quickstart': {'dependencies': [schedulers_dep], 'cpp_args': ['-include', 'support/simple_scheduler.hpp']},
    'multicluster': {'dependencies': [reader_dep], 'cpp_args': ['-include', 'engine.hpp']},
    'custom_scheduler': {'dependencies': [allot_dep]}}
  program = executable(name, examples / name / 'main.cpp', override_options: test_options, kwargs: how)
  test(name, find_program('prints.sh'), args: [examples / name / 'output.txt', program], suite: 'embedding')
endforeach

test('controller', python, args: [files('controller_test.py'), controller], suite: 'embedding', timeout: 120)

test('threads', executable('threads-test', 'threads_test.cpp',
    dependencies: [allot_dep, dependency('threads')], override_options: test_options),
  suite: 'embedding')
