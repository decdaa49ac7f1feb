headers = run_command(python, files('headers.py'), 'list', check: true).stdout().split()
all_headers = configure_file(input: 'all_headers.hpp.in', output: 'all_headers.hpp',
  configuration: {'INCLUDES': '#include "' + '"\n#include "'.join(headers) + '"'})

test('two units', executable('hygiene-test', 'first_unit.cpp', 'second_unit.cpp', all_headers,
    cpp_args: ['-fno-exceptions', '-fno-rtti', cpp.get_supported_arguments('-fno-sanitize=vptr')],
    dependencies: allot_dep,
    override_options: ['optimization=0', 'b_ndebug=false', 'unity=off']),
  args: meson.project_version(), suite: 'hygiene')

test('includes and macros', python, args: [files('headers.py'), 'rules'], suite: 'hygiene')

test('concept messages', python, suite: 'hygiene', timeout: 120,
  args: [files('concepts_test.py'), meson.project_build_root() / 'compile_commands.json'])

test('one engine', python, suite: 'hygiene',
  args: [files('once_test.py'), engine_lib, object_lib, command_lib, with_c_library ? c_lib : []])

test('braces', executable('braces-test', 'braces_test.cpp', dependencies: allot_dep, override_options: test_options),
  suite: 'hygiene')
