#include "watch/sample_json.hpp"

#include <cmath>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "base/text.hpp"

namespace dispatchprobe::watch {
namespace {

using report::array_of;
using report::Json;
using Parsed = nlohmann::json;

constexpr double largest_figure = 1e18;  // so that it fits an integer

Json name_json(const std::string& name) { return report::text_or_null(printable(name)); }

template <typename Part>
Json with_figures(Json json, const Part& part) {
  for (const auto& figure : figures_of(part))
    json[std::string(figure.kind.field)] = figure_json(part.*figure.value, figure.kind.quantity);
  return json;
}

Json gpu_json(const GpuSample& gpu) {
  Json json = with_figures({{"index", gpu.index},
                            {"uuid", name_json(gpu.uuid)},
                            {"name", name_json(gpu.name)},
                            {"state", name_of(gpu.state)}},
                           gpu);
  json["throttled_by"] = name_json(gpu.throttled_by);
  json["reading"] = {
      {"code", gpu.reading.code}, {"text", name_json(gpu.reading.text)}, {"command", name_json(gpu.reading.command)}};
  return json;
}

Json process_json(const ProcessSample& process) {
  return with_figures({{"pid", process.pid},
                       {"start", report::or_null(process.start)},
                       {"name", name_json(process.name)},
                       {"gpus", process.gpus}},
                      process);
}

constexpr auto device_json = [](const auto& device) {
  return with_figures({{"name", name_json(device.name)}}, device);
};

const Parsed& field_of(const Parsed& json, std::string_view field) {
  static const Parsed absent;
  const auto found = json.find(std::string(field));
  return found != json.end() ? *found : absent;
}

std::string text_in(const Parsed& json, std::string_view field) {
  const Parsed& text = field_of(json, field);
  return text.is_null() ? "" : text.get<std::string>();
}

Figure figure_in(const Parsed& number, double largest = largest_figure) {
  if (number.is_null()) return std::nullopt;
  const double value = number.get<double>();
  if (value < 0 || value > largest) throw std::range_error("figure");
  return value;
}

int index_in(const Parsed& number) { return static_cast<int>(figure_in(number, 1e9).value()); }

std::int64_t whole_in(const Parsed& json, std::string_view field) {
  return static_cast<std::int64_t>(figure_in(field_of(json, field)).value());
}

template <typename Part>
Part with_figures_from(const Parsed& json, Part part) {
  for (const auto& figure : figures_of(part)) {
    part.*figure.value = figure_in(field_of(json, figure.kind.field), figure.kind.is_share() ? 1 : largest_figure);
  }
  return part;
}

GpuSample gpu_from(const Parsed& json) {
  const Parsed& reading = field_of(json, "reading");
  return with_figures_from(
      json, GpuSample{.index = index_in(field_of(json, "index")),
                      .uuid = text_in(json, "uuid"),
                      .name = text_in(json, "name"),
                      .state = enum_named<GpuState>(text_in(json, "state")).value_or(GpuState::unavailable),
                      .throttled_by = text_in(json, "throttled_by"),
                      .reading = {text_in(reading, "code"), text_in(reading, "text"), text_in(reading, "command")}});
}

ProcessSample process_from(const Parsed& json) {
  ProcessSample process{.pid = whole_in(json, "pid"), .name = text_in(json, "name")};
  if (!field_of(json, "start").is_null()) process.start = whole_in(json, "start");
  for (const Parsed& gpu : field_of(json, "gpus")) process.gpus.push_back(index_in(gpu));
  return with_figures_from(json, process);
}

Sample sample_from(const Parsed& json) {
  const Parsed& machine = json.at("machine");
  Sample sample{.time = parse_sample_time(text_in(json, "time")).value(),
                .interval = whole_in(json, "interval_ns"),
                .machine = with_figures_from(machine, MachineSample{.node = text_in(machine, "node")})};
  for (const Parsed& disk : field_of(machine, "disks"))
    sample.machine.disks.push_back(with_figures_from(disk, DiskSample{text_in(disk, "name")}));
  for (const Parsed& device : field_of(machine, "networks"))
    sample.machine.networks.push_back(with_figures_from(device, NetworkSample{text_in(device, "name")}));
  for (const Parsed& gpu : field_of(json, "gpus")) sample.gpus.push_back(gpu_from(gpu));
  for (const Parsed& process : field_of(json, "processes")) sample.processes.push_back(process_from(process));
  for (const Parsed& note : field_of(json, "notes")) sample.notes.push_back(note.get<std::string>());
  return sample;
}

}  // namespace

Json figure_json(Figure value, Quantity quantity) {
  if (!value) return nullptr;
  const bool is_whole =
      quantity == Quantity::bytes || quantity == Quantity::bytes_per_second || quantity == Quantity::nanoseconds;
  const double rounded = is_whole ? std::round(*value) : std::round(*value * 1e4) / 1e4;
  return rounded == std::floor(rounded) ? Json(std::llround(rounded)) : Json(rounded);
}

std::string json_line(const Sample& sample) {
  Json json = report::json_document(sample_schema);
  json["time"] = format_sample_time(sample.time);
  json["interval_ns"] = sample.interval;
  json["machine"] = with_figures({{"node", name_json(sample.machine.node)}}, sample.machine);
  json["machine"]["disks"] = array_of(sample.machine.disks, device_json);
  json["machine"]["networks"] = array_of(sample.machine.networks, device_json);
  json["gpus"] = array_of(sample.gpus, gpu_json);
  json["processes"] = array_of(sample.processes, process_json);
  json["notes"] = sample.notes;
  return json.dump() + '\n';
}

std::optional<Sample> sample_from_json(const Parsed& json) {
  try {
    if (text_in(json, "schema") == sample_schema) return sample_from(json);
  } catch (const std::exception&) {
    return std::nullopt;
  }
  return std::nullopt;
}

}  // namespace dispatchprobe::watch
