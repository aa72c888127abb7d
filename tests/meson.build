unit_sources = files(
  'fuzz/targets.cpp', 'support/expect.cpp', 'support/random.cpp', 'unit/admission_test.cpp', 'unit/affinity_test.cpp',
  'unit/annotation_test.cpp', 'unit/api_threads_test.cpp', 'unit/cgroup_test.cpp', 'unit/cpu_accounts_test.cpp',
  'unit/document_test.cpp', 'unit/eviction_pods_test.cpp', 'unit/eviction_signals_test.cpp', 'unit/fields_test.cpp',
  'unit/findings_test.cpp', 'unit/fuzz_seeds_test.cpp', 'unit/kubelet_test.cpp', 'unit/ledger_test.cpp',
  'unit/memory_test.cpp', 'unit/mounts_test.cpp', 'unit/numa_admission_test.cpp', 'unit/owners_test.cpp',
  'unit/pacer_test.cpp', 'unit/pressure_test.cpp', 'unit/properties_test.cpp', 'unit/released_test.cpp',
  'unit/requests_test.cpp', 'unit/selectors_test.cpp', 'unit/series_test.cpp', 'unit/state_file_test.cpp',
  'unit/text_test.cpp', 'unit/threads_test.cpp', 'unit/trend_test.cpp', 'unit/unknowns_test.cpp',
  'unit/usage_tracker_test.cpp', 'unit/values_test.cpp',
)

# Optimising the tests would take longer than running them.
quick_build = ['optimization=0']

doctest = declare_dependency(
  compile_args: '-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS',
  link_with: static_library('doctest', 'unit/main.cpp', override_options: quick_build),
)

scene_dependencies = [publish, kubelet]
scene = declare_dependency(
  link_with: static_library('scene', 'support/scene.cpp', dependencies: scene_dependencies, override_options: quick_build),
  dependencies: scene_dependencies,
)

test_programs = {
  'unit-tests': {
    'sources': unit_sources,
    'cpp_args': '-DHEADROOM_TESTS_DIR="@0@"'.format(meson.current_source_dir()),
    'dependencies': [scene, doctest, cpp.find_library('rapidcheck'), agent, cli, extender],
    'override_options': quick_build,
  },
  # Calls no gRPC, which ThreadSanitizer cannot see into.
  'thread-tests': {
    'sources': files('unit/api_threads_test.cpp', 'unit/threads_test.cpp', 'support/expect.cpp'),
    'dependencies': [scene, doctest, storage],
    'override_options': quick_build,
  },
  'disk-bench': {'sources': files('bench/disk_bench.cpp'), 'dependencies': storage},
  'fit-bench': {'sources': files('bench/fit_bench.cpp'), 'dependencies': scene},
}

if cpp.get_id() == 'clang'
  test_programs += {'fuzz': {
    'sources': files('fuzz/main.cpp', 'fuzz/targets.cpp'),
    'dependencies': [agent, cli],
    'link_args': '-fsanitize=fuzzer',
    'build_by_default': false,
  }}
endif
