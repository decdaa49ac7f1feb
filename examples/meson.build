subdir('cli')

# Not in the command's folder, since the script for bash has the command's name.
if meson.can_run_host_binaries()
  foreach shell, path : {'bash': 'bash-completion/completions/allot', 'zsh': 'zsh/site-functions/_allot'}
    custom_target(output: import('fs').name(path), command: [allot_exe, 'completion', shell], capture: true,
      install: true, install_dir: get_option('datadir') / import('fs').parent(path))
  endforeach
endif

if with_c_library
  subdir('c')
endif

controller = executable('allot-controller',
  'controller/controller.cpp', 'controller/encode.cpp', 'controller/jobs.cpp', 'controller/main.cpp',
  'controller/store.cpp', 'controller/workloads.cpp',
  dependencies: reader_dep, override_options: unit_options['0'])

if with_tests
  # The tests run these. They are not optimised, which would only make the build longer.
  small = {'dependencies': allot_dep, 'override_options': ['optimization=0', 'b_ndebug=false']}
  quickstart = executable('allot-quickstart', 'quickstart/main.cpp', kwargs: small)
  custom_scheduler = executable('allot-custom-scheduler', 'custom_scheduler/main.cpp', kwargs: small)
  multicluster = executable('allot-multicluster', 'multicluster/main.cpp', kwargs: small)
endif
