#include "cluster/scheduler/witness.h"

#include "analysis/accounts.h"
#include "analysis/admission/wording.h"
#include "base/text.h"
#include "base/units.h"
#include "model/round_amounts.h"
#include "model/selectors.h"

namespace headroom {
namespace {

std::string domain_of(const Node& node, const std::string& key) {
  return fmt::format("{}={}", key, lookup(node.labels(), key));
}

// Empty unless something other than the containers' own requests has a part in it.
std::string other_requesters(const Inquiry& inquiry, const std::string& resource) {
  const Pod& pod = inquiry.candidate.demand.pod;
  if (is_vm_launcher(*pod.object)) return ", as KubeVirt works it out";
  if (pod.overhead[resource].positive())
    return fmt::format(", with {} of overhead from RuntimeClass {}", pod.overhead[resource].str(),
                       pod.spec().runtime_class_name());
  for (const Limits& item : inquiry.cluster().ns(namespace_of(pod.metadata())).limits) {
    const auto has_default = [&](const Container& each) {
      return each.wanted.requests[resource] == item.default_request[resource];
    };
    if (item.default_request.has(resource) && std::ranges::any_of(pod.containers, has_default))
      return fmt::format(", where the LimitRange {} has a default of {}", item.range,
                         item.default_request[resource].str());
  }
  return "";
}

std::string holders_of(const Inquiry& inquiry, const std::string& resource) {
  std::multimap<Quantity, std::string, std::greater<>> by_amount;
  for (const Pod& pod : inquiry.pods_here()) {
    if (const Quantity amount = pod_requests(pod, inquiry.current().capacity.minor)[resource]; amount.positive())
      by_amount.emplace(amount, qualified_name(pod.metadata()));
  }
  std::vector<std::string> holders;
  holders.reserve(by_amount.size());
  for (const auto& [amount, name] : by_amount)
    holders.push_back(fmt::format("{} ({})", name, describe_amount(resource, amount)));
  return holders.empty() ? "" : fmt::format(" It is held by {}.", join_some(holders, 3));
}

}  // namespace

std::vector<Pod> Inquiry::pods_here() const {
  std::vector<Pod> pods;
  for (const StoredPod* stored : node.cluster_node->pods) {
    if (!names_holders || stored->group == nullptr || !simulation.is_present(*stored)) continue;
    if (auto pod = Pod::parse(stored->object())) pods.push_back(*std::move(pod));
  }
  return pods;
}

std::vector<const StoredPod*> Inquiry::repellers(const std::string& key) const {
  std::vector<const StoredPod*> found;
  const Neighbourhood& neighbours = simulation.neighbours_of(candidate);
  for (const auto& [name, ns] : cluster().namespaces) {
    for (const PodGroup* group : ns.groups) {
      if (!names_holders || std::ranges::count(neighbours.effect_of(group->sample).repels, key) == 0) continue;
      std::ranges::copy_if(group->members, std::back_inserter(found), [&](const StoredPod* pod) {
        const ClusterNode* where = pod->cluster_node;
        return where != nullptr && where->node && simulation.is_present(*pod) && has_key(where->node->labels(), key) &&
               domain_of(*where->node, key) == domain_of(current().parsed(), key);
      });
    }
  }
  return found;
}

std::string Inquiry::selector_source(const std::string& key) const {
  const v1::Pod& pod = candidate.object();
  if (has_key(cluster().ns(namespace_of(pod.metadata())).node_selector, key))
    return fmt::format("Namespace {}", namespace_of(pod.metadata()));
  if (const auto found = cluster().runtime_classes.find(pod.spec().runtime_class_name());
      found != cluster().runtime_classes.end() && has_key(found->second.scheduling().node_selector(), key))
    return "RuntimeClass " + found->first;
  const bool kubevirts = contains(key, "kubevirt.io") || key == "cpumanager" || key == "kubernetes.io/arch";
  return is_vm_launcher(pod) && kubevirts ? "KubeVirt" : "";
}

std::string witness_of(const Reason& reason, const Inquiry& inquiry) {
  const auto* filtered = std::get_if<reason::Filtered>(&reason);
  if (filtered != nullptr && Filter::of(*filtered).witness != nullptr)
    return Filter::of(*filtered).witness(inquiry, filtered->subject);
  return as_sentence(explain_reason(reason, inquiry.current().capacity, inquiry.candidate.demand).message);
}

std::vector<Reason> distinct_reasons(const Admission& admission) {
  std::vector<Reason> distinct;
  for (const Reason& each : admission.reasons()) {
    const auto repeated = std::ranges::find_if(distinct, [&](const Reason& earlier) {
      return !std::holds_alternative<reason::Filtered>(earlier) && text_of(earlier).code == text_of(each).code;
    });
    if (repeated == distinct.end()) {
      distinct.push_back(each);
    } else if (std::holds_alternative<reason::Filtered>(each)) {
      *repeated = each;
    }
  }
  return distinct;
}

std::vector<std::string> sample_witnesses(const Simulation& simulation, const Candidate& candidate, std::size_t kinds) {
  constexpr std::size_t kMostKinds = 3;
  std::map<std::optional<reason::Filtered>, const NodeWithReport*> samples;
  const Neighbourhood& neighbours = simulation.neighbours_of(candidate);
  for (const NodeWithReport& node : simulation.view().nodes) {
    if (samples.size() >= std::min(kinds, kMostKinds)) break;
    if (!simulation.is_target(*node.cluster_node)) continue;
    const std::vector<reason::Filtered> refusals = simulation.filter(candidate, node, neighbours);
    samples.emplace(refusals.empty() ? std::nullopt : std::optional(refusals.front()), &node);
  }
  std::vector<std::string> witnesses;
  for (const auto& [first, node] : samples) {
    std::vector<std::string> sentences;
    for (const Reason& each : distinct_reasons(simulation.judge(candidate, *node, neighbours)))
      sentences.push_back(witness_of(each, {simulation, candidate, *node}));
    if (!sentences.empty()) witnesses.push_back(fmt::format("On {}: {}", node->name(), join(sentences, " ")));
  }
  return witnesses;
}

std::string witness_of_name(const Inquiry& inquiry, const std::string& /*subject*/) {
  return fmt::format("Its nodeName is {}.", inquiry.candidate.object().spec().node_name());
}

std::string witness_of_readiness(const Inquiry& inquiry, const std::string& /*subject*/) {
  return fmt::format("The node has the condition {}.",
                     describe_condition(*find_condition(inquiry.current().object().status().conditions(), "Ready")));
}

std::string witness_of_labels(const Inquiry& inquiry, const std::string& /*subject*/) {
  std::vector<std::string> sentences;
  for (const FailedTerm& each : failed_terms(inquiry.candidate.object(), inquiry.current().object())) {
    const std::string source = each.term ? "" : inquiry.selector_source(each.wanted.key());
    sentences.push_back(each.describe(each.term ? "Its node affinity" : source.empty() ? "Its nodeSelector" : source));
    if (source == "KubeVirt" && each.wanted.key().ends_with("cpumanager"))
      sentences.emplace_back("KubeVirt sets that label where the kubelet's cpuManagerPolicy is static.");
  }
  return sentences.empty() ? "Its node affinity has an empty term, which matches no node." : join(sentences, " ");
}

std::string witness_of_taint(const Inquiry& inquiry, const std::string& key) {
  const v1::Pod& pod = inquiry.candidate.object();
  const v1::Taint& taint =
      *std::ranges::find_if(inquiry.current().object().spec().taints(),
                            [&](const v1::Taint& each) { return each.key() == key && keeps_away(each, pod); });
  std::string text = fmt::format("It does not tolerate the taint {}.", describe_taint(taint));
  for (const v1::Condition& condition : inquiry.current().object().status().conditions()) {
    if (key.starts_with("node.kubernetes.io/") && is_adverse(condition))
      text += fmt::format(" The node has the condition {}.", describe_condition(condition));
  }
  for (const v1::Toleration& near : pod.spec().tolerations()) {
    if (near.key() != key) continue;
    text += fmt::format(" Its toleration of that key is for the value {} and the effect {}.",
                        near.operator_() == "Exists" ? "any" : in_quotes(near.value()),
                        near.effect().empty() ? "any" : near.effect());
  }
  return text;
}

std::string witness_of_volume(const Inquiry& inquiry, const std::string& /*subject*/) {
  std::vector<std::string> sentences;
  const FilterInput& input = inquiry.candidate.filtered;
  for (const auto* selectors : {&input.volume_affinities, &input.volume_zones}) {
    for (const auto& [source, selector] : *selectors) {
      for (const FailedTerm& each : failed_terms(*selector, inquiry.current().object()))
        sentences.push_back(each.describe(source));
    }
  }
  return join(sentences, " ");
}

std::string witness_of_port(const Inquiry& inquiry, const std::string& port) {
  const HostPort& wanted = *std::ranges::find(inquiry.candidate.filtered.ports, *parse_int(port), &HostPort::port);
  std::string holder = "another pod";
  for (const NominatedPod& each : inquiry.node.cluster_node->nominated) {
    if (wanted.is_among(each.ports)) holder = "the nominated pod " + each.name;
  }
  for (const Pod& pod : inquiry.pods_here()) {
    if (wanted.is_among(host_ports_of(pod))) holder = qualified_name(pod.metadata());
  }
  return fmt::format("It needs the host port {}/{}, which {} has.", port, wanted.protocol, holder);
}

std::string witness_of_shortage(const Inquiry& inquiry, const std::string& resource) {
  const NodeWithReport& node = inquiry.current();
  const Quantity all = node.parsed().allocatable[resource];
  const Quantity requested = node.capacity.requested.value()[resource];
  const Quantity needed = inquiry.candidate.demand.requests[resource];
  if (resource == kPods) return fmt::format("The node has {} of its {} pods.", requested.str(), all.str());
  if (!all.positive())
    return fmt::format("It needs {} of {}, and the node has none.", describe_amount(resource, needed), resource);
  const std::string sum =
      fmt::format("It needs {} of {}{}, and {} is left of {}.", describe_amount(resource, needed), resource,
                  other_requesters(inquiry, resource), describe_amount(resource, std::max(all - requested, Quantity())),
                  describe_amount(resource, all));
  const std::string kept = outweighing_deductions(node.parsed(), node.capacity.requested.value(), resource, needed);
  return (kept.empty() ? "" : kept + " ") + sum + (needed > all ? "" : holders_of(inquiry, resource));
}

std::string witness_of_nomination(const Inquiry& inquiry, const std::string& resource) {
  std::vector<std::string> holders;
  for (const NominatedPod& each : inquiry.node.cluster_node->nominated) {
    if (each.holds_against(inquiry.candidate.filtered.pod) && each.requests[resource].positive())
      holders.push_back(fmt::format("{} ({})", each.name, describe_amount(resource, each.requests[resource])));
  }
  return fmt::format("The {} that it needs is kept for {}, nominated at no lower priority.", resource,
                     join_some(holders, 3));
}

std::string witness_of_attach_limit(const Inquiry& inquiry, const std::string& driver) {
  return fmt::format("The CSINode allows {} of {}, and the node has {}.",
                     count_of(inquiry.node.cluster_node->attach_limits.at(driver), "volume"), driver,
                     inquiry.current().volumes_of(driver));
}

std::string witness_of_spread(const Inquiry& inquiry, const std::string& key) {
  const Node& node = inquiry.current().parsed();
  if (!has_key(node.labels(), key)) return fmt::format("It spreads over {}, and the node has no such label.", key);
  const auto& rules = inquiry.candidate.object().spec().topology_spread_constraints();
  const v1::SpreadConstraint& rule =
      *std::ranges::find_if(rules, [&](const auto& each) { return is_required(each) && each.topology_key() == key; });
  const auto skew = inquiry.simulation.neighbours_of(inquiry.candidate).broken_spread(key, node);
  if (!skew) return fmt::format("A pod that is nominated for the node fills the share of {}.", domain_of(node, key));
  return fmt::format("With it, {} would have {} with {}, where the emptiest domain counts {} and maxSkew is {}.",
                     domain_of(node, key), count_of(skew->pods, "pod"), describe_selector(rule.label_selector()),
                     skew->least, rule.max_skew());
}

std::string witness_of_affinity(const Inquiry& inquiry, const std::string& /*subject*/) {
  std::vector<std::string> wants;
  for (const v1::Affinity::PodTerm& term : attracting_terms(inquiry.candidate.object())) {
    const Node& node = inquiry.current().parsed();
    if (!has_key(node.labels(), term.topology_key()))
      return fmt::format("Its pod affinity is over {}, and the node has no such label.", term.topology_key());
    wants.push_back(
        fmt::format("{} in {}", describe_selector(term.label_selector()), domain_of(node, term.topology_key())));
  }
  return fmt::format("Its pod affinity wants a pod with {}, and there is none.", join(wants, " and with "));
}

std::string witness_of_anti_affinity(const Inquiry& inquiry, const std::string& key) {
  const std::string domain = domain_of(inquiry.current().parsed(), key);
  const std::vector<const StoredPod*> others = inquiry.repellers(key);
  if (others.empty()) return fmt::format("Pod anti-affinity keeps it apart from a pod in {}.", domain);
  const v1::Pod& pod = inquiry.candidate.object();
  const v1::Pod other = others.front()->object();
  const Neighbourhood& neighbours = inquiry.simulation.neighbours_of(inquiry.candidate);
  const auto rule_of = [&](const v1::Pod& owner, const v1::Pod& target) -> std::string {
    const auto term = std::ranges::find_if(repelling_terms(owner), [&](const v1::Affinity::PodTerm& each) {
      return each.topology_key() == key && neighbours.matches(each, owner, target);
    });
    return term == repelling_terms(owner).end() ? "" : describe_selector(term->label_selector());
  };
  const std::string name = qualified_name(other.metadata());
  if (const std::string own = rule_of(pod, other); !own.empty())
    return fmt::format("Its anti-affinity keeps it from pods with {}, and {} runs in {}.", own, name, domain);
  return fmt::format("The anti-affinity of {} keeps pods with {} out of {}.", name, rule_of(other, pod), domain);
}

}  // namespace headroom
