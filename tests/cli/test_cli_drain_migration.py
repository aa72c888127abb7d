"""`headroom drain`: the pod that KubeVirt makes for a VM's migration. The answers are model-labelled."""
from clikit.cluster import HOST, drain, live_vm, outcome, required, says, spread, term, web, with_kvm, zoned
from clikit.objects import GI, conditions, container, kubevirt, merged, namespaced, pod, quota, vm, with_report, worker
from clikit.table import table


def cpu_labels(**by_prefix):
    return {f"{prefix.replace('_', '-')}.node.kubevirt.io/{name}": "true"
            for prefix, names in by_prefix.items() for name in names.split()}


ICELAKE = worker("w0", labels=cpu_labels(host_model_cpu="Icelake", host_model_required_features="vmx",
                                         cpu_vendor="Intel"))
NAMED_MODEL = {"domain": {"cpu": {"model": "Nehalem"}}}
BORN_ON_HASWELL = cpu_labels(cpu_model_migration="Haswell", cpu_feature="avx2")


def intel(models, features="vmx"):
    return cpu_labels(cpu_model_migration=models, cpu_feature=features, cpu_vendor="Intel")


@table("items, labels, stranded", {
    "the same model": (live_vm("a"), intel("Haswell Icelake"), 0),
    "an older model": (live_vm("a"), intel("Haswell"), 1),
    "a feature is missing": (live_vm("a"), intel("Icelake", "avx2"), 1),
    "host-model is the default": (live_vm("a", spec={"domain": {"cpu": {"model": ""}}}), intel("Haswell"), 1),
    "a named model": (live_vm("a", spec=NAMED_MODEL), intel("Haswell"), 0),
    "it keeps the CPU that it was born with": (live_vm("a", nodeSelector=BORN_ON_HASWELL), intel("Haswell", "avx2"), 0),
    "and that CPU's features": (live_vm("a", nodeSelector=BORN_ON_HASWELL), intel("Haswell Icelake"), 1),
    "another vendor": (live_vm("a", spec=NAMED_MODEL), cpu_labels(cpu_vendor="AMD"), 1),
    "another vendor from 1.6.4": (live_vm("a", spec=NAMED_MODEL) + [kubevirt("v1.6.4")], {}, 1),
    "another vendor in 1.6.3": (live_vm("a", spec=NAMED_MODEL) + [kubevirt("v1.6.3")], {}, 0),
    "another vendor in 1.7.0": (live_vm("a", spec=NAMED_MODEL) + [kubevirt("v1.7.0")], {}, 0),
    "a vendor of its own choice": (live_vm("a", spec=NAMED_MODEL | {"nodeSelector": cpu_labels(cpu_vendor="AMD")}),
                                   cpu_labels(cpu_vendor="AMD"), 0),
    "a restart takes any CPU": (live_vm("a", strategy="None", nodeSelector=BORN_ON_HASWELL)
                                + [namespaced("VirtualMachine", "a", spec={"runStrategy": "Always"})], {}, 0),
})
def test_the_target_needs_a_like_cpu(items, labels, stranded):
    latest = [] if items[-1]["kind"] == "KubeVirt" else [kubevirt("v1.9.0")]
    drain(items + latest, source=ICELAKE, targets=[worker("w1", labels=labels)]).expect(
        outcome(*["NoTarget"] * stranded))


def grouped(name, **rules):
    return live_vm(name, labels={"app": "web"}, spec=rules, **rules)


APART = required("podAntiAffinity", [term("zone", app="web")])
TOGETHER = required("podAffinity", [term(HOST, app="web")])


@table("items, targets, stranded", {
    "its own source bars its zone": (grouped("a", affinity=APART), [zoned("w1", "east")], 1),
    "but no other zone": (grouped("a", affinity=APART), [zoned("w1", "west")], 0),
    "an ordinary pod has left by then": ([web(affinity=APART)], [zoned("w1", "east")], 0),
    "two that keep together": (grouped("a", affinity=TOGETHER) + grouped("b", affinity=TOGETHER), [worker("w1")], 2),
    "two ordinary pods can": ([web(affinity=TOGETHER), web("b", affinity=TOGETHER)], [worker("w1")], 0),
    "it counts for spread": (grouped("a", topologySpreadConstraints=spread("zone")),
                             [zoned("w1", "east"), zoned("w2", "west", "100m")], 1),
    "an ordinary pod does not": ([web(topologySpreadConstraints=spread("zone"))],
                                 [zoned("w1", "east"), zoned("w2", "west", unschedulable=True)], 0),
    "the rule that a migration adds": (
        live_vm("a", labels={"kubevirt.io/created-by": "1"},
                affinity=required("podAntiAffinity", [term(HOST, **{"kubevirt.io/created-by": "1"})])),
        [zoned("w1", "east")], 0),
})
def test_the_source_runs_while_its_target_is_placed(items, targets, stranded):
    drain(items, source=zoned("w0", "east"), targets=targets).expect(outcome(*["NoTarget"] * stranded))


