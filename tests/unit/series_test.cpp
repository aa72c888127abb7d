#include "cli/series.h"

#include "base/text.h"
#include "tests/support/expect.h"

namespace headroom {
namespace {

constexpr const char* kSeriesHeading = "time,available_bytes,capacity_bytes\n";

TEST_CASE("a series is read as scripts and spreadsheets write it") {
  for (const std::string text : {
           "time,available_bytes,capacity_bytes\n1769846400,1500000,2000000\n",
           "My disk\n\n# capacity_bytes\tTimestamp\thost\tavailable_bytes\n2e6\t1769846400000\ta\t1.5e6",
           "\"Time\";\"Available bytes\";\"Capacity bytes\"\n2026-01-31 09:00+01:00;1.500.000,0;2 000 000\n;;\n",
           "time,available_bytes,capacity_bytes\n2026-01-31T08:00:00Z,\"1,500,000\",\"2,000,000\",\n",
           "Time,Available,Size\n20260131080000,1.5 MB,2 MB\n20260131080010,,\n",
           "Time,\"node_filesystem_avail_bytes{a=\"\"/\"\",b}\",node_filesystem_size_bytes\n1769846400,1500000,2e6",
           "time  available_bytes  capacity_bytes\n  1769846400  1500000  2000000\n# the end",
       }) {
    INFO(text);
    const auto rows = must(parse_series(text));
    REQUIRE(rows.size() == 1);
    CHECK(rows[0].time == 1'769'846'400);
    CHECK(rows[0].available_bytes == 1'500'000);
    CHECK(rows[0].capacity_bytes == 2'000'000);
  }
}

TEST_CASE("a faulty series is refused by line and column") {
  CHECK(contains(error_of(parse_series("1,2,3\n")), "no heading"));
  CHECK(contains(error_of(parse_series("time,available_percent\n1,2")), "no heading"));
  CHECK(contains(error_of(parse_series("time,avail{a},avail{b}\n1,2,3")), "several columns"));
  CHECK(contains(error_of(parse_series("node,time,available\na,1,2\nb,2,2")), "export one series"));
  for (const auto& [rows, problem] : std::initializer_list<std::pair<std::string, const char*>>{
           {"", "no rows"},
           {"1,2,3\n2,2", "line 3: it has 2 cells"},
           {"noon,2,3", "line 2: time"},
           {"1,-2,3", "line 2: available_bytes"},
           {"1,2,lots", "line 2: capacity_bytes"},
           {"1,4,3", "more than capacity_bytes"},
           {"1,1,9\n1,2,9\n2,1,9\n2,2,9", "times repeat"},
           {"1,1,9\n2,1,9\n3,1,9\n4,1,9\n1,2,9\n2,2,9", "start over"},
           {"46053.1,1,9\n46053.2,1,9\n46053.3,1,9", "day numbers"},
           {"3,1,1\n2,1,1\n1,1,1", "oldest first"},
       }) {
    INFO(rows);
    CHECK(contains(error_of(parse_series(kSeriesHeading + rows)), problem));
  }
}

TEST_CASE("a point counts down to the threshold, from earlier rows only") {
  std::string text = kSeriesHeading;
  for (int i = 0; i <= 40; ++i) text += fmt::format("{},{}e6,10000e6\n", i * 30, 7500 - i * 100);
  std::vector<SeriesRow> rows = must(parse_series(text));
  const v1::SeriesForecast whole = forecast_series(rows, *Threshold::parse("15%"), 15min);
  REQUIRE(whole.points_size() == 41);
  CHECK_FALSE(whole.points(0).alert());
  CHECK(whole.points(40).alert());
  CHECK(whole.points(40).seconds_to_threshold() == doctest::Approx(600).epsilon(0.02));
  rows.resize(21);
  CHECK(forecast_series(rows, *Threshold::parse("15%"), 15min).points(20).DebugString() ==
        whole.points(20).DebugString());
}

}  // namespace
}  // namespace headroom
