#include "base/text.h"

#include <doctest/doctest.h>

#include "base/document/writer.h"
#include "base/units.h"

namespace headroom {
namespace {

TEST_CASE("numbers are read whole, or not at all") {
  CHECK(parse_int(" +42\n") == 42);
  for (const char* text : {"", "4x", "+-1", "1.0", "9223372036854775808"}) CHECK_FALSE(parse_int(text));
  for (const char* text : {"nan", "inf", "1e999", "1,5"}) CHECK_FALSE(parse_double(text));
  CHECK(parse_bool("T") == true);
  CHECK_FALSE(parse_bool("yes"));
  CHECK(keyed_number("inactive_file 1\nfile_dirty 2\nfile 3\n", "file") == 3);
  CHECK(keyed_number("MemTotal:    16 kB\n", "MemTotal:") == 16);
}

TEST_CASE("saved files become UTF-8 with plain newlines") {
  using namespace std::string_literals;
  CHECK(normalize_text("\xEF\xBB\xBFx\r\ny\rz") == "x\ny\nz");
  CHECK(normalize_text("\xFF\xFEx\0\xE9\0"s) == "x\u00e9");
  CHECK(normalize_text("\xFE\xFF\xD8\x3D\xDE\x00"s) == "\U0001F600");
}

TEST_CASE("names that pods chose cannot steer a terminal or break JSON") {
  CHECK(printable("\u00e9\x1b[2J\xff") == "\u00e9\\x1b[2J\\xff");
  CHECK(printable("\xC0\x80\xED\xA0\x80") == "\\xc0\\x80\\xed\\xa0\\x80");
  CHECK(json_text("\"\\\n\xff") == "\"\\\"\\\\\\n\ufffd\"");
  CHECK(shorten("\u00e9\u00e9\u00e9\u00e9", 6) == "\u00e9...");
  CHECK(join_some({"a", "b", "c"}, 2) == "a, b and 1 more");
}

TEST_CASE("durations and instants are read in their usual spellings") {
  CHECK(parse_duration("1h30m") == 90min);
  CHECK(parse_duration("500ms") == 500ms);
  CHECK(parse_duration("0") == 0s);
  for (const char* text : {"", "15", "-1m", "m", "1y", "999999999h"}) CHECK_FALSE(parse_duration(text));
  for (const char* text : {"2026-01-31T08:00:00Z", "2026-01-31 09:30:00+01:30", "2026/1/31 8:00 AM", "20260131T080000Z",
                           "31.01.2026 08:00:00", "31 Jan 2026 08:00"}) {
    CHECK(parse_typed_instant(text) == from_unix(1'769'846'400));
  }
  for (const char* text : {"2026-02-30", "31/01/2026", "2026-01-31T08:61", "2026-01-31 08:00 CET"}) {
    CHECK_FALSE(parse_typed_instant(text));
  }
}

TEST_CASE("the API's times are RFC 3339 and nothing else") {
  CHECK(parse_instant("2026-01-31T09:00:00.000+01:00") == from_unix(1'769'846'400));
  for (const char* text : {"2026-01-31", "2026-01-31 08:00:00", "31.01.2026 08:00:00", "infinite-past"})
    CHECK_FALSE(parse_instant(text));
}

TEST_CASE("amounts are written for people") {
  CHECK(format_instant(from_unix(1'769'846'400.25)) == "2026-01-31T08:00:00Z");
  CHECK(format_duration(59.6s) == "1m");
  CHECK(format_duration(270s) == "4m30s");
  CHECK(format_duration(7500s) == "2h05m");
  CHECK(format_bytes(1023) == "1023 B");
  CHECK(format_bytes(-1536 * kMiB) == "-1.50 GiB");
  CHECK(format_millis(400) == "400m");
  CHECK(format_millis(6000) == "6");
}

}  // namespace
}  // namespace headroom