WEST = required("nodeAffinity", {"nodeSelectorTerms": [
    {"matchExpressions": [{"key": "zone", "operator": "In", "values": ["west"]}]}]})
TOLERANT = [{"key": "vms", "operator": "Exists"}]
TAINTED = worker("w1", taints=[{"key": "vms", "effect": "NoSchedule"}])


def stored_vm(**domain):
    return live_vm("a", container("200m") | {"name": "compute"},
                   spec={"architecture": "amd64", "domain": {"machine": {"type": "q35"}} | domain})


def vm_host(cpu):
    return with_kvm(worker("w1", cpu, labels={"kubevirt.io/schedulable": "true", "kubernetes.io/arch": "amd64",
                                              "machine-type.node.kubevirt.io/q35": "true"}))


@table("items, target, stranded", {
    "a pin was removed": (live_vm("a", nodeSelector={HOST: "w0"}), worker("w1"), 0),
    "a pin was added": (live_vm("a", spec={"nodeSelector": {HOST: "w0"}}), worker("w1"), 1),
    "affinity was removed": (live_vm("a", affinity=WEST), zoned("w1", "east"), 0),
    "affinity was added": (live_vm("a", spec={"affinity": WEST}), zoned("w1", "east"), 1),
    "a toleration was added": (live_vm("a", spec={"tolerations": TOLERANT}), TAINTED, 0),
    "a toleration was removed": (live_vm("a", tolerations=TOLERANT), TAINTED, 1),
    "the sockets that it started with": (stored_vm(), vm_host("500m"), 0),
    "sockets were added": (stored_vm(cpu={"sockets": 8}), vm_host("500m"), 1),
    "memory was added": (stored_vm(memory={"guest": "256Gi"}), vm_host("500m"), 1),
})
def test_the_target_follows_the_instance_and_not_its_pod(items, target, stranded):
    drain(items, targets=[target]).expect(outcome(*["NoTarget"] * stranded))


PLUGGED = [{"name": "data", "persistentVolumeClaim": {"claimName": "data", "hotpluggable": True}}]
LIMITED = container("300m", "compute", {"cpu": "1", "memory": "2G"}, memory="2G")


def cluster_quota(used, *spaces):
    return {"kind": "ClusterResourceQuota", "metadata": {"name": "team"}, "spec": {"quota": {"hard": {"cpu": "1"}}},
            "status": {"total": {"hard": {"cpu": "1"}, "used": {"cpu": used}},
                       "namespaces": [{"namespace": space} for space in spaces]}}


def memory_ratio(ratio):
    return {"kind": "Namespace",
            "metadata": {"name": "ns", "labels": {"alpha.kubevirt.io/auto-memory-limits-ratio": ratio}}}


def ranchers(*figures):
    return merged(quota(*figures),
                  {"metadata": {"labels": {"resourcequota.management.cattle.io/default-resource-quota": "true"}}})


HARVESTER = merged(kubevirt(), {"metadata": {"namespace": "harvester-system"}})


@table("items, short", {
    "no hot-plugged disk": (vm("a", LIMITED) + [quota("pods", "3", "2")], None),
    "an attachment is a pod": (vm("a", LIMITED, volumes=PLUGGED) + [quota("pods", "3", "2")], 1),
    "its CPU request": (vm("a", LIMITED, volumes=PLUGGED) + [quota("cpu", "610m", "310m")], "10m"),
    "its memory request": (vm("a", LIMITED, volumes=PLUGGED) + [quota("memory", "4002M", "2002M")], "2M"),
    "its CPU limit": (vm("a", LIMITED, volumes=PLUGGED) + [quota("limits.cpu", "2100m", "1100m")], "100m"),
    "its memory limit": (vm("a", LIMITED, volumes=PLUGGED) + [quota("limits.memory", "4080M", "2080M")], "80M"),
    "a cluster's quota": (vm("a") + [cluster_quota("800m", "other", "ns")], "100m"),
    "a cluster's quota with room": (vm("a") + [cluster_quota("700m", "ns")], None),
    "a cluster's quota for others": (vm("a") + [cluster_quota("800m", "other")], None),
    "an automatic memory limit": (live_vm("a") + [quota("limits.memory", "3Gi", "0")], "1Gi"),
    "an automatic memory limit with room": (live_vm("a") + [quota("limits.memory", "4Gi", "0")], None),
    "the namespace's ratio": (live_vm("a") + [memory_ratio("2.5"), quota("limits.memory", "3Gi", "0")], "2Gi"),
    "an automatic CPU limit": (live_vm("a") + [quota("limits.cpu", "1", "0")], 1),
    "with I/O threads": (live_vm("a", spec={"domain": {"ioThreads": {"supplementalPoolThreadCount": 3}}})
                         + [quota("limits.cpu", "1", "0")], 4),
    "Harvester lends limits": (vm("a", LIMITED) + [HARVESTER, ranchers("limits.cpu", "1", "1")], None),
    "but no requests": (vm("a", LIMITED) + [HARVESTER, ranchers("requests.cpu", "1", "1")], "300m"),
    "Rancher alone lends nothing": (vm("a", LIMITED) + [ranchers("limits.cpu", "1", "1")], 1),
})
def test_what_a_migration_is_charged(items, short):
    drain(items).expect(outcome("QuotaExceeded") | {"blockers[].shortBy": [short]} if short else outcome())


