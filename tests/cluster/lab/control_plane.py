"""etcd, the API server, the scheduler and the controllers, run natively in the lab's network namespace."""
import base64
import json
import secrets

from .api import ADDRESS, PORT, Api
from .host import BUILD, Namespace, run, tool
from .wait import until

NODE = "w0"


class ControlPlane:
    def __init__(self, directory):
        self.directory = directory
        self.namespace = Namespace(directory)
        self.ca = directory / "ca.crt"
        self.admin_kubeconfig = directory / "admin.conf"

    @property
    def api(self):
        return self.api_as(self.token("admin"))

    def api_as(self, token):
        return Api(self.namespace, self.ca, token)

    def token(self, user):
        rows = [line.split(",") for line in (self.directory / "tokens").read_text().splitlines()]
        return next(row[0] for row in rows if row[1] == user)

    def kubeconfig(self, **user):
        cluster = {"server": f"https://{ADDRESS}:{PORT}",
                   "certificate-authority-data": base64.b64encode(self.ca.read_bytes()).decode()}
        return json.dumps({
            "apiVersion": "v1", "kind": "Config", "current-context": "lab",
            "clusters": [{"name": "lab", "cluster": cluster}], "users": [{"name": "lab", "user": user}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}]})

    def run(self, *command, **options):
        """Run a program of this machine beside the API server, as the cluster's administrator."""
        return self.namespace.run("env", f"KUBECONFIG={self.admin_kubeconfig}",
                                  f"KUBECACHEDIR={self.directory}/kube-cache", *command, **options)

    def kubectl(self, *arguments, **options):
        return self.run(tool("kubectl"), *arguments, **options)

    def headroom(self, *arguments, **options):
        return self.run(BUILD / "headroom", *arguments, check=False, **options)

    def up(self):
        """Start etcd and the API server, with an empty store."""
        self.down()
        run("rm", "-rf", "--one-file-system", self.directory)
        self.directory.mkdir(mode=0o700, parents=True)
        self.namespace.create(ADDRESS)
        run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", "30",
            "-subj", "/O=system:masters/CN=lab", "-addext", f"subjectAltName=IP:{ADDRESS},IP:10.96.0.1",
            "-keyout", self.ca.with_suffix(".key"), "-out", self.ca)
        (self.directory / "tokens").write_text(f"{secrets.token_hex(16)},admin,1,system:masters\n"
                                               f"{secrets.token_hex(16)},system:node:{NODE},2,system:nodes\n")
        self.admin_kubeconfig.write_text(self.kubeconfig(token=self.token("admin")))
        self.namespace.start("etcd", "etcd", "--data-dir", self.directory / "etcd")
        self.start_api_server()

    def down(self):
        self.namespace.destroy()

    def start_api_server(self):
        ca, key = self.ca, self.ca.with_suffix(".key")
        self.namespace.start(
            "apiserver", tool("kube-apiserver"), "--etcd-servers", "http://127.0.0.1:2379",
            "--advertise-address", ADDRESS, "--tls-cert-file", ca, "--tls-private-key-file", key,
            "--client-ca-file", ca, "--token-auth-file", self.directory / "tokens",
            "--kubelet-client-certificate", ca, "--kubelet-client-key", key,
            "--kubelet-preferred-address-types", "InternalIP",
            "--service-account-issuer", "https://kubernetes.default.svc", "--service-account-key-file", ca,
            "--service-account-signing-key-file", key, "--service-cluster-ip-range", "10.96.0.0/24",
            "--authorization-mode", "Node,RBAC", "--enable-admission-plugins", "NodeRestriction",
            "--allow-privileged", "--cert-dir", self.directory / "certs",
            # This feature needs a newer etcd than Debian's.
            "--feature-gates", "SizeBasedListCostEstimate=false")
        until(lambda: self.api.get("/readyz"), 180, f"the API server; see {self.directory}/apiserver.log")

    def stop_api_server(self):
        self.namespace.stop("apiserver")

    def start_controllers(self):
        common = ["--kubeconfig", self.admin_kubeconfig, "--leader-elect=false", "--secure-port", "0"]
        self.namespace.start("scheduler", tool("kube-scheduler"), *common)
        self.namespace.start("controllers", tool("kube-controller-manager"), *common, "--root-ca-file", self.ca,
                             "--service-account-private-key-file", self.ca.with_suffix(".key"),
                             "--node-monitor-grace-period", "10m")
