#include "analysis/forecast/trend.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <optional>
#include <random>
#include <vector>

namespace headroom {
namespace {

constexpr double kEpoch = 1.7e9;
constexpr double kLine = 1e9;
constexpr double kRoom = 4e9;
constexpr double kMinute = 60;
constexpr double kHour = 3600;

// The share of the room above the line that is used at a time: 1 is the line.
using Shape = std::function<double(double)>;

double ramp(double time, double start, double length) { return std::clamp((time - start) / length, 0.0, 1.0); }
double leak(double time, double start, double length) { return std::max(0.0, time - start) / length; }
double tooth(double time, double period) { return std::fmod(time, period) / period; }
double job(double time, double period) { return tooth(time, period) < 0.5 ? ramp(std::fmod(time, period), 0, 60) : 0; }

struct Scenario {
  double seconds = 0;
  double interval = 10;
  double horizon = 15 * kMinute;
  double noise = 0;  // share of the room
  double threshold = kLine;
  Shape clock = [](double time) { return time; };
};

struct Point {
  double time = 0;
  Trend trend;
};

// Plays a shape as the agent would, checking on the way what must hold of every answer.
std::vector<Point> play(const Shape& used, const Scenario& scenario) {
  std::mt19937 random(1);
  std::vector<Sample> history;
  std::vector<Point> points;
  Trend trend;
  bool figures_agree = true;
  for (int step = 0; step * scenario.interval <= scenario.seconds; ++step) {
    const double time = step * scenario.interval;
    const double noise = scenario.noise * (2 * static_cast<double>(random()) / std::mt19937::max() - 1);
    append_sample(history, {kEpoch + scenario.clock(time), scenario.threshold + kRoom * (1 - used(time) + noise)});
    trend = forecast_trend(history, {scenario.threshold, Seconds(scenario.horizon), trend.alert, trend.steady});
    figures_agree &= trend.alert || !trend.steady;
    if (trend.time_left > 0s) {
      figures_agree &= trend.time_left->count() * trend.consumption_per_second.value_or(0) ==
                       doctest::Approx(history.back().available - scenario.threshold);
    }
    if (const auto estimate = trend.time_left) {
      figures_agree &= trend.earliest && *trend.earliest <= *estimate && *estimate <= trend.latest.value_or(*estimate);
    }
    points.push_back({time, trend});
  }
  CHECK(figures_agree);
  return points;
}

bool always_from(const std::vector<Point>& points, double time, bool alert) {
  return std::ranges::all_of(points, [&](const Point& p) { return p.time < time || p.trend.alert == alert; });
}

const Trend& trend_at(const std::vector<Point>& points, double time) {
  return std::ranges::lower_bound(points, time, {}, &Point::time)->trend;
}

TEST_CASE("a short or flat history forecasts nothing") {
  CHECK_FALSE(forecast_trend({}, {kLine, 15min, false}).alert);
  const auto points = play([](double) { return 0.5; }, {.seconds = 600});
  CHECK(always_from(points, 0, false));
  CHECK_FALSE(points.front().trend.consumption_per_second);
  CHECK(points.back().trend.consumption_per_second == 0.0);
  CHECK_FALSE(points.back().trend.time_left);
}

TEST_CASE("a reading below the line alerts at once, and one on the line does not") {
  const Sample below[] = {{kEpoch, kLine - 1}};
  const Trend trend = forecast_trend(below, {kLine, 15min, false});
  CHECK(trend.alert);
  CHECK(trend.time_left == 0s);
  const Sample on[] = {{kEpoch, kLine}};
  CHECK_FALSE(forecast_trend(on, {kLine, 15min, false}).alert);
}

TEST_CASE("consumption that ends or comes back raises no alarm") {
  struct Row {
    const char* name;
    Shape used;
    double quiet_from = 0;
  };
  const Row rows[] = {
      {"a minute's write of nearly all the room", [](double t) { return 0.95 * ramp(t, 305, 60); }},
      {"a write at the start of the history", [](double t) { return 0.8 * ramp(t, 0, 60); }},
      {"a write on top of slow growth", [](double t) { return t / 1e5 + 0.7 * ramp(t, 2000, 50); }},
      {"image pulls", [](double t) { return 0.2 * (ramp(t, 600, 40) + ramp(t, 700, 60) + ramp(t, 1000, 30)); }},
      {"log rotation", [](double t) { return 0.2 * tooth(t, 400); }},
      {"a build", [](double t) { return t < 1200 ? 0.4 * ramp(t, 600, 150) : 0; }},
      {"periodic jobs", [](double t) { return 0.7 * job(t, 600); }},
      {"a warm-up", [](double t) { return 0.7 * (1 - std::exp(-leak(t, 600, 300))); }},
      {"image collection, once seen twice", [](double t) { return 0.85 * tooth(t, 1200); }, 2400},
  };
  for (const Row& row : rows) {
    for (const double interval : {3.0, 10.0, 30.0, 60.0, 300.0}) {
      for (const double noise : {0.0, 0.001}) {
        INFO(doctest::String(row.name), ", every ", interval, " s, noise ", noise);
        const auto points = play(row.used, {.seconds = 2 * kHour, .interval = interval, .noise = noise});
        CHECK(always_from(points, row.quiet_from, false));
      }
    }
  }
}

TEST_CASE("a fill is announced ahead of the line, without a break") {
  struct Row {
    const char* name;
    Shape used;
    Scenario until_crossing;
    double lead;
  };
  const Row rows[] = {
      {"a writer after a start-up burst",
       [](double t) { return 0.35 * ramp(t, 18, 2) + 0.65 * leak(t, 170, 300); },
       {.seconds = 470, .interval = 1},
       140},
      {"a writer after two large writes that were deleted",
       [](double t) { return t < 600 ? 0.9 * job(t, 300) : leak(t, 600, 300); },
       {.seconds = 900, .interval = 1},
       140},
      {"an emptyDir whose history begins with the fill",
       [](double t) { return t / 180; },
       {.seconds = 180, .interval = 1, .threshold = 0},
       85},
      {"a noisy leak", [](double t) { return leak(t, 1000, 3000); }, {.seconds = 4000, .noise = 0.01}, 600},
      {"a staircase", [](double t) { return std::floor(t / 300) / 12; }, {.seconds = 3600}, 600},
      {"a leak with a pull", [](double t) { return t / 5000 + 0.2 * ramp(t, 2000, 30); }, {.seconds = 4000}, 800},
      {"a short horizon", [](double t) { return t / 1000; }, {.seconds = 1000, .horizon = 2 * kMinute}, 110},
      {"sparse samples and a day's horizon",
       [](double t) { return t / (72 * kHour); },
       {.seconds = 72 * kHour, .interval = 5 * kMinute, .horizon = 24 * kHour},
       23 * kHour},
  };
  for (const Row& row : rows) {
    INFO(doctest::String(row.name));
    const Scenario& scenario = row.until_crossing;
    const auto points = play(row.used, scenario);
    CHECK(always_from(points, scenario.seconds - row.lead, true));
    CHECK(std::ranges::none_of(
        points, [&](const Point& p) { return p.trend.alert && p.time < scenario.seconds - 2 * scenario.horizon; }));
  }
}

TEST_CASE("a leak under periodic jobs is announced during the job before the one that crosses") {
  const auto points = play([](double t) { return t / 8000 + 0.25 * job(t, 400); }, {.seconds = 6060});
  CHECK(trend_at(points, 5700).alert);
}

TEST_CASE("only a straight fill that has used much of its room is steady") {
  const auto ever_steady = [](const Shape& used, const Scenario& scenario) {
    return std::ranges::any_of(play(used, scenario), [](const Point& p) { return p.trend.steady; });
  };
  const auto points = play([](double t) { return leak(t, 600, 1200); }, {.seconds = 1900, .noise = 0.0002});
  CHECK_FALSE(trend_at(points, 1100).steady);
  CHECK(std::ranges::all_of(points, [](const Point& p) { return p.time < 1200 || p.trend.steady; }));
  CHECK_FALSE(ever_steady([](double t) { return 0.4 * ramp(t, 600, 300); }, {.seconds = kHour}));
  CHECK_FALSE(ever_steady([](double t) { return leak(t, 600, 1200); }, {.seconds = 1600, .noise = 0.05}));
  CHECK_FALSE(ever_steady([](double t) { return t < 600 ? 0 : 1.1; }, {.seconds = kHour}));
}

TEST_CASE("a sawtooth alarms again once a tooth goes deeper than the others") {
  const auto points =
      play([](double t) { return 0.7 * (t < 3000 ? tooth(t, 1000) : leak(t, 3000, 1000)); }, {.seconds = 4420});
  CHECK_FALSE(trend_at(points, 4000).alert);
  CHECK(always_from(points, 4270, true));
}

TEST_CASE("ragged load that returns to a low it has recovered from raises nothing, until it goes far below it") {
  // Three hours of surges that differ in length and pace, and then one that does not turn.
  const auto surge = [](double t, double start, double length, double height) {
    return t < start + length ? height * std::pow(ramp(t, start, length), 2) : 0;
  };
  const auto points = play(
      [&](double t) {
        return surge(t, 0, 1500, 0.85) + surge(t, 4000, 900, 0.8) + surge(t, 6000, 2100, 0.88) +
               std::pow(leak(t, 3 * kHour, 2 * kHour), 2);
      },
      {.seconds = 5 * kHour, .interval = 60});
  CHECK(std::ranges::none_of(points,
                             [](const Point& p) { return p.trend.alert && p.time > 2000 && p.time < 3 * kHour; }));
  CHECK(trend_at(points, 5 * kHour - 60).alert);
}

TEST_CASE("a leak that returns an hour after an eviction is announced as early as the first") {
  for (const double interval : {10.0, 60.0}) {
    for (const double deepest : {0.995, 1.02}) {  // the kubelet may act between two samples
      INFO("every ", interval, " s, seen to reach ", deepest);
      const auto leaking = [&](double t) { return t < 1800 * deepest ? t / 1800 : 0; };
      const auto points = play([&](double t) { return leaking(std::fmod(t, 1800 + kHour)); },
                               {.seconds = 2 * (1800 + kHour) + 1780, .interval = interval, .noise = 0.002});
      for (const double start : {0.0, 1800 + kHour, 2 * (1800 + kHour)}) {
        CHECK_FALSE(trend_at(points, start + 300).alert);
        CHECK(trend_at(points, start + 1800 - 600).alert);
      }
    }
  }
}

TEST_CASE("a steady fill after a close call is a leak once it spans 20 samples") {
  const auto used = [](double t) { return t >= 100 && t < 400 ? 0.97 : leak(t, 600, 300); };
  const auto points = play(used, {.seconds = 900});
  CHECK_FALSE(trend_at(points, 780).alert);
  CHECK(always_from(points, 830, true));
}

TEST_CASE("the rate follows a change of pace within a minute") {
  for (const double interval : {1.0, 15.0}) {
    for (const auto& [before, after] : {std::pair{1e-6, 6e-5}, {0.0, 1e-3}, {1e-4, 2e-5}}) {
      INFO("every ", interval, " s, from ", before, " to ", after);
      const auto points = play([&](double t) { return before * std::min(t, kHour) + after * leak(t, kHour, 1); },
                               {.seconds = kHour + 400, .interval = interval});
      for (const double later : {60, 120, 180, 390}) {
        CHECK(trend_at(points, kHour + later).consumption_per_second.value_or(0) / (kRoom * after) ==
              doctest::Approx(1).epsilon(0.1));
      }
    }
  }
}

TEST_CASE("a steady leak is timed alike at every sampling rate") {
  for (const double interval : {1.0, 10.0, 60.0, 300.0}) {
    CAPTURE(interval);
    const Trend trend = play([](double t) { return t / 3600; }, {.seconds = 3000, .interval = interval}).back().trend;
    CHECK(trend.alert);
    CHECK(trend.consumption_per_second.value_or(0) == doctest::Approx(kRoom / 3600));
    CHECK(trend.time_left.value_or(0s).count() == doctest::Approx(600));
    CHECK(trend.earliest.value_or(0s) > 450s);
    CHECK(trend.latest.value_or(1h) < 800s);
  }
}

TEST_CASE("minutes of growth are not extrapolated over a day") {
  const auto points = play([](double t) { return 0.1 * ramp(t, 600, 600); }, {.seconds = kHour, .horizon = 24 * kHour});
  CHECK(always_from(points, 0, false));
  CHECK(trend_at(points, 1200).time_left);
  CHECK_FALSE(trend_at(points, 1200).latest);
}

TEST_CASE("an alarm clears only when the danger has passed") {
  SUBCASE("not when a full disk stops growing") {
    for (const double used : {0.99, 1.0, 1.1}) {
      CAPTURE(used);
      CHECK(always_from(play([&](double t) { return used * ramp(t, 0, 600); }, {.seconds = 3 * kHour}), 500, true));
    }
  }
  SUBCASE("after an hour when it has settled with a margin") {
    const auto points = play([](double t) { return 0.95 * ramp(t, 0, 600); }, {.seconds = 3 * kHour});
    CHECK(trend_at(points, kHour).alert);
    CHECK(always_from(points, kHour + 600, false));
  }
  SUBCASE("within minutes when growth stops well above the line") {
    for (const double length : {300.0, 3000.0}) {
      CAPTURE(length);
      const auto points =
          play([&](double t) { return 0.8 * ramp(t, 0, length); }, {.seconds = length + kHour, .noise = 0.001});
      CHECK(trend_at(points, length).alert);
      CHECK(always_from(points, length + 4 * kMinute, false));
    }
  }
  SUBCASE("at once when space is freed") {
    const auto points = play([](double t) { return t < 1100 ? t / 1000 : 0.3; }, {.seconds = 2000});
    CHECK(trend_at(points, 1090).alert);
    CHECK(always_from(points, 1100, false));
  }
}

TEST_CASE("a clock step makes no trend and breaks no alarm") {
  for (const double step : {-24 * kHour, -25.0, -10.0, 120.0, 24 * kHour}) {
    CAPTURE(step);
    const Scenario scenario{.seconds = 2000, .clock = [&](double t) { return t < 1500 ? t : t + step; }};
    CHECK(always_from(play([](double t) { return t < 1500 ? 0 : 0.9; }, scenario), 0, false));
    CHECK(always_from(play([](double t) { return t / 2000; }, scenario), 1200, true));
  }
}

TEST_CASE("a repeated time replaces the reading, and one that is not a number is ignored") {
  std::vector<Sample> history;
  append_sample(history, {kEpoch, 5});
  append_sample(history, {kEpoch, 4});
  append_sample(history, {kEpoch + 1, std::numeric_limits<double>::quiet_NaN()});
  append_sample(history, {std::numeric_limits<double>::infinity(), 3});
  REQUIRE(history.size() == 1);
  CHECK(history.back().available == 4);
}

TEST_CASE("history stays bounded and ordered, long in reach and dense near the present") {
  std::mt19937 random(2);
  std::vector<Sample> history;
  double time = kEpoch;
  for (int i = 0; i < 10'000; ++i) {
    time += 1 + static_cast<double>(random() % 20);
    append_sample(history, {time, static_cast<double>(i)});
  }
  REQUIRE(history.size() == kMaxHistorySamples);
  CHECK(std::ranges::is_sorted(history, {}, &Sample::time_seconds));
  CHECK(history.front().available == 0);
  CHECK(history.back().time_seconds == time);
  for (std::size_t i = 1; i < history.size(); ++i) {
    const double interval = history[i].time_seconds - history[i - 1].time_seconds;
    CHECK(interval <= std::max(20.0, (time - history[i].time_seconds) / 20));
  }
}

}  // namespace
}  // namespace headroom
