"""An HTTP and SOCKS5 proxy. It notes the name that it is asked for, and always connects to one port on loopback."""

import select
import socket
import socketserver
import threading


class Tunnel(socketserver.StreamRequestHandler):
    rbufsize = 0

    def open_socks(self):
        self.rfile.read(self.rfile.read(1)[0])
        self.wfile.write(b"\x05\x00")
        kind = self.rfile.read(4)[3]
        address = self.rfile.read({1: 4, 4: 16}.get(kind) or self.rfile.read(1)[0])
        self.rfile.read(2)
        self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
        return address.decode() if kind == 3 else "an address"

    def open_http(self):
        target = self.rfile.readline().split()[1].decode()
        while self.rfile.readline().strip():
            pass
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        return target.rpartition(":")[0]

    def handle(self):
        self.server.asked.add(self.open_socks() if self.rfile.read(1) == b"\x05" else self.open_http())
        with socket.create_connection(("127.0.0.1", self.server.target_port)) as far:
            other = {self.connection: far, far: self.connection}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


class Proxy(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, target_port):
        super().__init__(("127.0.0.1", 0), Tunnel)
        self.target_port, self.asked = target_port, set()
        self.address = f"127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
