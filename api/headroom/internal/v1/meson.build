internal_protos = []
foreach proto : ['cluster.proto', 'files.proto']
  internal_protos += custom_target(
    input: proto, output: proto_outputs, command: [protoc_command, 'headroom/internal/v1/@PLAINNAME@'], depend_files: public_proto_files)
endforeach
