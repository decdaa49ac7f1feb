project('allot', 'cpp',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=1.0.0',
  default_options: ['cpp_std=c++20', 'warning_level=3', 'buildtype=release', 'b_ndebug=if-release'])

cpp = meson.get_compiler('cpp')

absl_deps = []
foreach name : ['flat_hash_map', 'flat_hash_set', 'hash', 'inlined_vector', 'int128', 'str_format', 'strings', 'time']
  absl_deps += dependency('absl_' + name)
endforeach

allot_dep = declare_dependency(include_directories: 'include', dependencies: absl_deps)
meson.override_dependency('allot', allot_dep)

add_project_arguments('-Wconversion', '-Wshadow', language: 'cpp')

subdir('examples')
subdir('bench')
subdir('tests')
