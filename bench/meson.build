benchmark_dep = dependency('benchmark')

# This runs the engine as the command has it.
executable('allot-trace-bench', 'trace_bench.cpp', dependencies: [reader_dep, benchmark_dep])

# Here it is compiled in, as it would be into a program that embeds it. The first three files are one unit.
executable('allot-bench', 'scheduler_bench.cpp', 'growth_bench.cpp', 'quota_bench.cpp',
  'policy_bench.cpp', 'time_bench.cpp', 'topology_bench.cpp',
  dependencies: [allot_dep, benchmark_dep], override_options: ['unity=on', 'unity_size=3'])

if with_c_library
  executable('allot-c-bench', 'c_bench.cpp', dependencies: [reader_dep, benchmark_dep], link_with: liballot)
endif
