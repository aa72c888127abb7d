unit_sources = files(
  'unit/trend_test.cpp', 'unit/usage_tracker_test.cpp',
)

# Optimising the tests would take longer than running them.
quick_build = ['optimization=0']
doctest = declare_dependency(
  compile_args: '-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS',
  link_with: static_library('doctest', 'unit/main.cpp', override_options: quick_build),
)

test_programs = {
  'unit-tests': {
    'sources': unit_sources,
    'dependencies': [doctest, cpp.find_library('rapidcheck'), agent, cli],
    'override_options': quick_build,
  },
  'disk-bench': {'sources': files('bench/disk_bench.cpp'), 'dependencies': storage},
}
