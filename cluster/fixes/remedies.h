// The edits that might answer each filter's refusal. They are for the table of filters, and promise nothing.
#pragma once

#include "cluster/scheduler/witness.h"

namespace headroom {

std::vector<Remedy> remedies_for_name(const Inquiry& inquiry, const std::string& subject);
std::vector<Remedy> remedies_for_cordon(const Inquiry& inquiry, const std::string& subject);
std::vector<Remedy> remedies_for_labels(const Inquiry& inquiry, const std::string& subject);
std::vector<Remedy> remedies_for_taint(const Inquiry& inquiry, const std::string& key);
std::vector<Remedy> remedies_for_port(const Inquiry& inquiry, const std::string& port);
std::vector<Remedy> remedies_for_shortage(const Inquiry& inquiry, const std::string& resource);
std::vector<Remedy> remedies_for_attach_limit(const Inquiry& inquiry, const std::string& driver);
std::vector<Remedy> remedies_for_limit_range(const Inquiry& inquiry, const std::string& range);
std::vector<Remedy> remedies_for_spread(const Inquiry& inquiry, const std::string& key);
std::vector<Remedy> remedies_for_affinity(const Inquiry& inquiry, const std::string& subject);
std::vector<Remedy> remedies_for_anti_affinity(const Inquiry& inquiry, const std::string& key);

}  // namespace headroom
