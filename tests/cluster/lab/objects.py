"""Builders of Kubernetes objects and of the scripts that pods run."""
from .container_images import BUSYBOX
from .control_plane import NODE
from .guests import GUEST

MIB = 1 << 20
IDLE = "trap exit TERM; sleep 999999 & wait"


def manifest(api_version, kind, name, namespace=None, **fields):
    metadata = {"name": name, **({"namespace": namespace} if namespace else {})}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def container(name="app", script=None, requests=None, limits=None, **fields):
    command = {"command": ["sh", "-ec", script]} if script else {}
    return {"name": name, "image": BUSYBOX, "resources": {"requests": requests or {}, "limits": limits or {}},
            **command, **fields}


def guaranteed(cpu, name="app", **fields):
    return container(name, limits={"cpu": str(cpu), "memory": "128Mi"}, **fields)


def pod(name, *containers, namespace="default", node=NODE, **spec):
    """A pod that starts and stops quickly. With `node=None` the scheduler places it."""
    return manifest("v1", "Pod", name, namespace, spec={
        "containers": list(containers) or [container()], "hostNetwork": True, "terminationGracePeriodSeconds": 1,
        "automountServiceAccountToken": False, **({"nodeName": node} if node else {}), **spec})


def scratch_pod(name, script, size_limit=None, requests=None, limits=None, **spec):
    """A pod that runs `script` in an emptyDir and then idles."""
    app = container(script=f"{script}\n{IDLE}", requests=requests, limits=limits, workingDir="/scratch",
                    volumeMounts=[{"name": "scratch", "mountPath": "/scratch"}])
    volume = {"name": "scratch", "emptyDir": {"sizeLimit": size_limit} if size_limit else {}}
    return pod(name, app, volumes=[volume], **spec)


def paced(step):
    """A script that runs `step` for ever, with $due the seconds since its last run, so a slow guest keeps the rate."""
    return f"last=$(date +%s); while sleep 1; do now=$(date +%s); due=$((now - last)); last=$now; {step}; done"


def runtime_class(name, **overhead):
    return manifest("node.k8s.io/v1", "RuntimeClass", name, handler=GUEST.runtime, overhead={"podFixed": overhead})


def name_of(item):
    return f"{item['metadata']['namespace']}/{item['metadata']['name']}"


def cpu_set(text):
    spans = [part.split("-") for part in text.split(",") if part]
    return {cpu for span in spans for cpu in range(int(span[0]), int(span[-1]) + 1)}
