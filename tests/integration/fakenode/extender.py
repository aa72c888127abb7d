"""The real headroom-extender, and a scheduler's side of the conversation."""

import http.client
import json
import subprocess
from pathlib import Path

from . import programs, wait
from .agent import free_port


class Extender:
    def __init__(self, kubeconfig, *flags, tls=None, build=programs.BUILD):
        self.port, self.tls = free_port(), tls
        command = [build / "headroom-extender", "--kubeconfig", kubeconfig,
                   "--listen", f"127.0.0.1:{self.port}", *flags]
        self.process = subprocess.Popen(list(map(str, command)), env=programs.environment(), stdin=subprocess.DEVNULL)

    def __enter__(self):
        self.await_status("/livez")
        return self

    def __exit__(self, *_):
        self.process.terminate()
        assert self.process.wait(60) == 0

    def connect(self):
        if self.tls:
            return http.client.HTTPSConnection("127.0.0.1", self.port, timeout=300, context=self.tls)
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=300)

    def send(self, path, body=None, headers={}):
        connection = self.connect()
        try:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def await_status(self, path, seconds=60):
        def answers():
            try:
                return self.send(path)[0] == 200
            except OSError:
                return False
        wait.until(answers, path, seconds)

    def peak_mib(self):
        return int(Path(f"/proc/{self.process.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024

    def call(self, verb, **request):
        status, text = self.send("/" + verb, json.dumps(request))
        assert status == 200, text
        return json.loads(text)
