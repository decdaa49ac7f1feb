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
  foreach folder : ['c/reclaim', 'go', 'manifests/reclaim', 'python']
    install_subdir(folder, strip_directory: true, install_dir: get_option('datadir') / 'allot' / 'examples' / folder)
  endforeach
endif

controller = executable('allot-controller',
  'controller/controller.cpp', 'controller/encode.cpp', 'controller/jobs.cpp', 'controller/main.cpp',
  'controller/store.cpp', 'controller/workloads.cpp',
  dependencies: reader_dep, override_options: unit_options['0'], install: true)
install_data('controller/connect.py', 'controller/resources.yaml', 'controller/write',
  install_dir: get_option('datadir') / 'allot' / 'controller')
