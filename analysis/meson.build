analysis_sources = files(
  'admission/cpu_manager.cpp', 'admission/cpu_pick.cpp', 'admission/cpu_policy.cpp', 'admission/doubts.cpp',
  'admission/fit.cpp', 'admission/machine.cpp', 'admission/numa_hint.cpp', 'admission/numa_spread.cpp',
  'admission/refusals.cpp', 'admission/risks.cpp', 'allocatable.cpp', 'analyze.cpp', 'context.cpp',
  'cpu/accounts.cpp', 'cpu/phantom.cpp', 'cpu/placement.cpp', 'cpu/restart.cpp', 'cpu/uncharged.cpp',
  'drain/budgets.cpp', 'drain/departures.cpp', 'drain/drain.cpp', 'drain/limit_ranges.cpp', 'drain/neighbours.cpp',
  'drain/placement.cpp', 'drain/quota.cpp', 'drain/target.cpp', 'drain/throttling.cpp', 'fleet.cpp',
  'forecast/trend.cpp', 'forecast/trend_cycles.cpp', 'forecast/trend_growth.cpp', 'forecast/trend_history.cpp',
  'forecast/trend_series.cpp', 'node_state.cpp', 'overhead.cpp', 'recall.cpp', 'storage/devices.cpp',
  'storage/limits.cpp', 'storage/pods.cpp', 'storage/pressure.cpp', 'storage/ranking.cpp', 'storage/signals.cpp',
  'summary.cpp',
)

analysis_dependencies = [model]
analysis = declare_dependency(
  link_with: static_library('analysis', analysis_sources, dependencies: analysis_dependencies),
  dependencies: analysis_dependencies,
)
