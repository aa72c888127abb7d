#include "publish/counted_pods.h"

#include "analysis/admission/admit.h"
#include "publish/read_back.h"

namespace headroom {
namespace {

void charge_uncounted(const ClusterView& view, Host& host) {
  const CountedPods counted(*host.report);
  const AdmissionPolicy* policy = host.capacity.policy.get();
  std::vector<Footprint> writers;
  for (auto [resident, pod] : host.site->footprints) {
    if (policy != nullptr && pod.concerns(policy->cpu, policy->memory) && !counted.has_placed(pod)) {
      v1::Pod object = resident->object();
      object.clear_status();
      charge_pools(host.capacity, PodDemand(*Pod::parse(std::move(object))));
    }
    if (pod.migration_target && !counted.has_measured(pod))
      pod.disk.will_write(view.source_disk_bytes(resident->object()).value_or(0));
    if (pod.disk.bytes() > 0) writers.push_back(pod);
  }
  counted.charge_disks(host.capacity.disks, writers);
}

}  // namespace

CountedPods::CountedPods(const v1::NodeSummary& report)
    : marks_pods_(report.has_admission()),
      marks_writers_(marks_pods_ && report.storage().has_promised_bytes()),
      placed_(unpack_marks(report.counted_pods())),
      writers_(unpack_marks(report.counted_writers())),
      tells_written_(report.storage().has_requests_written_bytes()) {
  const v1::NodeSummary::Storage& storage = report.storage();
  if (storage.has_layer_requests_written_bytes()) written_to_imagefs_ = storage.layer_requests_written_bytes();
  if (tells_written_) {
    written_to_nodefs_ = storage.requests_written_bytes();
  } else if (storage.has_corrected_allocatable_bytes()) {
    written_to_nodefs_ = std::max<std::int64_t>(storage.corrected_allocatable_bytes() - storage.writable_bytes(), 0);
  }
}

void CountedPods::charge_disks(Disks& disks, std::span<const Footprint> pods) const {
  const auto written_to = [this](const DiskRoom& disk) {
    return disk.name == "nodefs" ? written_to_nodefs_ : written_to_imagefs_;
  };
  const auto has_written_nothing = [this](const Footprint& pod) { return pod.pending && !tells_written_; };
  for (const Footprint& pod : pods) {
    const DiskRoom* disk = disks.of(pod.disk).get();
    if (disk != nullptr && written_to(*disk) && !has_written_nothing(pod))
      disks.charge(pod.disk, pod.disk.request_beyond_writes());
  }
  for (DiskRoom* disk : {disks.volumes.get(), disks.layers.get()}) {
    if (disk != nullptr) disk->written = std::min(written_to(*disk).value_or(0), disk->requested);
  }
  for (const Footprint& pod : pods) {
    if (has_written_nothing(pod)) disks.charge(pod.disk, pod.disk.request_beyond_writes());
    if (!has_measured(pod)) disks.charge(pod.disk, pod.disk.writes.value_or(0));
  }
}

ClusterView view_cluster(const Cluster& cluster) {
  AdmissionReader reader;
  std::vector<Host> hosts;
  hosts.reserve(cluster.nodes().size());
  for (const Site* site : cluster.nodes()) {
    v1::Fleet::Node row = read_report(*site->node, cluster.time.value_or(Instant()));
    Host& host = hosts.emplace_back(Host{site, published_capacity(*site->node, row, reader)});
    if (row.agent() == v1::Fleet::Node::FRESH) host.report.reset(row.release_report());
  }
  ClusterView view(cluster, std::move(hosts));
  for (Host& host : view.hosts) {
    if (host.report != nullptr) charge_uncounted(view, host);
  }
  return view;
}

}  // namespace headroom
