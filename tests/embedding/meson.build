foreach name, program : {'quickstart': quickstart, 'custom_scheduler': custom_scheduler, 'multicluster': multicluster}
  test(name, find_program('prints.sh'), suite: 'embedding',
    args: [meson.project_source_root() / 'examples' / name / 'output.txt', program])
endforeach

test('controller', python, args: [files('controller_test.py'), controller], suite: 'embedding', timeout: 120)

test('threads', executable('threads-test', 'threads_test.cpp',
    dependencies: [allot_dep, dependency('threads')], override_options: test_options),
  suite: 'embedding')
