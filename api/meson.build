protoc = find_program('protoc')

# protoc writes below the build's api/ folder, in the same tree as the sources.
protoc_command = [protoc, '--proto_path', meson.current_source_dir(), '--cpp_out', meson.current_build_dir()]
grpc_arguments = [
  '--plugin=protoc-gen-grpc=' + find_program('grpc_cpp_plugin').full_path(), '--grpc_out', meson.current_build_dir(),
]
proto_outputs = ['@BASENAME@.pb.cc', '@BASENAME@.pb.h']

subdir('headroom/v1')
subdir('headroom/internal/v1')

api_include = include_directories('.', is_system: true)
api_headers = []
foreach target : public_protos + internal_protos
  api_headers += target[1]
endforeach

# Generated code is not ours to keep free of warnings.
generated_options = ['warning_level=0', 'werror=false', 'unity=off']
api = declare_dependency(
  link_with: static_library('api', public_protos, internal_protos,
    include_directories: api_include, dependencies: protobuf, override_options: generated_options),
  sources: api_headers,
  include_directories: [root, api_include],
  dependencies: [protobuf, fmt, threads],
)

service = declare_dependency(
  link_with: static_library('service', service_stubs, dependencies: [api, grpc], override_options: generated_options),
  sources: service_stubs[1],
  dependencies: [api, grpc],
)

stub_proto = generator(protoc,
  arguments: [
    '--proto_path=@CURRENT_SOURCE_DIR@', '--cpp_out=@BUILD_DIR@', grpc_arguments[0], '--grpc_out=@BUILD_DIR@',
    '@PLAINNAME@',
  ],
  output: proto_outputs + ['@BASENAME@.grpc.pb.cc', '@BASENAME@.grpc.pb.h'],
)

# For the wire formats that readers keep to themselves.
wire_proto = generator(protoc,
  arguments: ['--proto_path=@CURRENT_SOURCE_DIR@', '--cpp_out=@BUILD_DIR@', '@PLAINNAME@'],
  output: proto_outputs,
)
