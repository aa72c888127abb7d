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


def with_cores(node, *free, **cpu):
    """Its agent reports the static policy, and so many free CPUs on each NUMA node of 8."""
    numa = [{"id": i, "cpus": 8, "freeCpus": count} for i, count in enumerate(free)]
    return with_report(node, cpu={"policy": "static", "cpusPerCore": 2, "numa": numa} | cpu)


def vm_manifest(kind="VirtualMachine", annotations=None, spec=None, **domain):
    instance = {"metadata": {"annotations": annotations or {}},
                "spec": {"domain": {"devices": {}, "memory": {"guest": "1Gi"}} | domain} | (spec or {})}
    body = {"spec": {"runStrategy": "Always", "template": instance}} if kind == "VirtualMachine" else instance
    return merged({"apiVersion": "kubevirt.io/v1", "kind": kind, "metadata": {"name": "guest"}}, body)


def with_kvm(node):
    return merged(node, {"status": {"allocatable": {"devices.kubevirt.io/kvm": "1k"}}})
