"""Gives the generated cluster's pods the size and the placement rules that pods have in use: about 10 KB each."""
import hashlib

ZONE, HOSTNAME = "topology.kubernetes.io/zone", "kubernetes.io/hostname"
STAMP = "2026-01-01T12:00:00Z"


def placement(app, style):
    """Half of the workloads have none."""
    own = {"labelSelector": {"matchLabels": {"app": app}}}
    spread = own | {"maxSkew": 2, "whenUnsatisfiable": "DoNotSchedule"}
    apart = {"requiredDuringSchedulingIgnoredDuringExecution": [own | {"topologyKey": HOSTNAME}]}
    return [{}, {}, {}, {"topologySpreadConstraints": [spread | {"topologyKey": ZONE}]},
            {"topologySpreadConstraints": [spread | {"topologyKey": HOSTNAME}]},
            {"affinity": {"podAntiAffinity": apart}}][style % 6]


def in_full(pod, app, style):
    digest = hashlib.sha256(app.encode()).hexdigest()
    probe = {"httpGet": {"path": "/healthz", "port": 8080, "scheme": "HTTP"}, "periodSeconds": 10, "timeoutSeconds": 1,
             "failureThreshold": 3, "successThreshold": 1}
    mounts = [{"name": f"config-{each}", "mountPath": f"/etc/{app}/{each}", "readOnly": True} for each in range(4)]
    pod["metadata"]["labels"]["app"] = app
    pod["metadata"] |= {"creationTimestamp": STAMP, "annotations": {f"checksum/{each}": digest for each in range(6)}}
    pod["spec"]["containers"][0] |= {
        "args": [f"--option-{each}=value-{each}" for each in range(10)],
        "livenessProbe": probe, "readinessProbe": probe,
        "env": [{"name": f"SETTING_{each}", "value": digest[:24]} for each in range(16)], "volumeMounts": mounts,
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}, "runAsUser": 1000}}
    pod["spec"] |= placement(app, style) | {
        "dnsPolicy": "ClusterFirst", "restartPolicy": "Always", "serviceAccountName": app,
        "volumes": [{"name": each["name"], "configMap": {"name": app, "defaultMode": 420}} for each in mounts]}
    pod["status"]["conditions"] = [
        {"type": kind, "status": "True", "lastProbeTime": None, "lastTransitionTime": STAMP}
        for kind in ("PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled")]
    pod["status"]["containerStatuses"][0] |= {"imageID": f"images.example.test/{app}@sha256:{digest}", "ready": True,
                                              "restartCount": 0, "volumeMounts": mounts}
    return pod
