// Expected failures as values.
#pragma once

#include <fmt/core.h>

#include <optional>
#include <string>
#include <utility>
#include <variant>

namespace headroom {

struct Error {
  std::string message;
  bool absent = false;  // the thing does not exist, which is often routine

  Error within(std::string_view context) const { return {fmt::format("{}: {}", context, message), absent}; }
};

template <class... Args>
Error failure(fmt::format_string<Args...> format, Args&&... args) {
  return {fmt::format(format, std::forward<Args>(args)...)};
}

inline Error absence(std::string message) { return {std::move(message), true}; }

class [[nodiscard]] Status {
 public:
  Status() = default;
  Status(Error error) : failed_(true), error_(std::move(error)) {}

  explicit operator bool() const { return !failed_; }
  const Error& error() const { return error_; }
  Status within(std::string_view context) const { return failed_ ? Status(error_.within(context)) : Status(); }

 private:
  bool failed_ = false;
  Error error_;
};

template <class T>
class [[nodiscard]] Result {
 public:
  Result(T value) : state_(std::in_place_index<0>, std::move(value)) {}
  Result(Error error) : state_(std::in_place_index<1>, std::move(error)) {}

  explicit operator bool() const { return state_.index() == 0; }
  T& operator*() & { return std::get<0>(state_); }
  const T& operator*() const& { return std::get<0>(state_); }
  T&& operator*() && { return std::get<0>(std::move(state_)); }
  T* operator->() { return &std::get<0>(state_); }
  const T* operator->() const { return &std::get<0>(state_); }
  const Error& error() const { return std::get<1>(state_); }
  // Moves the value to its place.
  Status to(T& place) && {
    if (!*this) return error();
    place = *std::move(*this);
    return {};
  }
  T value_or(T fallback) const {
    if (*this) return **this;
    return fallback;
  }

 private:
  std::variant<T, Error> state_;
};

}  // namespace headroom

// Returns the error of a failed Result or Status to the caller. Each use has a name of its own, so that they nest.
#define HEADROOM_TRY(...) HEADROOM_TRY_NUMBERED(__COUNTER__, __VA_ARGS__)
#define HEADROOM_TRY_NUMBERED(number, ...) HEADROOM_TRY_AS(number, __VA_ARGS__)
#define HEADROOM_TRY_AS(number, ...)                                                             \
  do {                                                                                           \
    if (const auto& tried##number = (__VA_ARGS__); !tried##number) return tried##number.error(); \
  } while (false)
