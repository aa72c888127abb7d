// CPU sets, quantities and thresholds.
#include <doctest/doctest.h>

#include <limits>

#include "base/units.h"
#include "model/cpu_set.h"
#include "model/quantity.h"
#include "model/threshold.h"
#include "tests/support/scene.h"

namespace headroom {
namespace {

struct Spelling {
  std::string text;
  std::string canonical;
};

template <class Value>
void check_spellings(std::initializer_list<Spelling> valid, std::initializer_list<std::string> invalid) {
  for (const Spelling& row : valid) {
    const auto value = Value::parse(row.text);
    CHECK((value ? value->str() : "refused: " + row.text) == row.canonical);
  }
  for (const std::string& text : invalid) CHECK_MESSAGE(!Value::parse(text), text);
}

TEST_CASE("CPU lists are read as Linux writes them") {
  check_spellings<CpuSet>(
      {{"", ""}, {"3,1,2,2", "1-3"}, {"0,1", "0-1"}, {"0-1, 4\n", "0-1,4"}, {"62-65,8191", "62-65,8191"}},
      {"a", "1-", "-1", "3-1", "1,,2", "1-2-3", "1.5", "8192", "0-99999999999999999999"});
}

TEST_CASE("CPU sets combine across word boundaries") {
  const CpuSet low = cpu_list("0-70");
  const CpuSet high = cpu_list("60-200");
  CHECK((low | high).str() == "0-200");
  CHECK((low & high).str() == "60-70");
  CHECK((low - high) == cpu_list("0-59"));
  CHECK((high - high).empty());
  CHECK(low.count_in(high) == 11);
  CHECK_FALSE(low.within(high));
  CHECK(CpuSet{-1, 5, CpuSet::kMaxCpus}.str() == "5");
}

TEST_CASE("quantities follow Kubernetes' grammar, and print canonically") {
  check_spellings<Quantity>({{"0.0005k", "500m"},
                             {"1.2e3", "1200"},
                             {"1.1E-9", "2n"},
                             {"-1.1E-9", "-2n"},
                             {"1.G", "1G"},
                             {".5", "500m"},
                             {"+1.5", "1500m"},
                             {"6000", "6k"},
                             {"1E", "1E"},
                             {"1E3", "1k"},
                             {"1.5Gi", "1536Mi"},
                             {"1024Mi", "1Gi"},
                             {"0.5Ki", "512"},
                             {"0Gi", "0"},
                             {"9Ei", "9223372036854775807"}},
                            {"", "0.1mi", "1i", "1.1.M", "-3.01e-", "1K", "1 Gi", "Gi", ".", "1e 3", "1e3Gi", "--1"});
}

TEST_CASE("quantities round away from zero, and never overflow") {
  CHECK(quantity("1001m").value() == 2);
  CHECK(quantity("-1001m").value() == -2);
  CHECK(quantity("1n").rounded().str() == "1m");
  CHECK((quantity("9Ei") + quantity("9Ei")).millis() == std::numeric_limits<std::int64_t>::max());
  CHECK((Quantity() + quantity("1Gi") - quantity("1Mi")).str() == "1023Mi");
}

TEST_CASE("percentages are worked out in single precision") {
  CHECK(Threshold::parse("10%")->of(100 * kGiB) == 10'737'418'400);
  CHECK(Threshold::parse("15%")->of(100 * kGiB) == 16'106'128'000);
  CHECK(Threshold::parse("5%")->of(6'553'600) == 327'680);
  CHECK(Threshold::parse("1Gi")->of(5) == kGiB);
  for (const char* text : {"", "%", "-1%", "100.1%", "nan%", "-1", "10 percent"}) CHECK_FALSE(Threshold::parse(text));
  CHECK(Threshold::is_switched_off("100%"));
  CHECK_FALSE(Threshold::is_switched_off("100.0%"));
}

}  // namespace
}  // namespace headroom
