cri_sources = files(
  'discovery.cpp', 'inspect.cpp', 'reader.cpp',
)

cri_dependencies = [model, document, rpc]
cri = declare_dependency(
  link_with: static_library('cri', cri_sources, wire_proto.process('cri.proto'), dependencies: cri_dependencies),
  dependencies: cri_dependencies,
)
