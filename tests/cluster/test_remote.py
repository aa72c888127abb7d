"""gRPC over TCP, called from outside the worker."""
from lab.agent import answer
from lab.control_plane import NODE
from lab.host import run, tool
from lab.wait import until
from lab.worker import ADDRESS

ENDPOINT = f"{ADDRESS}:9478"


def certificate(directory, name, issuer=None):
    """Make NAME.crt and NAME.key, and return the first. Without an issuer it is an authority."""
    path = directory / f"{name}.crt"
    leaf = ["-CA", issuer, "-CAkey", issuer.with_suffix(".key"), "-addext", "basicConstraints=CA:FALSE",
            "-addext", f"subjectAltName=IP:{ADDRESS}"] if issuer else []
    run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", "2",
        "-subj", f"/CN={name}", "-keyout", path.with_suffix(".key"), "-out", path, *leaf)
    return path


def test_only_a_client_certificate_opens_it_and_certificates_rotate(cluster, agent, tmp_path):
    def serve_with(authority):
        server = certificate(tmp_path, "server", authority)
        for name, source in [("tls.key", server.with_suffix(".key")), ("tls.crt", server), ("ca.crt", authority)]:
            agent.worker.write(f"/etc/headroom/{name}", source.read_text())

    def grpcurl(*options):
        return cluster.run(tool("grpcurl"), "-connect-timeout", "5", *options, ENDPOINT,
                           "headroom.v1.HeadroomService/GetReport", check=False)

    def presenting(client, trusting):
        return grpcurl("-cacert", trusting, "-cert", client, "-key", client.with_suffix(".key"))

    def is_refused(done):
        return done.returncode != 0 and done.stdout == ""

    old, new = certificate(tmp_path, "old-authority"), certificate(tmp_path, "new-authority")
    old_client, new_client = certificate(tmp_path, "old-client", old), certificate(tmp_path, "new-client", new)
    serve_with(old)
    agent.start(grpcAddress="0.0.0.0:9478", tlsCert="/etc/headroom/tls.crt", tlsKey="/etc/headroom/tls.key",
                tlsClientCa="/etc/headroom/ca.crt")
    pid = agent.unit("MainPID")

    assert until(lambda: answer(presenting(old_client, old)), 30, "an answer")["report"]["node_name"] == NODE
    assert is_refused(grpcurl("-cacert", old))
    assert is_refused(grpcurl("-plaintext"))
    assert is_refused(presenting(new_client, old))
    remote = cluster.headroom("report", "-o", "json", "--agent", ENDPOINT, "--tls-ca", old, "--tls-cert", old_client,
                              "--tls-key", old_client.with_suffix(".key"))
    assert answer(remote)["nodeName"] == NODE

    serve_with(new)
    until(lambda: answer(presenting(new_client, new)), 60, "the new certificates to be served")
    assert is_refused(presenting(old_client, new))
    assert agent.unit("MainPID") == pid
