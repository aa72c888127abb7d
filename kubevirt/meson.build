kubevirt_sources = files(
  'containers.cpp', 'instance.cpp', 'launcher.cpp',
)

kubevirt_dependencies = [model]
kubevirt = declare_dependency(
  link_with: static_library('kubevirt', kubevirt_sources, dependencies: kubevirt_dependencies),
  dependencies: kubevirt_dependencies,
)
