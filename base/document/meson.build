document_sources = files(
  'decode.cpp', 'json.cpp', 'list_stream.cpp', 'yaml_to_json.cpp',
)

document_dependencies = [api, base, dependency('simdjson'), dependency('yaml-0.1'), dependency('nlohmann_json')]
document = declare_dependency(
  link_with: static_library('document', document_sources, dependencies: document_dependencies),
  dependencies: document_dependencies,
)