def test_namespaces_share_a_clusters_quota():
    abroad = [merged(each, {"metadata": {"namespace": "other"}}) for each in vm("b")]
    drain(vm("a") + abroad + [cluster_quota("800m", "ns", "other")]).expect({"blockers[].shortByParallel": ["400m"]})


def arriving(**migration):
    instance, source = live_vm("a", at="w1", nodeName="w1",
                               state={"migrationState": {"targetNode": "w0"} | migration})
    return [instance, source, merged(source, {"metadata": {"name": "target", "uid": "t"}, "spec": {"nodeName": "w0"}})]


@table("items, leaves", {"under way": (arriving(), True), "failed": (arriving(failed=True), False)})
def test_a_vm_that_is_migrating_onto_the_node_leaves_again(items, leaves):
    answer = drain(items, targets=[worker("w1", unschedulable=True)])
    answer.expect(outcome(*["NoTarget"] * leaves))
    assert says(answer, "warnings", "migrating onto w0") == leaves


@table("run, restarts", {
    "Always": ({"runStrategy": "Always"}, True),
    "running": ({"running": True}, True),
    "Manual": ({"runStrategy": "Manual"}, False),
    "Once": ({"runStrategy": "Once"}, False),
})
def test_a_vm_that_is_restarted_takes_room(run, restarts):
    items = vm("a", strategy="None") + vm("b") + [namespaced("VirtualMachine", "a", spec=run)]
    drain(items, targets=[worker("w1", "500m")]).expect(outcome(*["NoTarget"] * restarts))


def test_a_pod_that_nothing_recreates_takes_no_room():
    answer = drain(vm("a") + [pod("bare", container("400m"), owner=None)], targets=[worker("w1", "500m")])
    answer.expect(outcome() | {"placements[].pod": ["ns/virt-launcher-a"]})
    assert says(answer, "warnings", "ns/bare")


def many(count, **options):
    return [each for i in range(count) for each in vm(f"vm{i}", **options)]


@table("items, stalls", {
    "20 plain VMs": (many(20) + [kubevirt("v1.3.1")], False),
    "20 with hotplug pods": (many(20, volumes=PLUGGED) + [kubevirt("v1.3.1")], True),
    "an old release by digest": (many(40) + [merged(kubevirt("latest"), {"status": {"operatorVersion": "v1.5.2"}})],
                                 True),
    "a new release by digest": (many(40) + [merged(kubevirt("latest"), {"status": {"operatorVersion": "v1.8.0"}})],
                                False),
})
def test_throttling(items, stalls):
    drain(items).expect(outcome(*["WebhookThrottling"] * stalls))


@table("owners, setting", {
    "KubeVirt alone": ([], "tokenBucketRateLimiter"),
    "under HyperConverged": ([{"kind": "HyperConverged", "name": "hco"}], "tuningPolicy: annotation"),
})
def test_the_throttling_fix_names_the_object_that_owns_the_setting(owners, setting):
    answer = drain(many(40) + [merged(kubevirt("v1.5.2"), {"metadata": {"ownerReferences": owners}})])
    assert says(answer, "blockers[].fix", setting)


def policy(bandwidth, **labels):
    return {"kind": "MigrationPolicy", "metadata": {"name": "policy"},
            "spec": {"bandwidthPerMigration": bandwidth, "selectors": {"virtualMachineInstanceSelector": labels}}}


def elsewhere(count):
    return [each for i in range(count) for each in live_vm(
        f"far{i}", at="w1", nodeName="w1",
        state={"migrationState": {"targetNode": "w2"}, "conditions": conditions(Ready=True)})]


LABELLED = [merged(each, {"metadata": {"labels": {"tier": "slow"}}}) for each in vm("a")]


# 30 s to start, and 2 GiB at 512 MiB/s.
@table("items, seconds", {
    "one": (vm("a"), 34),
    "two at once": (many(2), 34),
    "the third waits": (many(3), 68),
    "huge pages are copied": (vm("a", container("1", limits={"hugepages-1Gi": "30Gi"}, memory="1Gi")), 92),
    "a policy": (LABELLED + [policy("64Mi", tier="slow")], 62),
    "a policy for others": (LABELLED + [policy("64Mi", tier="fast")], 34),
    "others leave two slots": (many(2) + elsewhere(3), 34),
    "others leave one slot": (many(2) + elsewhere(4), 68),
})
def test_duration(items, seconds):
    target = merged(worker("w1"), {"status": {"allocatable": {"hugepages-1Gi": "64Gi"}}})
    drain(items, targets=[target]).expect({"durationSeconds": seconds})


def test_local_disks_are_copied_too():
    source = with_report(worker("w0"), vmDisks=[{"pod": "ns/virt-launcher-a", "actualBytes": 5 * GI}])
    drain(vm("a"), source=source).expect({"durationSeconds": 44})
