analysis_sources = files(
  'accounts.cpp', 'admission/admit.cpp', 'admission/allocation.cpp', 'admission/cpu_manager.cpp',
  'admission/cpu_pick.cpp', 'admission/demand.cpp', 'admission/device_manager.cpp', 'admission/fit.cpp',
  'admission/hints.cpp', 'admission/largest.cpp', 'admission/memory_manager.cpp', 'admission/numa_spread.cpp',
  'admission/reason_text.cpp', 'admission/resize.cpp', 'admission/topology_manager.cpp', 'admission/wording.cpp',
  'allocatable.cpp', 'analyze.cpp', 'assessment.cpp', 'cpu/accounts.cpp', 'cpu/assignments.cpp', 'cpu/phantom.cpp',
  'cpu/use.cpp', 'findings/admission_runaway.cpp', 'findings/catalogue.cpp', 'findings/cpuset_drift.cpp',
  'findings/exclusive_cpu_on_reserved.cpp', 'findings/exclusive_cpus_disturbed.cpp', 'findings/finding_set.cpp',
  'findings/hidden_disk_usage.cpp', 'findings/inherited_affinity.cpp', 'findings/kubelet_down.cpp',
  'findings/kubelet_restart_unsafe.cpp', 'findings/leaked_init_cpus.cpp', 'findings/logs_outrun_rotation.cpp',
  'findings/memory_limit_forecast.cpp', 'findings/memory_reservation.cpp', 'findings/no_disk_threshold.cpp',
  'findings/node_condition.cpp', 'findings/oom_killed.cpp', 'findings/overhead_charged_twice.cpp',
  'findings/overhead_mismatch.cpp', 'findings/own_limit.cpp', 'findings/phantom_cpu_request.cpp',
  'findings/pressure_forecast.cpp', 'findings/reserved_cpus_saturated.cpp', 'findings/rule.cpp',
  'findings/storage_limit_forecast.cpp', 'findings/stranded_siblings.cpp', 'findings/unknown_kubelet_setting.cpp',
  'findings/unwatched_filesystem.cpp', 'findings/volume_full_forecast.cpp', 'fixes/edits.cpp', 'fixes/findings.cpp',
  'fixes/owner.cpp', 'fixes/search.cpp', 'forecast/history.cpp', 'forecast/owners.cpp', 'forecast/trend.cpp',
  'forecast/trend_floor.cpp', 'forecast/trend_growth.cpp', 'forecast/trend_history.cpp', 'forecast/trend_series.cpp',
  'forecast/trend_steady.cpp', 'memory/allocatable.cpp', 'memory/oom_kills.cpp', 'memory/oom_wording.cpp',
  'node_state.cpp', 'numa/device_pool.cpp', 'numa/memory_pool.cpp', 'overhead.cpp', 'pressure/blame.cpp',
  'pressure/by_owner.cpp', 'pressure/incidents.cpp', 'pressure/memory_limits.cpp', 'pressure/ranking.cpp',
  'pressure/signal_forecast.cpp', 'pressure/signals.cpp', 'report.cpp', 'restart/configuration.cpp',
  'restart/cpu_state.cpp', 'restart/faults.cpp', 'restart/memory_state.cpp', 'restart/next_readings.cpp',
  'restart/preview.cpp', 'restart/readmission.cpp', 'runaway.cpp', 'storage/devices.cpp', 'storage/limits.cpp',
  'storage/pods.cpp', 'storage/report.cpp', 'storage/volumes.cpp', 'timeline.cpp',
)

analysis_dependencies = [model, document]
analysis = declare_dependency(
  link_with: static_library('analysis', analysis_sources, dependencies: analysis_dependencies),
  dependencies: analysis_dependencies,
)
