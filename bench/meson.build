benchmark_dep = dependency('benchmark')

# The engine is compiled into each benchmark, as it would be into a program that embeds it.
executable('allot-trace-bench', 'trace_bench.cpp', dependencies: [reader_dep, benchmark_dep])
executable('allot-bench', 'growth_bench.cpp', 'policy_bench.cpp', 'quota_bench.cpp', 'scheduler_bench.cpp',
  'time_bench.cpp', 'topology_bench.cpp', dependencies: [allot_dep, benchmark_dep])

if with_c_library
  executable('allot-c-bench', 'c_bench.cpp', dependencies: [reader_dep, benchmark_dep], link_with: liballot)
endif
