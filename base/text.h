// Splitting, parsing and cleaning text.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace headroom {

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
bool contains(std::string_view text, std::string_view part);

// Keeps empty pieces.
std::vector<std::string_view> split(std::string_view text, char separator);
// Splits at runs of white space.
std::vector<std::string_view> split_whitespace(std::string_view text);
// What stands before and after the first separator; the second part is empty without one.
std::pair<std::string_view, std::string_view> split_once(std::string_view text, char separator);
// What follows the last slash, or all of it without one.
std::string_view base_name(std::string_view path);
std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");
// "a, b and 3 more"
std::string join_some(const std::vector<std::string>& parts, std::size_t most);

std::optional<std::int64_t> parse_int(std::string_view text);
// Finite numbers only.
std::optional<double> parse_double(std::string_view text);
// Go's spellings: true, True, TRUE, t, T, 1 and their opposites.
std::optional<bool> parse_bool(std::string_view text);
// The number after `key` at the start of a line, as in memory.stat or /proc/meminfo.
std::optional<std::int64_t> keyed_number(std::string_view text, std::string_view key);

// A saved file as UTF-8 with plain newlines: drops a byte order mark, converts UTF-16, CRLF and CR.
std::string normalize_text(std::string text);
std::string replace_all(std::string_view text, const std::string& from, const std::string& to);
// Writes bytes that are not UTF-8, control characters and text direction overrides as \xNN.
std::string printable(std::string_view bytes);
// At most `most` bytes, cut between characters.
std::string shorten(std::string_view text, std::size_t most);
// In single quotes, unless a shell takes it as one plain word.
std::string shell_word(std::string_view text);
// The candidate that `word` is a slip for, by case or by a letter or two. Empty if there is none.
std::string_view likely_spelling(std::string_view word, const std::vector<std::string_view>& candidates);
// For error messages: printable, short and in quotes.
// With a capital and a full stop.
std::string as_sentence(std::string clause);
std::string in_quotes(std::string_view bytes);

}  // namespace headroom
