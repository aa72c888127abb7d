"""Questions about a cluster that is given with --objects, and the objects that several of them need."""
import json

from clikit.command import Answer
from clikit.objects import kubevirt, listed, merged, namespaced, pod, vm, with_report, worker

HOST = "kubernetes.io/hostname"
# It takes nothing, and shows that pods were listed.
FINISHED = pod("finished") | {"status": {"phase": "Succeeded"}}


def as_input(*items):
    return json.dumps(listed(*items))


def drain(items, *flags, source=worker("w0"), targets=(worker("w1"),)):
    given = [] if any(item["kind"] == "KubeVirt" for item in items) else [kubevirt()]
    return Answer("drain", "w0", "--objects", "-", *flags, input=as_input(source, *targets, *given, *items))


def outcome(*codes):
    return {"blockers[].code": list(codes), "verdict": "BLOCKED" if codes else "COMPLETES", "exit": int(bool(codes))}


def says(answer, field, words):
    return any(words in each for each in answer[field])


def web(name="web", **options):
    return pod(name, labels={"app": "web"}, **options)


def budget(allowed=0, name="budget", healthy=2, **spec):
    status = {"disruptionsAllowed": allowed, "currentHealthy": healthy, "desiredHealthy": 2, "expectedPods": 3}
    return namespaced("PodDisruptionBudget", name, spec={"selector": {"matchLabels": {"app": "web"}}} | spec,
                      status=None if allowed is None else status)


def required(kind, terms):
    return {kind: {"requiredDuringSchedulingIgnoredDuringExecution": terms}}


def term(key, **labels):
    return {"labelSelector": {"matchLabels": labels}, "topologyKey": key}


def spread(key, **fields):
    return [term(key, app="web") | {"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"} | fields]


def zoned(name, zone, cpu="64", **options):
    return worker(name, cpu, labels={"zone": zone}, **options)


def live_vm(name, *containers, spec=None, state=None, **options):
    """As `vm`, with the domain that a real instance has. `spec` and `state` are the instance's, and not its pod's."""
    instance, launcher = vm(name, *containers, **options)
    domain = {"cpu": {"sockets": 2, "model": "host-model"}, "memory": {"guest": "1Gi"}}
    return [merged(instance, {"spec": merged({"domain": domain}, spec or {}), "status": state or {}}), launcher]


def cores(*free, options=(), **cpu):
    """What an agent reports of the static policy, with the last `free[i]` of each NUMA node's 8 CPUs free."""
    nodes = [f"{8 * i}-{8 * i + 7}" for i in range(len(free))]
    layout = {"numaIds": list(range(len(free))), "numaCpus": nodes, "socketCpus": nodes, "threadOffsets": [1],
              "threadCpus": ["0x" + "aa" * len(free)]}
    free_cpus = [str(8 * i + 7 - last) for i, count in enumerate(free) for last in range(count)]
    return {"cpu": {"policy": "static", "cpusPerCore": 2} | cpu,
            "admission": {"layout": layout, "reservedCpus": "", "freeCpus": ",".join(free_cpus),
                          "options": list(options), "memoryPolicy": "None"}}


def with_cores(node, *free, **settings):
    return with_report(node, **cores(*free, **settings))


def vm_manifest(kind="VirtualMachine", annotations=None, spec=None, **domain):
    instance = {"metadata": {"annotations": annotations or {}},
                "spec": {"domain": {"devices": {}, "memory": {"guest": "1Gi"}} | domain} | (spec or {})}
    body = {"spec": {"runStrategy": "Always", "template": instance}} if kind == "VirtualMachine" else instance
    return merged({"apiVersion": "kubevirt.io/v1", "kind": kind, "metadata": {"name": "guest"}}, body)


KUBEVIRT_LABELS = {"kubevirt.io/schedulable": "true", "cpumanager": "true", "kubevirt.io/cpumanager": "true",
                   "kubernetes.io/arch": "amd64", "machine-type.node.kubevirt.io/q35": "true"}
KUBEVIRT_DEVICES = {f"devices.kubevirt.io/{name}": "1k" for name in ("kvm", "tun", "vhost-net")}


def with_kvm(node):
    """The Node as KubeVirt's handler leaves it."""
    return merged(node, {"metadata": {"labels": KUBEVIRT_LABELS}, "status": {"allocatable": KUBEVIRT_DEVICES}})
