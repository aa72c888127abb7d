public_proto_files = files(
  'objects.proto', 'snapshot.proto', 'report.proto', 'fit.proto', 'fleet.proto', 'planning.proto', 'service.proto',
)
public_protos = []
foreach proto : public_proto_files
  public_protos += custom_target(
    input: proto, output: proto_outputs, command: [protoc_command, 'headroom/v1/@PLAINNAME@'], depend_files: public_proto_files)
endforeach

service_stubs = custom_target(
  input: 'service.proto',
  output: ['service.grpc.pb.cc', 'service.grpc.pb.h'],
  command: [protoc, '--proto_path', meson.project_source_root() / 'api', grpc_arguments, 'headroom/v1/@PLAINNAME@'],
)
