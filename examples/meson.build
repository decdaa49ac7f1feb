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
  dependencies: reader_dep, override_options: unit_options['0'], install: true)
