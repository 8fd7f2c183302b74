#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace dispatchprobe {

// 2026-03-01T12:00:00Z. A tool that rewrote a result may have given it a fraction or an offset, which are read too.
std::string format_utc(std::int64_t seconds);
std::optional<std::int64_t> parse_utc(const std::string& text);
std::int64_t seconds_since_1970();

}  // namespace dispatchprobe
