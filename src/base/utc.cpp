#include "base/utc.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdio>

namespace dispatchprobe {

std::string format_utc(std::int64_t seconds) {
  const std::chrono::sys_seconds time{std::chrono::seconds(seconds)};
  const auto midnight = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(midnight);
  const std::chrono::hh_mm_ss clock(time - midnight);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()), clock.hours().count(),
                     clock.minutes().count(), clock.seconds().count());
}

std::optional<std::int64_t> parse_utc(const std::string& text) {
  int year = 0;
  int month = 0;
  int day = 0;
  int hours = 0;
  int minutes = 0;
  int seconds = 0;
  constexpr std::size_t date_length = 10;
  constexpr std::size_t length_to_seconds = 19;
  if (text.size() <= length_to_seconds) return std::nullopt;
  const std::string local = text.substr(0, length_to_seconds).replace(date_length, 1, "T") + "Z";
  if (std::sscanf(local.c_str(), "%4d-%2d-%2dT%2d:%2d:%2d", &year, &month, &day, &hours, &minutes, &seconds) != 6)
    return std::nullopt;
  const std::chrono::sys_seconds midnight = std::chrono::sys_days(std::chrono::year(year) / month / day);
  const std::int64_t time = midnight.time_since_epoch().count() + (hours * 60 + minutes) * 60 + seconds;
  if (format_utc(time) != local) return std::nullopt;  // such as a 13th month

  std::string zone = text.substr(std::min(text.find_first_not_of(".0123456789", length_to_seconds), text.size()));
  if (zone == "Z") return time;
  std::erase(zone, ':');
  if (zone.size() != 5 || (zone[0] != '+' && zone[0] != '-') ||
      zone.find_first_not_of("0123456789", 1) != std::string::npos)
    return std::nullopt;
  const int offset = std::stoi(zone);
  return time - (offset / 100 * 60 + offset % 100) * 60;
}

std::int64_t seconds_since_1970() {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()).time_since_epoch().count();
}

}  // namespace dispatchprobe
