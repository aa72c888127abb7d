#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/render.h"
#include "cli/series.h"

namespace headroom {

Exit run_forecast(const Options& options) {
  const auto threshold = Threshold::parse(options.threshold);
  // A bare 15 would be 15 bytes.
  const auto bare = parse_double(options.threshold);
  if (!threshold || (bare > 0 && bare < 1024))
    return complain(Exit::kBadInput,
                    failure("--threshold: {} is not such as 15% or 10Gi", in_quotes(options.threshold)));
  const Seconds horizon = parse_duration(options.horizon).value_or(0s);
  if (horizon <= 0s)
    return complain(Exit::kBadInput,
                    failure("--horizon: {} is not a duration such as 15m", in_quotes(options.horizon)));
  const auto text = read_user_file(options.file);
  if (!text) return complain(Exit::kBadInput, text.error());
  const auto rows = parse_series(*text);
  if (!rows) return complain(Exit::kBadInput, rows.error().within(options.file));
  if (!rows->front().capacity_bytes && options.threshold.ends_with('%')) {
    return complain(
        Exit::kBadInput,
        failure("{}: it has no column capacity_bytes, so give --threshold as an amount, such as 10Gi", options.file));
  }
  const v1::SeriesForecast forecast = forecast_series(*rows, *threshold, horizon);
  return print_answer(
      options, forecast, [&](Page& page) { render_forecast(forecast, horizon, page); },
      forecast.points().rbegin()->alert() ? Exit::kFound : Exit::kWell);
}

}  // namespace headroom
