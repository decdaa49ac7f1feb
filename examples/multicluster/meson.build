multicluster = executable('multicluster', 'main.cpp', dependencies: allot_dep, override_options: ['optimization=0'])

test('example multicluster', find_program('sh'),
  args: ['-c', 'out=$("$0") && printf "%s\\n" "$out" | diff -u "$1" -', multicluster, files('expected.txt')])
