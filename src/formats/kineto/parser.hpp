#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "formats/kineto/event.hpp"
#include "model/machine.hpp"

// All of the importer that knows simdjson.
namespace dispatchprobe::formats {

// Gathers events into batches, which simdjson reads much faster than it does each alone.
class EventParser {
 public:
  // Called in the file's order; with null for an event that is beyond repair.
  using Receiver = std::function<void(const KinetoEvent*)>;

  explicit EventParser(Receiver receiver);
  ~EventParser();

  void add(std::string_view json, bool irregular);
  void flush();

 private:
  struct Batch;
  std::unique_ptr<Batch> batch_;
};

// These give what they can of a damaged value.
std::vector<Gpu> parse_device_properties(std::string_view json);
std::optional<int> parse_distributed_info(std::string_view distributed_info, std::string_view key);

}  // namespace dispatchprobe::formats
