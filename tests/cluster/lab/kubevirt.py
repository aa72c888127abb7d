"""KubeVirt's objects, from minimal CRDs."""
from .objects import container, manifest, pod

KINDS = ["KubeVirt", "VirtualMachineInstance"]
SCHEDULABLE = "kubevirt.io/schedulable"


def plural(kind):
    return kind.lower() + "s"


def definition(kind):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{plural(kind)}.kubevirt.io", spec={
        "group": "kubevirt.io", "scope": "Namespaced", "names": {"kind": kind, "plural": plural(kind)},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}]})


def installation():
    return manifest("kubevirt.io/v1", "KubeVirt", "kubevirt", "kubevirt", spec={"configuration": {}},
                    status={"observedKubeVirtVersion": "v1.7.0"})


def instance(node, volumes=(), namespace="vms"):
    return manifest(
        "kubevirt.io/v1", "VirtualMachineInstance", "database", namespace,
        spec={"evictionStrategy": "LiveMigrate", "volumes": list(volumes)},
        status={"nodeName": node, "phase": "Running", "conditions": [{"type": "LiveMigratable", "status": "True"}]})


def launcher(vm, suffix, node, *containers, **spec):
    name, uid = vm["metadata"]["name"], vm["metadata"]["uid"]
    containers = containers or [container("compute", requests={"cpu": "300m", "memory": "256Mi"})]
    item = pod(f"virt-launcher-{name}-{suffix}", *containers, namespace=vm["metadata"]["namespace"], node=node,
               terminationGracePeriodSeconds=0, **spec)
    item["metadata"].update(
        labels={"kubevirt.io": "virt-launcher", "kubevirt.io/created-by": uid},
        annotations={"kubevirt.io/domain": name},
        ownerReferences=[{"apiVersion": "kubevirt.io/v1", "kind": vm["kind"], "name": name, "uid": uid,
                          "controller": True}])
    return item
