rpc_sources = files(
  'unary.cpp',
)

rpc_dependencies = [api, base, grpc]
rpc = declare_dependency(
  link_with: static_library('rpc', rpc_sources, dependencies: rpc_dependencies),
  dependencies: rpc_dependencies,
)
