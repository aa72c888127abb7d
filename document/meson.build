document_sources = files(
  'decode.cpp', 'json.cpp', 'yaml.cpp',
)

document_dependencies = [api, base, dependency('simdjson'), dependency('yaml-cpp')]
document = declare_dependency(
  link_with: static_library('document', document_sources, dependencies: document_dependencies),
  dependencies: document_dependencies,
)
