"""A Kubernetes API server over HTTPS: lists, watches, patches, Events, port-forward and the node proxy, with faults."""

import base64
import hashlib
import http.server
import json
import math
import socket
import ssl
import struct
import sys
import threading
import time
import urllib.parse
from dataclasses import dataclass, field

from .store import Store, fields_of, merge

TOKEN = "s3cret-of-the-agent"
# libcurl takes any name under localhost for loopback, without asking a resolver. To Go's proxy rules it is remote.
DNS_NAME = "api.localhost"
WEBSOCKET_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"


@dataclass
class Request:
    method: str
    resource: str  # such as pods, or nodes/status
    namespace: str
    name: str
    query: dict
    token: str
    body: dict
    headers: dict
    time: float = field(default_factory=time.monotonic)
    status: int = 0

    @property
    def verb(self):
        if self.method != "GET":
            return {"POST": "create"}.get(self.method, self.method.lower())
        return "get" if self.name else "watch" if self.query.get("watch") in ("true", "1") else "list"

    def selects(self, fields):
        key, _, value = self.query.get("fieldSelector", "").partition("=")
        return not key or fields.get(key, value) == value


@dataclass
class Fault:
    resource: str  # "" for all
    status: int
    times: float = math.inf
    retry_after: int = 0


def status_object(code, message):
    return {"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": code, "message": message}


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def parse(self):
        url = urllib.parse.urlsplit(self.path)
        parts = url.path.strip("/").split("/")
        parts = parts[2:] if parts[0] == "api" else parts[3:]
        namespace = ""
        if len(parts) > 2 and parts[0] == "namespaces":
            namespace, parts = parts[1], parts[2:]
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        return Request(self.command, "/".join(parts[:1] + parts[2:3]), namespace, "".join(parts[1:2]),
                       dict(urllib.parse.parse_qsl(url.query)),
                       self.headers.get("Authorization", "").removeprefix("Bearer "), json.loads(body or "{}"),
                       self.headers)

    def serve(self):
        self.api = self.server.api
        self.call = self.parse()
        self.api.requests.append(self.call)
        if self.call.token not in self.api.tokens and not self.connection.getpeercert():
            return self.refuse(401, "Unauthorized")
        if fault := self.api.take_fault(self.call):
            return self.refuse(fault.status, f"cannot {self.call.verb} resource {self.call.resource}",
                               {"Retry-After": fault.retry_after} if fault.retry_after else {})
        if self.call.resource in self.api.missing_resources:
            return self.refuse(404, "the server could not find the requested resource")
        if self.call.verb == "list":
            self.api.lists_answered.wait(120)
        special = {"pods/portforward": "port_forward", "nodes/proxy": "kubelet"}
        return getattr(self, "serve_" + special.get(self.call.resource, self.call.verb))()

    do_GET = do_POST = do_PATCH = serve

    def begin(self, status, headers):
        self.call.status = status
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def reply(self, status, document, headers={}):
        body = json.dumps(document).encode()
        self.begin(status, {"Content-Length": len(body), **headers})
        self.wfile.write(body)

    def refuse(self, status, message, headers={}):
        self.reply(status, status_object(status, message), headers)

    def serve_get(self):
        item = self.api.store.get(self.call.resource, self.call.name, self.call.namespace)
        return self.reply(200, item) if item else self.refuse(404, f"{self.call.name} not found")

    def serve_list(self):
        version, items = self.api.store.list(self.call.resource)
        items = [item for item in items if self.call.selects(fields_of(item))
                 and self.call.namespace in ("", item["metadata"].get("namespace"))]
        first = int(self.call.query.get("continue", 0))
        end = first + min(int(self.call.query.get("limit", len(items))), self.api.page_size)
        metadata = {"resourceVersion": str(version), **({"continue": str(end)} if end < len(items) else {})}
        # As on a real server, the items of a list of built-in objects do not name their kind.
        page = [{key: value for key, value in item.items() if key not in ("kind", "apiVersion")}
                for item in items[first:end]]
        kind = items[0]["kind"] if items else ""
        self.reply(200, {"kind": kind + "List", "apiVersion": "v1", "metadata": metadata, "items": page})

    def send_chunks(self, data):
        size = self.api.chunk_size or len(data) or 1
        for start in range(0, len(data), size):
            piece = data[start:start + size]
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))

    def serve_watch(self):
        store, call, api = self.api.store, self.call, self.api
        version = int(call.query["resourceVersion"])
        deadline = time.monotonic() + int(call.query.get("timeoutSeconds", 1800))
        generation = api.watch_generation
        self.begin(200, {"Transfer-Encoding": "chunked"})
        while True:
            with store.changed:
                store.changed.wait_for(lambda: store.version > version or api.watch_generation != generation,
                                       deadline - time.monotonic())
                ended = api.watch_generation != generation or time.monotonic() >= deadline
                expired, changes, version = version < store.oldest_version, store.changes_since(version), store.version
            if generation in api.stalled_generations:
                api.stopped.wait()
                return
            if ended:
                break
            if expired:
                error = {"type": "ERROR", "object": status_object(410, "too old resource version")}
                self.send_chunks(json.dumps(error).encode() + b"\n")
                break
            self.send_chunks(b"".join(change.line for change in changes
                                      if change.resource == call.resource and call.selects(change.fields)))
        self.wfile.write(b"0\r\n\r\n")

    def serve_patch(self):
        store, call = self.api.store, self.call
        with store.changed:
            self.api.before_patch(call)
            node = store.get("nodes", call.name)
            if not node:
                return self.refuse(404, f"{call.name} not found")
            version = node["metadata"]["resourceVersion"]
            if call.body.get("metadata", {}).get("resourceVersion", version) != version:
                return self.refuse(409, "the object has been modified")
            patched = merge(node, call.body, "strategic" in self.headers["Content-Type"])
            untouched = "spec" if call.resource == "nodes/status" else "status"
            patched[untouched] = node[untouched]
            self.reply(200, patched if call.query.get("dryRun") else store.put("nodes", patched))

    def serve_create(self):
        event = self.call.body
        required = ("type", "reason", "message", "involvedObject", "source", "lastTimestamp")
        if not all(event.get(key) for key in required) or len(event["message"].encode()) > 1024:
            return self.refuse(422, "the Event is invalid")
        self.reply(201, event)

    def serve_kubelet(self):
        page = self.api.kubelet_pages.get(self.call.name + self.path.partition("/proxy")[2])
        return self.reply(200, page) if page else self.refuse(404, "the kubelet has no such page")

    def send_frame(self, payload):
        size = len(payload)
        self.wfile.write(b"\x82" + (bytes([size]) if size < 126 else struct.pack(">BH", 126, size)) + payload)

    def serve_port_forward(self):
        """One short request over the WebSocket protocol v4.channel.k8s.io."""
        port = int(self.call.query["ports"])
        if f"{self.call.name}:{port}" not in self.api.pod_ports:
            return self.refuse(404, f"pods {self.call.name} not found")
        digest = hashlib.sha1((self.headers["Sec-WebSocket-Key"] + WEBSOCKET_GUID).encode()).digest()
        self.begin(101, {"Upgrade": "websocket", "Connection": "Upgrade",
                         "Sec-WebSocket-Accept": base64.b64encode(digest).decode()})
        self.close_connection = True
        for channel in (0, 1):
            self.send_frame(struct.pack("<BH", channel, port))
        _, size, *mask = self.rfile.read(6)
        request = bytes(byte ^ mask[index % 4] for index, byte in enumerate(self.rfile.read(size & 127)))
        with socket.create_connection(("127.0.0.1", self.api.pod_ports[f"{self.call.name}:{port}"])) as pod:
            pod.sendall(request[1:])
            while piece := pod.recv(1000):
                self.send_frame(b"\0" + piece)


