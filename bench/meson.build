benchmark_dep = dependency('benchmark')

# The engine is compiled into each benchmark, as it would be into a program that embeds it.
trace_bench = executable('allot-trace-bench', 'trace_bench.cpp', dependencies: [reader_dep, json_dep, benchmark_dep])
executable('allot-bench', 'policy_bench.cpp', 'scheduler_bench.cpp', dependencies: [allot_dep, benchmark_dep])
