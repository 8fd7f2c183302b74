#include "record/python/stack_table.hpp"

#include <algorithm>
#include <utility>

#include "formats/builder/python_files.hpp"

namespace dispatchprobe::record::python {
namespace {

// Native stacks of calls count from 0, and sampled ones from 2^30.
constexpr Index first_python_stack = Index{1} << 29;
constexpr std::size_t most_python_stacks = 32768;
constexpr std::size_t most_stored_frames = 64;

// A compiler written in Python never runs out of new stacks.
constexpr std::size_t most_cached = 65536;

bool is_start_of_thread(const CodePlace& outermost) {
  const std::string& function = outermost.function;
  return function == "<module>" || function == "_run_module_as_main" || function.ends_with("_bootstrap");
}

std::uint64_t hash_of(const std::string& text) { return std::hash<std::string>{}(text); }

}  // namespace

std::optional<KnownStack> StackTable::of_own_thread(Address thread) {
  // Until a real stack has borne the layout out, a wrong offset must not be able to fault.
  if (!layout_is_proven_.load(std::memory_order_relaxed)) {
    const auto stack = of_other_thread(thread);
    if (stack && stack->stands_alone()) layout_is_proven_ = true;
    return stack;
  }
  DirectMemory direct;
  std::uint64_t key = 0;
  interpreter_.walk(direct, thread,
                    [&](const RawFrame& frame) { key = mixed(key, interpreter_.identity(direct, frame)); });
  if (key == 0) return KnownStack{};
  if (const auto known = find(by_identity_, key)) return known;

  std::vector<RawFrame> frames;
  interpreter_.walk(direct, thread, [&](const RawFrame& frame) { frames.push_back(frame); });
  CheckedMemory memory;
  return learn(by_identity_, key, memory, frames).value_or(KnownStack{});
}

std::optional<KnownStack> StackTable::of_other_thread(Address thread) {
  CheckedMemory memory;
  std::vector<RawFrame> frames;
  std::uint64_t key = 0;
  const bool is_whole = interpreter_.walk(memory, thread, [&](const RawFrame& frame) {
    frames.push_back(frame);
    key = mixed(mixed(key, frame.code), static_cast<std::uint64_t>(frame.unit));
  });
  if (!is_whole) return std::nullopt;
  if (frames.empty()) return KnownStack{};
  const auto known = find(by_addresses_, key);
  return known ? known : learn(by_addresses_, key, memory, frames);
}

void StackTable::forget_addresses() {
  Stacks old;
  const std::lock_guard lock(mutex_);
  old.swap(by_addresses_);
}

std::optional<KnownStack> StackTable::find(const Stacks& stacks, std::uint64_t key) {
  const std::lock_guard lock(mutex_);
  const auto known = stacks.find(key);
  return known == stacks.end() ? std::nullopt : std::optional(known->second);
}

std::optional<KnownStack> StackTable::learn(Stacks& stacks, std::uint64_t key, CheckedMemory& memory,
                                            const std::vector<RawFrame>& frames) {
  std::vector<Place> places;
  for (const RawFrame& frame : frames) {
    places.push_back(place_of(memory, frame));
    if (places.back() == nullptr) return std::nullopt;
  }
  const KnownStack stack = classify(places);
  const std::lock_guard lock(mutex_);
  if (stacks.size() == most_cached) stacks.clear();
  return stacks[key] = stack;
}

StackTable::Place StackTable::place_of(CheckedMemory& memory, const RawFrame& frame) {
  const std::uint64_t key = interpreter_.identity(memory, frame);
  {
    const std::lock_guard lock(mutex_);
    if (const auto known = places_.find(key); known != places_.end()) return known->second;
  }
  auto described = interpreter_.describe(memory, frame);
  if (!described) return nullptr;
  const auto place = std::make_shared<const CodePlace>(std::move(*described));
  const std::lock_guard lock(mutex_);
  if (places_.size() == most_cached) places_.clear();
  return places_[key] = place;
}

KnownStack StackTable::classify(const std::vector<Place>& places) {
  std::vector<PythonFrame> frames;
  frames.reserve(places.size());
  for (const Place& place : places) frames.push_back({place->function, place->file, is_own_python_file(place->file)});
  KnownStack stack{.is_own = std::ranges::any_of(frames, &PythonFrame::is_own),
                   .began_in_python = is_start_of_thread(*places.back()),
                   .awaits_backward = places.front()->file.find("/torch/autograd/") != std::string::npos &&
                                      places.front()->function.ends_with("backward")};
  std::vector<std::size_t> shown = python_frames_to_show(frames);
  if (shown.empty()) return stack;
  shown.resize(std::min(shown.size(), most_stored_frames));

  NewStack stored{.callee = python_callee(frames, shown.front())};
  std::uint64_t key = hash_of(stored.callee);
  for (const std::size_t at : shown) {
    const CodePlace& place = *stored.places.emplace_back(places[at]);
    key = mixed(mixed(mixed(key, hash_of(place.function)), hash_of(place.file)), place.position.line);
  }
  // One line may make several calls.
  const Position& innermost = stored.places.front()->position;
  key = mixed(mixed(key, innermost.column), innermost.end_column);

  const std::lock_guard lock(mutex_);
  if (const auto known = ids_.find(key); known != ids_.end()) {
    stack.id = known->second;
  } else if (ids_.size() < most_python_stacks) {
    stack.id = stored.id = first_python_stack + static_cast<Index>(ids_.size());
    ids_.emplace(key, stack.id);
    unwritten_.push_back(std::move(stored));
  }
  return stack;
}

void StackTable::write(store::Writer& writer) {
  std::vector<NewStack> stacks;
  {
    const std::lock_guard lock(mutex_);
    stacks.swap(unwritten_);
  }
  for (const auto& [id, places, callee] : stacks) {
    const CodePlace& innermost = *places.front();
    const std::string_view line = sources_.line(innermost.file, innermost.position.line);
    StackRecord record{.process = process_, .id = id, .python = true, .source = source_to_store(line)};
    // A function that is written in C has no frame.
    record.callee = callee.empty() ? source_to_store(name_called_at(line, innermost.position)) : callee;
    for (const Place& place : places)
      record.frames.push_back({place->function, place->file, static_cast<std::uint32_t>(place->position.line)});
    writer.add(record);
    if (id == first_python_stack + most_python_stacks - 1)
      writer.warn("The program has too many distinct Python stacks, so later ones are left out.");
  }
}

}  // namespace dispatchprobe::record::python
