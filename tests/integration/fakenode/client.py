"""A client of Headroom's gRPC service, made from the protos when first used."""

import functools
import subprocess
import tempfile
from pathlib import Path

import grpc
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory

CHECKOUT = Path(__file__).resolve().parents[3]
SERVICE = "/headroom.v1.HeadroomService/"
# Without these, channels to one address share a connection, and wait out each other's back-off.
OWN_CONNECTION = [("grpc.use_local_subchannel_pool", 1), ("grpc.max_receive_message_length", -1),
                  ("grpc.enable_http_proxy", 0)]


@functools.cache
def factory():
    with tempfile.NamedTemporaryFile() as descriptors:
        subprocess.run(["protoc", "-I", CHECKOUT / "api", "--include_imports", "-o", descriptors.name,
                        "headroom/v1/service.proto"], check=True)
        files = descriptor_pb2.FileDescriptorSet.FromString(descriptors.read()).file
    pool = descriptor_pool.DescriptorPool()
    for file in files:
        pool.Add(file)
    return message_factory.MessageFactory(pool)


def message_class(name):
    return factory().GetPrototype(factory().pool.FindMessageTypeByName(f"headroom.v1.{name}"))


def as_dict(message):
    return json_format.MessageToDict(message, including_default_value_fields=True)


class Client:
    def __init__(self, target, credentials=None, options=()):
        options = [*OWN_CONNECTION, *options]
        self.channel = (grpc.secure_channel(target, credentials, options) if credentials
                        else grpc.insecure_channel(target, options))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.channel.close()

    def _method(self, kind, name):
        return kind(SERVICE + name, lambda message: message.SerializeToString(),
                    message_class(name + "Response").FromString)

    def call(self, name, **fields):
        request = message_class(name + "Request")(**fields)
        return as_dict(self._method(self.channel.unary_unary, name)(request, timeout=60))

    def watch(self, **fields):
        request = message_class("WatchReportsRequest")(**fields)
        return self._method(self.channel.unary_stream, "WatchReports")(request, timeout=300)
