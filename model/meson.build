model_sources = files(
  'cpu_set.cpp', 'kubelet_settings.cpp', 'pod.cpp', 'quantity.cpp', 'requests.cpp', 'resources.cpp', 'selectors.cpp',
  'threshold.cpp',
)

model_dependencies = [api, base]
model = declare_dependency(
  link_with: static_library('model', model_sources, dependencies: model_dependencies),
  dependencies: model_dependencies,
)
