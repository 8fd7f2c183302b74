#include "workload/files/workload_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "base/error.hpp"
#include "base/text.hpp"
#include "workload/editing.hpp"
#include "workload/files/step_reader.hpp"
#include "workload/limits.hpp"
#include "workload/validation.hpp"

namespace dispatchprobe::workload {
namespace {

// In the file's order, which for streams decides the channels that they get.
template <typename Declare>
void for_each_declared(const Fields& file, std::string_view section, const Declare& declare) {
  if (file.find(section) == nullptr) return;
  const Fields declarations(file.get(section), fmt::format("[{}]", section));
  std::vector<std::pair<std::string, const toml::node*>> entries;
  for (const auto& [name, value] : declarations.table()) entries.emplace_back(name.str(), &value);
  std::ranges::sort(entries, [](const auto& one, const auto& other) {
    return one.second->source().begin < other.second->source().begin;
  });
  for (const auto& [name, value] : entries)
    declare(name, Fields(*value, fmt::format("'{}' under [{}]", name, section)));
}

CudaSettings read_environment(const Fields& variables) {
  variables.allow_only(dispatch_variables);
  CudaSettings settings;
  for (const auto& [key, value] : variables.table()) {
    const std::string name(key.str());
    if (name == connections_variable || name == copy_connections_variable) {
      settings[name] = std::to_string(variables.count(name, most_connections));
    } else {
      settings[name] = value.is_integer() ? std::to_string(value.as_integer()->get()) : variables.text(name);
    }
  }
  return settings;
}

TitledPlan read_workload(const Fields& file, const std::string& file_name) {
  if (file.integer("format", 1, 1'000'000, workload_format) > workload_format) {
    refuse(file.get("format"),
           fmt::format("this dispatchprobe reads workload files up to format {}. Update it.", workload_format));
  }
  file.allow_only(spelt("format", "name", "environment", "buffers", "streams", "step"));
  const std::string title = file.find("name") != nullptr ? file.text("name") : "";
  TitledPlan workload{printable(title.empty() ? std::filesystem::path(file_name).filename().string() : title)};
  Plan& plan = workload.plan;
  if (file.find("environment") != nullptr)
    plan.environment = read_environment(Fields(file.get("environment"), "[environment]"));

  References references(plan);
  for_each_declared(file, "buffers",
                    [&](const std::string& name, const Fields& fields) { references.declare_buffer(name, fields); });
  for_each_declared(file, "streams",
                    [&](const std::string& name, const Fields& fields) { references.declare_streams(name, fields); });
  if (plan.streams.empty()) add_stream(plan);
  read_steps(file.items("step"), references, plan);
  tag_work(plan);
  if (const auto flaw = find_flaw(plan)) throw Flaw(*flaw);
  return workload;
}

}  // namespace

TitledPlan parse_workload(std::string_view text, const std::string& file_name) {
  try {
    if (text.size() > most_workload_file_bytes) {
      throw Flaw{0, fmt::format("it is larger than the limit of {}. Use repeat steps.",
                                format_size(most_workload_file_bytes))};
    }
    const toml::table file = parse_toml(text);
    return read_workload(Fields(file, "a workload file"), file_name);
  } catch (const Flaw& flaw) {
    throw BadInput(
        fmt::format("{}{}: {}", file_name, flaw.line > 0 ? fmt::format(":{}", flaw.line) : "", flaw.message));
  }
}

}  // namespace dispatchprobe::workload
