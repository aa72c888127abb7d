"""A gRPC server on a Unix socket that counts its calls, and can be made to hang or go away."""

import collections
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc

from . import wire


class FakeService(grpc.GenericRpcHandler):
    """Subclasses fill `methods` with functions from a decoded request to the fields of the reply."""

    def __init__(self, socket):
        self.socket = socket
        self.methods = {}
        self.calls = collections.Counter()
        self.unknown_calls = []
        self.hung = set()
        self._server = None

    def start(self):
        self.socket.parent.mkdir(parents=True, exist_ok=True)
        self._server = grpc.server(ThreadPoolExecutor(8), handlers=[self])
        self._server.add_insecure_port(f"unix:{self.socket}")
        self._server.start()

    def stop(self):
        if self._server:
            self._server.stop(0).wait()
            self._server = None

    def service(self, details):
        if details.method not in self.methods:
            self.unknown_calls.append(details.method)
            return None
        name = details.method.rpartition("/")[2]

        def answer(request, context):
            self.calls[name] += 1
            if name in self.hung:
                abandoned = threading.Event()
                if context.add_callback(abandoned.set):
                    abandoned.wait()
            try:
                return wire.encode(self.methods[details.method](wire.decode(request)))
            except KeyError as missing:
                context.abort(grpc.StatusCode.NOT_FOUND, f"{missing} not found")

        return grpc.unary_unary_rpc_method_handler(answer)
