// capture and fit.
#include <sys/stat.h>

#include <fstream>

#include "analysis/admission/fit.h"
#include "analysis/analyze.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/node_source.h"
#include "cli/remote_agent.h"
#include "cli/render.h"
#include "collect/capture.h"

namespace headroom {
namespace {

// A device, a pipe or a symlink is written through, not replaced.
Status save_capture(const std::string& path, const std::string& text) {
  if (struct stat info{}; ::lstat(path.c_str(), &info) != 0 || S_ISREG(info.st_mode))
    return write_atomically(path, text, 0644);
  return std::ofstream(path) << text << std::flush ? Status() : system_error(path);
}

Exit print_capture(const Options& options, const v1::Snapshot& snapshot) {
  if (options.file.empty() || options.file == "-") return print_text(encode_capture(snapshot), Exit::kWell);
  const Status saved = save_capture(options.file, encode_capture(snapshot));
  return saved ? Exit::kWell : complain(Exit::kBadInput, saved.error());
}

// The verdict counts them, but `demand` is the pod as it is submitted.
void set_injected_apart(const ResourceList& injected, v1::Fit& fit) {
  StringMap& requests = *fit.mutable_demand()->mutable_requests();
  for (const auto& [resource, amount] : injected) {
    const Quantity own = Quantity::parse(lookup(requests, resource)).value_or(amount) - amount;
    requests[resource] = own.str();
    if (!own.positive()) requests.erase(resource);
    fit.add_warnings(
        fmt::format("The verdict counts {} of {}, which KubeVirt leaves to a webhook to add.", amount.str(), resource));
  }
}

// The agent gives the verdict, and its snapshot is asked for only where a fix may be found.
Result<v1::Fit> fit_on(const NodeSource& source, const Manifest& manifest, std::optional<std::int64_t> writes) {
  const auto* agent = std::get_if<AgentClient>(&source);
  std::optional<Analysis> node;
  if (agent == nullptr) node.emplace(std::get<v1::Snapshot>(source));
  auto fit = agent != nullptr ? agent->fit(*manifest.pod.object, writes) : check_fit(node->facts, manifest.pod, writes);
  const auto owner = owner_of(manifest);
  if (!fit || !owner || fit->verdict() == v1::Fit::FITS || fit->verdict() == v1::Fit::UNKNOWN) return fit;
  if (const auto snapshot = agent != nullptr ? agent->snapshot() : Error()) node.emplace(*snapshot);
  if (!node) return fit;
  set_fixes(fixes_for_fit(node->facts, *manifest.pod.object, *owner, writes), *fit);
  return fit;
}

}  // namespace

Exit run_capture(const Options& options) {
  if (options.nodes.empty())
    return with_snapshot(options, [&](const v1::Snapshot& snapshot) { return print_capture(options, snapshot); });
  return with_named_node(options, [&](ClusterSource& source, const ClusterNode& node) {
    const auto snapshot = !options.objects.empty() || source.is_judged_without_agent(node)
                              ? source.snapshot_of(node, source.api().value_or(nullptr))
                              : RemoteAgent(source, node).snapshot();
    return snapshot ? print_capture(options, *snapshot)
                    : complain(Exit::kUnknown, snapshot.error().within("a capture needs the agent itself"));
  });
}

Result<Question> read_question(const Options& options) {
  Question question;
  if (!options.writes.empty()) {
    const auto amount = Quantity::parse(options.writes);
    if (!amount || *amount < Quantity())
      return failure("--writes: {} is not a quantity such as 20Gi", in_quotes(options.writes));
    question.writes = amount->value();
  }
  HEADROOM_TRY(read_user_file(options.file).to(question.text));
  return question;
}

Exit run_fit(const Options& options) {
  const auto question = read_question(options);
  if (!question) return complain(Exit::kBadInput, question.error());
  const auto manifest = read_manifest(question->text);
  if (!manifest) return complain(Exit::kBadInput, manifest.error().within(options.file));
  const NodeSource source = open_node(options);
  if (const auto* status = std::get_if<Exit>(&source)) return *status;
  auto fit = fit_on(source, *manifest, question->writes);
  if (!fit) return complain(Exit::kUnknown, fit.error());
  for (const std::string& caveat : manifest->caveats) fit->add_not_checked(caveat);
  if (fit->has_demand()) set_injected_apart(manifest->injected, *fit);
  return print_answer(
      options, *fit, [&](Page& page) { render_fit(*fit, options.file, page); }, status_of(fit->verdict()));
}

}  // namespace headroom
