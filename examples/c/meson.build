c_sources = files('abi.cpp', 'answers.cpp', 'jobs.cpp', 'objects.cpp', 'outcome.cpp', 'saved.cpp')
c_lib = static_library('c', c_sources, override_options: unit_options['1'], dependencies: cli_headers)

liballot = shared_library('allot', link_whole: [engine_lib, parser_lib, object_lib, c_lib], link_with: command_lib,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'liballot.map', link_depends: 'liballot.map',
  dependencies: [cli_headers, icu_dep], soversion: 1, install: true)

import('pkgconfig').generate(name: 'allot-c', description: 'The C interface of allot',
  libraries: ['-L${libdir}', '-lallot'])
