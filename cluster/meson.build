cluster_sources = files(
  'drain/budgets.cpp', 'drain/departures.cpp', 'drain/drain.cpp', 'drain/duration.cpp', 'drain/longhorn.cpp',
  'drain/placement.cpp', 'drain/quota.cpp', 'drain/successors.cpp', 'drain/termination.cpp', 'drain/throttling.cpp',
  'explain/containers.cpp', 'explain/ended.cpp', 'explain/pod.cpp', 'explain/unscheduled.cpp', 'explain/workload.cpp',
  'fleet.cpp', 'plan/loss.cpp', 'plan/order.cpp', 'plan/placing.cpp', 'plan/plan.cpp', 'scheduler/candidate.cpp',
  'scheduler/filters.cpp', 'scheduler/limit_ranges.cpp', 'scheduler/neighbours.cpp', 'scheduler/quotas.cpp',
  'simulation.cpp', 'view.cpp', 'where.cpp',
)

cluster_dependencies = [publish]
cluster = declare_dependency(
  link_with: static_library('cluster', cluster_sources, dependencies: cluster_dependencies),
  dependencies: cluster_dependencies,
)
