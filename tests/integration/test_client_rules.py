"""The API client takes proxies and credentials as kubectl does."""

import json
import sys

import pytest
from fakenode import programs
from fakenode.agent import free_port
from fakenode.api import DNS_NAME, TOKEN, FakeApi, Fault
from fakenode.pki import Authority
from fakenode.proxy import Proxy

PLUGIN = """
import json, os, sys
open(sys.argv[1], "w").write(os.environ["KUBERNETES_EXEC_INFO"])
print(json.dumps(dict(apiVersion="client.authentication.k8s.io/v1", kind="ExecCredential",
                      status=dict(token=sys.argv[2]))))
"""


@pytest.fixture
def api(tmp_path, stack):
    server = FakeApi(Authority(tmp_path / "pki"))
    stack.callback(server.stop)
    return server


@pytest.fixture
def problem(api, tmp_path):
    """Lists the Nodes, and gives what went wrong, if anything."""
    def ask(env={}, **parts):
        (tmp_path / "kubeconfig").write_text(api.kubeconfig(**parts))
        done = programs.run("headroom", "nodes", "--kubeconfig", tmp_path / "kubeconfig", "-o", "json", env=env)
        return done.stderr or json.loads(done.stdout).get("unknown")

    return ask


@pytest.mark.parametrize("host, variables, proxy_url, proxied", [
    (DNS_NAME, "HTTPS_PROXY=http://{proxy}", "", True),
    (DNS_NAME, "https_proxy={proxy}", "", True),
    ("127.0.0.1", "HTTPS_PROXY=http://{proxy}", "", False),
    (DNS_NAME, "ALL_PROXY=http://{proxy} HTTP_PROXY=http://{proxy}", "", False),
    (DNS_NAME, "HTTPS_PROXY={proxy} NO_PROXY=other.localhost,api.localhost", "", False),
    (DNS_NAME, "HTTPS_PROXY={proxy} no_proxy=.localhost", "", False),
    (DNS_NAME, "HTTPS_PROXY={proxy} NO_PROXY=*.localhost", "", False),
    (DNS_NAME, "HTTPS_PROXY={proxy} NO_PROXY=api.localhost:{port}", "", False),
    (DNS_NAME, "HTTPS_PROXY={proxy} NO_PROXY=api.localhost:1", "", True),
    (DNS_NAME, "NO_PROXY=*", "http://{proxy}", True),
    ("127.0.0.1", "", "http://{proxy}", True),
    (DNS_NAME, "", "socks5://{proxy}", True),
])
def test_which_requests_go_through_a_proxy(api, problem, host, variables, proxy_url, proxied):
    with Proxy(api.port) as proxy:
        env = dict(each.split("=") for each in variables.format(proxy=proxy.address, port=api.port).split())
        cluster = {"server": f"https://{host}:{api.port}", "proxy-url": proxy_url.format(proxy=proxy.address)}
        assert problem(env, cluster=cluster) is None
        assert proxy.asked == ({host} if proxied else set())


def test_a_dead_proxy_is_named_without_its_password(problem):
    said = problem(cluster={"proxy-url": f"http://me:s3cret@127.0.0.1:{free_port()}"})
    assert "proxy 127.0.0.1" in said and "s3cret" not in said


def plugin(record, **fields):
    return {"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": sys.executable,
                     "args": ["-c", PLUGIN, str(record), TOKEN], "interactiveMode": "Never"} | fields}


@pytest.mark.parametrize("user", [
    {"auth-provider": {"name": "oidc", "config": {"id-token": TOKEN, "client-id": "kubectl"}}},
    {"token": TOKEN, "as-user-extra": {}},
    {"token": TOKEN, "tokenFile": "missing"},
    {"token": "outdated", "tokenFile": "token"},
    {"client-certificate": "pki/me.crt", "client-key": "pki/me.key", "username": "me", "password": "left over"},
    {"client-certificate": "pki/me.crt", "client-key": "pki/me.key"} | plugin("", command="/nonexistent/login"),
    {"token": TOKEN} | plugin("", command="/nonexistent/login"),
], ids=["oidc", "empty-extra", "missing-token-file", "token-file-wins", "leftover-password", "certificate-over-exec",
        "token-over-exec"])
def test_credentials_that_kubectl_accepts(api, problem, tmp_path, user):
    api.authority.issue("me")
    (tmp_path / "token").write_text(TOKEN + "\n")
    assert problem(user=user) is None


def test_a_missing_token_file_alone_is_named(problem):
    assert "tokenFile" in problem(user={"tokenFile": "missing"})


def test_impersonation_carries_its_extras(api, problem):
    assert problem(user={"token": TOKEN, "as": "ann", "as-user-extra": {"a.test/scopes": ["view", "edit"]}}) is None
    headers = api.requests[0].headers
    assert headers["Impersonate-User"] == "ann"
    assert headers.get_all("Impersonate-Extra-a.test%2Fscopes") == ["view", "edit"]


def test_a_plugin_is_told_all_about_the_cluster(api, problem, tmp_path):
    config = {"audience": "fleet", "scopes": ["a"]}
    with Proxy(api.port) as proxy:
        told = {"tls-server-name": DNS_NAME, "proxy-url": "http://" + proxy.address}
        extensions = [{"name": "client.authentication.k8s.io/exec", "extension": config}]
        assert problem(user=plugin(tmp_path / "told", provideClusterInfo=True),
                       cluster=told | {"extensions": extensions}) is None
    cluster = json.loads((tmp_path / "told").read_text())["spec"]["cluster"]
    assert (told | {"server": api.url, "config": config}).items() <= cluster.items()


@pytest.mark.parametrize("policy, allowed, runs", [
    ("AllowAll", [], True), ("DenyAll", [], False), ("Allowlist", [{"command": sys.executable}], True),
    ("Allowlist", [{"name": sys.executable}], True), ("Allowlist", [{"command": "login"}], False),
])
def test_a_plugin_runs_only_if_kuberc_allows_it(problem, tmp_path, policy, allowed, runs):
    (tmp_path / "kuberc").write_text(json.dumps({
        "apiVersion": "kubectl.config.k8s.io/v1beta1", "kind": "Preference", "credentialPluginPolicy": policy,
        "credentialPluginAllowlist": allowed}))
    said = problem({"KUBERC": str(tmp_path / "kuberc")}, user=plugin(tmp_path / "told"))
    assert (tmp_path / "told").exists() == runs
    assert said is None if runs else "credentialPluginPolicy" in said


def test_a_long_retry_after_is_waited_out(api, problem):
    api.faults.append(Fault("nodes", 429, times=1, retry_after=11))
    assert problem() is None
    assert [call.status for call in api.requests] == [429, 200]
