summary_sources = files('admission_record.cpp', 'annotation.cpp', 'counted_pods.cpp', 'read_back.cpp')

summary_dependencies = [analysis]
node_summary = declare_dependency(
  link_with: static_library('summary', summary_sources, dependencies: summary_dependencies),
  dependencies: summary_dependencies,
)
