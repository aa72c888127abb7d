cluster_sources = files(
  'drain/budgets.cpp', 'drain/departures.cpp', 'drain/drain.cpp', 'drain/duration.cpp', 'drain/longhorn.cpp',
  'drain/placement.cpp', 'drain/quota.cpp', 'drain/successors.cpp', 'drain/termination.cpp', 'drain/throttling.cpp',
  'explain/containers.cpp', 'explain/ended.cpp', 'explain/kubernetes.cpp', 'explain/pod.cpp', 'explain/unscheduled.cpp',
  'explain/workload.cpp', 'fixes/budget.cpp', 'fixes/node_remedies.cpp', 'fixes/placement.cpp',
  'fixes/pod_remedies.cpp', 'fixes/quota.cpp', 'fleet.cpp', 'placing.cpp', 'plan/loss.cpp', 'plan/plan.cpp',
  'plan/quota_ledger.cpp', 'plan/rollout.cpp', 'scheduler/budgets.cpp', 'scheduler/candidate.cpp',
  'scheduler/filter_input.cpp', 'scheduler/filters.cpp', 'scheduler/limit_ranges.cpp', 'scheduler/neighbours.cpp',
  'scheduler/node_classes.cpp', 'scheduler/preemption.cpp', 'scheduler/quotas.cpp', 'scheduler/witness.cpp',
  'simulation.cpp', 'view.cpp', 'where.cpp',
)

cluster_dependencies = [node_summary, kubevirt]
cluster = declare_dependency(
  link_with: static_library('cluster', cluster_sources, dependencies: cluster_dependencies),
  dependencies: cluster_dependencies,
)
