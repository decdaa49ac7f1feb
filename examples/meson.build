subdir('cli')

if with_tests
  # The tests run these. They are not optimised, which would only make the build longer.
  example_options = ['optimization=0', 'b_ndebug=false', 'unity=on']

  quickstart = executable('allot-quickstart', 'quickstart/main.cpp',
    dependencies: allot_dep, override_options: example_options)
  custom_scheduler = executable('allot-custom-scheduler', 'custom_scheduler/main.cpp',
    dependencies: allot_dep, override_options: example_options)
  controller = executable('allot-controller', 'controller/controller.cpp', 'controller/main.cpp', 'controller/patch.cpp',
    dependencies: [engine_dep, reader_dep, json_dep], override_options: example_options)
  subdir('multicluster')
endif
