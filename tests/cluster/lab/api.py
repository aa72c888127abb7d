"""A small client for the lab's API server. Polling with kubectl would take the CPU that the worker needs."""
import http.client
import json
import ssl

ADDRESS = "192.0.2.1"
PORT = 6443
CLUSTER_SCOPED = {"ClusterRole", "ClusterRoleBinding", "CSINode", "CustomResourceDefinition", "Namespace", "Node",
                  "PersistentVolume", "PriorityClass", "RuntimeClass", "StorageClass", "ValidatingAdmissionPolicy",
                  "ValidatingAdmissionPolicyBinding"}


class ApiError(AssertionError):
    """The server refused, or could not be reached; then `code` is None."""

    def __init__(self, code, message):
        super().__init__(f"{code}: {message}")
        self.code = code


def collection_path(item):
    kind = item["kind"]
    group = "/api/v1" if item["apiVersion"] == "v1" else "/apis/" + item["apiVersion"]
    scope = "" if kind in CLUSTER_SCOPED else "/namespaces/" + item["metadata"].get("namespace", "default")
    plural = kind[:-1] + "ies" if kind.endswith("y") else kind + ("es" if kind.endswith("s") else "s")
    return f"{group}{scope}/{plural.lower()}"


def object_path(item):
    return f"{collection_path(item)}/{item['metadata']['name']}"


class Api:
    def __init__(self, namespace, ca_file, token):
        self.namespace = namespace
        self.token = token
        self.tls = ssl.create_default_context(cafile=ca_file)

    def request(self, method, path, body=None, content_type="application/json"):
        connection = http.client.HTTPConnection(ADDRESS, PORT)
        try:
            connection.sock = self.tls.wrap_socket(self.namespace.connect((ADDRESS, PORT), 60), server_hostname=ADDRESS)
            connection.request(method, path, None if body is None else json.dumps(body),
                               {"Authorization": f"Bearer {self.token}", "Content-Type": content_type})
            response = connection.getresponse()
            text = response.read().decode()
        except (OSError, http.client.HTTPException) as error:
            raise ApiError(None, f"{method} {path}: {error}") from error
        finally:
            connection.close()
        if response.status >= 300:
            raise ApiError(response.status, f"{method} {path}: {text}")
        return json.loads(text) if "json" in response.getheader("Content-Type", "") else text

    def get(self, path):
        return self.request("GET", path)

    def items(self, path):
        return self.get(path)["items"]

    def find(self, path):
        """The object, or None when there is none."""
        return self._unless(404, "GET", path)

    def create(self, item):
        return self.request("POST", collection_path(item), item)

    def ensure(self, item):
        self._unless(409, "POST", collection_path(item), item)

    def patch(self, path, body, kind="merge"):
        return self.request("PATCH", path, body, f"application/{kind}-patch+json")

    def delete(self, path):
        self._unless(404, "DELETE", path)

    def _unless(self, code, *request):
        try:
            return self.request(*request)
        except ApiError as error:
            if error.code != code:
                raise
            return None
