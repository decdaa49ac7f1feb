# Tests are built unoptimised, and each program as one translation unit: the headers are most of the cost. Names that
# are private to a file must therefore differ within a program.
test_options = ['optimization=0', 'b_ndebug=false', 'unity=on', 'unity_size=1000']
test_data = meson.current_source_dir() / 'data'

doctest_dep = declare_dependency(
  link_with: static_library('doctest_main', 'support/doctest_main.cpp',
    dependencies: doctest_headers, override_options: ['optimization=0']),
  dependencies: doctest_headers,
  include_directories: '.',
  compile_args: '-DALLOT_TEST_DATA="@0@"'.format(test_data))

python = find_program('python3')
conform = find_program('support/conform.py')

# The schedulers of the tests' domains, compiled once.
schedulers_dep = declare_dependency(
  link_with: static_library('schedulers', 'support/simple_scheduler.cpp', 'support/zones_scheduler.cpp',
    dependencies: allot_dep, override_options: test_options),
  include_directories: '.',
  dependencies: allot_dep)

# The library on its own.
core_sources = files(
  'base/containers_test.cpp',
  'engine/callbacks_test.cpp', 'engine/changes_test.cpp', 'engine/cycle_test.cpp', 'engine/lifecycle_test.cpp',
  'engine/outside_test.cpp', 'engine/queue_parts_test.cpp', 'engine/restart_test.cpp', 'engine/settle_test.cpp',
  'engine/usage_test.cpp', 'engine/workload_parts_test.cpp',
  'explain/diff_test.cpp', 'explain/explain_test.cpp',
  'lint/lint_test.cpp',
  'model/names_test.cpp', 'model/uid_test.cpp',
  'policy/deadline_test.cpp', 'policy/flavors_test.cpp', 'policy/misuse_test.cpp', 'policy/order_test.cpp',
  'policy/own_loop_test.cpp', 'policy/plan_test.cpp', 'policy/preemption_test.cpp', 'policy/shortcuts_test.cpp',
  'policy/quota_dispatcher_test.cpp', 'policy/take_back_test.cpp',
  'quota/amendment_test.cpp', 'quota/state_test.cpp', 'quota/tree_test.cpp',
  'simulate/library_test.cpp',
  'time/backfill_test.cpp', 'time/earliest_start_test.cpp', 'time/forecast_test.cpp',
  'topology/placement_test.cpp', 'topology/promises_test.cpp', 'topology/scheduler_test.cpp',
  'topology/tutorial_test.cpp')

test('core', executable('core-tests', core_sources, dependencies: [schedulers_dep, doctest_dep],
  override_options: test_options), timeout: 600)

# What stands on the command's reader and its engine.
kube_sources = files(
  'kube/cluster_test.cpp', 'kube/convert_test.cpp', 'kube/dispatch_test.cpp', 'kube/domain_test.cpp',
  'kube/job_test.cpp', 'kube/kinds_test.cpp', 'kube/own_job_test.cpp', 'kube/quantity_test.cpp',
  'kube/status_test.cpp', 'kube/topology_test.cpp', 'kube/validate_workload_test.cpp',
  'reader/decode_test.cpp', 'reader/document_test.cpp', 'reader/folder_test.cpp', 'reader/fuzz_seeds_test.cpp',
  'reader/manifest_test.cpp', 'reader/scenario_test.cpp', 'reader/text_test.cpp', 'reader/trace_test.cpp',
  'reader/validate_test.cpp',
  'explain/property_test.cpp',
  'properties/engine_test.cpp', 'properties/history.cpp', 'properties/plain_search.cpp', 'properties/plain_tree.cpp',
  'properties/saturation_test.cpp', 'properties/world.cpp',
  'improvements/promises_test.cpp', 'improvements/switches_test.cpp')

test('kube', executable('kube-tests', kube_sources,
    dependencies: [doctest_dep, reader_dep, dependency('rapidcheck', include_type: 'system')],
    override_options: test_options),
  env: ['RC_PARAMS=seed=1'], timeout: 600)

# A program of its own, since it replaces operator new.
test('allocations', executable('allocations-test', 'allocations/allocations_test.cpp',
  dependencies: [schedulers_dep, doctest_dep], override_options: test_options))

if with_c_library
  test('c', executable('c-tests', 'bindings/c_test.cpp', dependencies: [allot_dep, doctest_dep, json_dep],
    link_with: liballot, override_options: test_options), timeout: 120)
endif

# The command, as a user runs it.
foreach name : ['cli/answers', 'cli/apply', 'cli/assumptions', 'cli/check', 'cli/diff', 'cli/dumps', 'cli/kinds',
                'cli/placement', 'cli/plan', 'cli/reports', 'cli/safe_placement', 'cli/shell', 'cli/situations',
                'cli/surprises', 'cli/tree', 'cli/usage', 'cli/verdicts', 'cli/waves', 'docs/backfill_table',
                'docs/docs', 'explain/golden', 'simulate/history', 'simulate/simulate', 'time/queue']
  test(name, python, args: ['-B', files(name + '_test.py'), allot_exe], timeout: 300,
    suite: name == 'docs/backfill_table' ? 'slow' : [], env: {'PYTHONPATH': meson.current_source_dir() / 'cli'})
endforeach

subdir('conformance')
subdir('embedding')
subdir('vectors')

# These are about compiling, and give a sanitizer nothing to see.
if get_option('b_sanitize') == 'none'
  subdir('hygiene')
endif