class Server(http.server.ThreadingHTTPServer):
    def finish_request(self, request, address):
        with self.api.tls.wrap_socket(request, server_side=True) as connection:
            self.api.connections.append(connection)
            if self.api.reachable:
                super().finish_request(connection, address)

    def handle_error(self, request, address):
        if not isinstance(sys.exc_info()[1], OSError):
            super().handle_error(request, address)


class FakeApi:
    def __init__(self, authority):
        self.store = Store()
        self.requests, self.faults, self.connections = [], [], []
        self.lists_answered = threading.Event()
        self.lists_answered.set()
        self.tokens = {TOKEN}
        self.kubelet_pages = {}  # from NODE/PATH to a document
        self.pod_ports = {}  # from POD:PORT to a port on loopback
        self.missing_resources = {"virtualmachineinstances", "kubevirts"}
        self.page_size = 500
        self.chunk_size = 0  # of watch streams; 0 for whole events
        self.before_patch = lambda request: None
        self.reachable = True
        self.watch_generation, self.stalled_generations = 0, set()
        self.stopped = threading.Event()
        self.authority = authority
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(*authority.issue("api", f"IP:127.0.0.1,DNS:{DNS_NAME}"))
        self.tls.load_verify_locations(authority.cert)
        self.tls.verify_mode = ssl.CERT_OPTIONAL
        self._server = Server(("127.0.0.1", 0), Handler)
        self._server.api = self
        self.port = self._server.server_port
        self.url = f"https://127.0.0.1:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def stop(self):
        self.stopped.set()
        self.end_watches()
        self._server.shutdown()
        self._server.server_close()

    def kubeconfig(self, user=None, cluster={}, context={}):
        return json.dumps({
            "current-context": "test",
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"} | context}],
            "clusters": [{"name": "test", "cluster": {
                "server": self.url, "certificate-authority": str(self.authority.cert)} | cluster}],
            "users": [{"name": "test", "user": user or {"token": TOKEN}}],
        })

    def calls(self, verb=None, resource=None, status=None):
        return [request for request in list(self.requests) if verb in (None, request.verb)
                and resource in (None, request.resource) and status in (None, request.status)]

    def writes(self):
        return [request for request in list(self.requests) if request.method != "GET"]

    def events(self):
        return [request.body for request in self.calls("create", "events", 201)]

    def take_fault(self, request):
        for fault in list(self.faults):
            if fault.times > 0 and fault.resource in ("", request.resource):
                fault.times -= 1
                return fault
        return None

    def end_watches(self):
        with self.store.changed:
            self.watch_generation += 1
            self.store.changed.notify_all()

    def stall_watches(self):
        """The open watches stay open, but never say another word."""
        self.stalled_generations.add(self.watch_generation)
        self.end_watches()

    def cut_off(self):
        """Breaks every connection, now and until `reachable` is set again."""
        self.reachable = False
        for connection in self.connections:
            try:
                socket.socket.shutdown(connection, socket.SHUT_RDWR)
            except OSError:
                pass
