// The commands of `headroom`. Each prints its answer and gives the exit status.
#pragma once

#include <google/protobuf/message.h>

#include <functional>
#include <string>
#include <vector>

#include "base/result.h"
#include "cli/page.h"
#include "headroom/v1/fit.pb.h"
#include "headroom/v1/snapshot.pb.h"
#include "kube/manifest.h"

namespace headroom {

enum class Exit { kWell = 0, kFound = 1, kBadInput = 2, kUnknown = 3 };

struct Options {
  std::string output = "text";
  bool verbose = false;
  bool watch = false;
  std::string write_fixes;

  // One node.
  std::string from;
  std::string agent;
  std::string tls_ca;
  std::string tls_cert;
  std::string tls_key;
  std::string tls_server_name;
  std::string host_root;
  std::string node_name;

  // A cluster.
  std::string kubeconfig;
  std::string context;
  std::string objects;
  std::string selector;
  std::string pod_selector;
  std::vector<std::string> nodes;
  std::string pod;
  std::string ns;
  bool each = false;
  bool disable_eviction = false;
  unsigned skip_wait_seconds = 0;
  bool all = false;
  bool dry_run = false;
  std::string pool_label;
  int lose = 0;
  std::string lose_label;

  std::string file;
  std::vector<std::string> files;
  bool drop_in = false;
  bool replace = false;
  std::string part;
  std::string writes;
  std::string threshold = "15%";
  std::string horizon = "15m";
};

Exit run_report(const Options& options);
Exit run_capture(const Options& options);
Exit run_fit(const Options& options);
Exit run_forecast(const Options& options);
Exit run_nodes(const Options& options);
Exit run_drain(const Options& options);
Exit run_where(const Options& options);
Exit run_explain(const Options& options);
Exit run_preview(const Options& options);
Exit run_plan(const Options& options);
Exit run_cleanup(const Options& options);

// Runs `use` on the snapshot of the one node that the options choose, other than by NODE.
Exit with_snapshot(const Options& options, const std::function<Exit(const v1::Snapshot&)>& use);

// What `fit` and `where` ask about.
struct Question {
  std::string text;
  std::optional<std::int64_t> writes;
};
Result<Question> read_question(const Options& options);
Exit status_of(Verdict verdict);
Exit status_of(v1::Fit::Verdict verdict);

// Says why on standard error.
Exit complain(Exit status, const Error& error);
// Gives `status`, unless standard output fails.
Exit print_text(std::string_view text, Exit status);
Exit print_answer(const Options& options, const google::protobuf::Message& answer,
                  const std::function<void(Page&)>& render, Exit status);

}  // namespace headroom
