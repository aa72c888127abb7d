// Metrics in Prometheus' text format. A name that ends in _total is a counter.
#pragma once

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <map>

#include "base/text.h"

namespace headroom {

using Labels = std::vector<prometheus::ClientMetric::Label>;

class Exposition {
 public:
  template <class Number>
  void add(const std::string& name, const char* help, Number value, Labels labels = {}) {
    prometheus::MetricFamily& family = families_[name];
    family.name = "headroom_" + name;
    family.help = help;
    family.type = name.ends_with("_total") ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge;
    prometheus::ClientMetric& metric = family.metric.emplace_back();
    for (auto& label : labels) label.value = shorten(printable(label.value), 256);
    metric.label = std::move(labels);
    metric.counter.value = metric.gauge.value = static_cast<double>(value);
  }

  template <class Number>
  void add_if(bool known, const std::string& name, const char* help, Number value, Labels labels = {}) {
    if (known) add(name, help, value, std::move(labels));
  }

  std::string text() && {
    std::vector<prometheus::MetricFamily> all;
    all.reserve(families_.size());
    for (auto& [name, family] : families_) all.push_back(std::move(family));
    return prometheus::TextSerializer().Serialize(all);
  }

 private:
  std::map<std::string, prometheus::MetricFamily> families_;
};

}  // namespace headroom
