"""Runs on the worker, and offers made-up devices: device_plugins.py '{"example.com/nic": [0, 1, null]}'

Each number is a device on that NUMA node, and null one without a place. It registers again after the kubelet restarts.
"""
import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import grpc

DIRECTORY = "/var/lib/kubelet/device-plugins"


def field(number, value):
    """A length-delimited protobuf field, shorter than 128 bytes."""
    return bytes([number << 3 | 2, len(value)]) + value


def serve(resource, nodes):
    name = resource.partition("/")[2]

    def list_and_watch(_, context):
        yield b"".join(field(1, field(1, f"{name}{index}".encode()) + field(2, b"Healthy")
                             + (b"" if node is None else field(3, field(1, bytes([8, node])))))
                       for index, node in enumerate(nodes))
        while context.is_active():
            time.sleep(5)

    secret = field(1, field(1, field(1, b"TOKEN") + field(2, b"device-secret")))
    server = grpc.server(ThreadPoolExecutor(4), handlers=[grpc.method_handlers_generic_handler("v1beta1.DevicePlugin", {
        "GetDevicePluginOptions": grpc.unary_unary_rpc_method_handler(lambda *_: b""),
        "ListAndWatch": grpc.unary_stream_rpc_method_handler(list_and_watch),
        "Allocate": grpc.unary_unary_rpc_method_handler(lambda *_: secret)})])
    socket = f"{name}-{time.time_ns()}.sock"
    server.add_insecure_port(f"unix:{DIRECTORY}/{socket}")
    server.start()
    with grpc.insecure_channel(f"unix:{DIRECTORY}/kubelet.sock") as channel:
        channel.unary_unary("/v1beta1.Registration/Register")(
            field(1, b"v1beta1") + field(2, socket.encode()) + field(3, resource.encode()),
            timeout=60, wait_for_ready=True)
    return server, f"{DIRECTORY}/{socket}"


def main(devices):
    while True:
        servers = [serve(resource, nodes) for resource, nodes in devices.items()]
        # A kubelet that starts removes the plugins' sockets.
        while all(os.path.exists(socket) for _, socket in servers):
            time.sleep(2)
        for server, _ in servers:
            server.stop(0)


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
