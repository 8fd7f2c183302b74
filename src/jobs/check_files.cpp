#include "jobs/check_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "base/error.hpp"
#include "base/text.hpp"
#include "formats/text_reader.hpp"
#include "jobs/gates.hpp"
#include "preflight/result_json.hpp"
#include "preflight/standing.hpp"
#include "workload/files/fields.hpp"
#include "workload/step_checks.hpp"

namespace dispatchprobe::jobs {
namespace {

constexpr std::size_t most_check_file_bytes = 4 * mebibyte;

std::string read_check_file(const std::filesystem::path& path) {
  std::string text = formats::read_text_file(path, most_check_file_bytes);
  if (text.size() <= most_check_file_bytes) return text;
  throw BadInput(fmt::format("{} is larger than the limit of {}. Is it the right file?", path.string(),
                             format_size(most_check_file_bytes)));
}

// A time, a rate or a share must carry its unit, so that 20 is never taken for 20 bytes a second.
double limit_value(const toml::node& node, std::string_view key, ProbeUnit unit) {
  const std::string text = node.is_string() ? workload::text_of(node, key) : "";
  const auto refuse_unless = [&](bool sound, std::string_view example) {
    if (!sound) workload::refuse(node, fmt::format("'{}' takes a value such as {}.", key, example));
  };
  try {
    if (unit == ProbeUnit::ns) {
      refuse_unless(node.is_string(), R"("8us")");
      return static_cast<double>(parse_duration(text));
    }
    if (unit == ProbeUnit::bytes_per_second) {
      refuse_unless(text.ends_with("/s"), R"("20GB/s")");
      refuse_unless(!text.ends_with("b/s"), R"("20GB/s", in bytes with a capital B)");  // Gb/s would be bits
      return static_cast<double>(parse_size(text.substr(0, text.size() - 2)));
    }
    if (unit == ProbeUnit::share) {
      refuse_unless(text.ends_with('%'), R"("50%")");
      return parse_percent(text) / 100;
    }
  } catch (const BadInput& error) {
    workload::refuse(node, fmt::format("'{}': {}", key, error.what()));
  }
  const double number = node.value_or(-1.0);
  refuse_unless(node.is_number() && std::isfinite(number) && number >= 0, "4 or 1.5, without quotes");
  return number;
}

preflight::Limit read_limit(const workload::Fields& fields, const preflight::Probe& probe) {
  fields.allow_only(spelt("warn_above", "fail_above", "warn_below", "fail_below", "tolerance", "skip"));
  const auto value = [&](std::string_view key, ProbeUnit unit) -> std::optional<double> {
    if (fields.find(key) == nullptr) return std::nullopt;
    return limit_value(fields.get(key), key, unit);
  };
  return {value("warn_above", probe.unit), value("fail_above", probe.unit),      value("warn_below", probe.unit),
          value("fail_below", probe.unit), value("tolerance", ProbeUnit::share), fields.flag("skip")};
}

void read_limits(const std::filesystem::path& path, preflight::Expectations& expectations) {
  try {
    const toml::table table = workload::parse_toml(read_check_file(path));
    const workload::Fields file(table, "a limits file");
    std::vector<std::string_view> names;
    for (const preflight::Probe& probe : preflight::all_probes()) names.push_back(probe.name);
    file.allow_only(names);
    for (const auto& [key, node] : table) {
      const std::string name(key.str());
      expectations.limits[name] =
          read_limit(workload::Fields(node, fmt::format("[{}]", name)), *preflight::find_probe(name));
    }
  } catch (const workload::Flaw& flaw) {
    throw BadInput(fmt::format("{}:{}: {}", path.string(), flaw.line, flaw.message));
  }
}

}  // namespace

bool is_check_result(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  const std::string start =
      formats::read_text_file(path, 256 * kibibyte);  // far enough for a tool that sorted the keys
  return start.find("\"dispatchprobe.check/") != std::string::npos;
}

CheckResult read_check_result(const std::filesystem::path& path) {
  const std::string text = read_check_file(path);
  try {
    return preflight::parse_check_result(text);
  } catch (const BadInput& fault) {
    throw BadInput(
        fmt::format("{} {}. Make it again with 'dispatchprobe check --format json'.", path.string(), fault.what()));
  }
}

std::vector<std::string> read_node_list(const std::filesystem::path& path) {
  std::string text = read_check_file(path);
  std::ranges::replace(text, '\r', '\n');
  std::ranges::replace_if(
      text, [](char letter) { return std::string_view(",;\"'\x1A").find(letter) != std::string_view::npos; }, ' ');
  for (std::size_t at = 0; (at = text.find("\xC2\xA0", at)) != std::string::npos;) text.replace(at, 2, "  ");
  std::vector<std::string> nodes;
  for (const std::string_view line : split_list(text, '\n')) {
    std::istringstream words(std::string(line.substr(0, line.find('#'))));
    for (std::string node; words >> node;) {
      if (node.find('[') != std::string::npos)
        throw BadInput(fmt::format("{} has a range of nodes, at '{}'. Expand it, as with 'scontrol show hostnames'.",
                                   path.string(), node));
      if (node.find('=') == std::string::npos) nodes.push_back(node);  // an MPI host file adds slots=8
    }
  }
  if (nodes.empty()) throw BadInput(fmt::format("{} names no node. Write one a line.", path.string()));
  return nodes;
}

preflight::Expectations read_expectations(const std::filesystem::path& baseline, const std::filesystem::path& limits) {
  preflight::Expectations expectations;
  if (!limits.empty()) read_limits(limits, expectations);
  if (baseline.empty()) return expectations;
  const CheckResult& saved = expectations.baseline.emplace(read_check_result(baseline));
  if (const std::string flaw = preflight::why_no_baseline(saved); !flaw.empty()) {
    throw BadInput(
        fmt::format("{} is of a check that {}, so it is no baseline. Make one on a healthy, idle machine with --save.",
                    baseline.string(), flaw));
  }
  return expectations;
}

}  // namespace dispatchprobe::jobs
