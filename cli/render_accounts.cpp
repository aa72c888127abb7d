// Each resource, from its capacity down to what is left.
#include "analysis/accounts.h"
#include "base/text.h"
#include "cli/render.h"
#include "model/resources.h"

namespace headroom {

void render_accounts(const v1::Report& report, Page& page) {
  if (report.resources().empty()) return;
  const bool shows_use = std::ranges::any_of(report.resources(), &v1::ResourceAccount::has_used);
  std::vector<Row> rows{
      {"", "capacity", "allocatable", "requested", "left", shows_use ? "used" : "", "kept from pods"}};
  std::vector<std::string> extended;
  for (const v1::ResourceAccount& account : report.resources()) {
    // The names of devices are too long for the table.
    if (is_extended(account.name())) {
      extended.push_back(fmt::format("{} of {} {}", or_unknown(account.has_left(), std::to_string(account.left())),
                                     account.allocatable(), account.name()));
      continue;
    }
    const auto amount = [&](std::int64_t value) { return describe_account_amount(account.name(), value); };
    std::vector<std::string> deductions;
    for (const v1::ResourceAccount::Deduction& each : account.deductions())
      deductions.push_back(fmt::format("{} {}", amount(each.amount()), each.reason()));
    rows.push_back({account.name(),
                    amount(account.capacity()),
                    amount(account.allocatable()),
                    or_unknown(account.has_requested(), amount(account.requested())),
                    {or_unknown(account.has_left(), amount(account.left())),
                     account.has_left() && account.left() <= 0 ? Ink::kYellow : Ink::kPlain},
                    account.has_used() ? amount(account.used()) : "",
                    {join(deductions), Ink::kDim}});
  }
  page.line({});
  page.table("<>>>>><", rows, 0);
  if (!extended.empty()) page.paragraph("Also left: ", join(extended));
}

}  // namespace headroom
