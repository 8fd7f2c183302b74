#include "workload/files/workload_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <stdexcept>

#include "base/overloaded.hpp"
#include "base/text.hpp"
#include "workload/files/folding.hpp"
#include "workload/files/workload_file.hpp"

namespace dispatchprobe::workload {
namespace {

std::string toml_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : printable(text)) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted + '"';
}

std::string exact_size(std::uint64_t bytes) {
  if (bytes > 0 && bytes % mebibyte == 0) return fmt::format("{}MiB", bytes / mebibyte);
  return bytes > 0 && bytes % kibibyte == 0 ? fmt::format("{}KiB", bytes / kibibyte) : std::to_string(bytes);
}

std::string rounded_time(Nanos time) {
  if (time < microsecond) return fmt::format("{}ns", time);
  const bool in_ms = time >= 10 * millisecond;
  return fmt::format("{:.4g}{}", static_cast<double>(time) / (in_ms ? 1e6 : 1e3), in_ms ? "ms" : "us");
}

// A step, or a run of copies at even distances, with its times kept apart so that repeats can be averaged.
struct Line {
  std::string keys;
  std::string comment;
  std::string_view time_key;  // empty if it has no time
  Nanos time = 0;
  Nanos pace = 0;
  std::size_t times = 1;  // of a run, whose keys then use the counter i
  std::vector<Line> body;
};

// Sorts times into classes that span a factor of two at most. Short ones differ by chance, and are all one class.
class TimeClasses {
 public:
  void add(Nanos time) { lowest_.push_back(time); }

  void close(Nanos always_alike) {
    std::ranges::sort(lowest_);
    std::vector<Nanos> starts;
    for (const Nanos time : lowest_) {
      if (starts.empty() || time > 2 * starts.back() + always_alike) starts.push_back(time);
    }
    lowest_ = std::move(starts);
  }

  auto of(Nanos time) const { return std::ranges::upper_bound(lowest_, time) - lowest_.begin(); }

 private:
  std::vector<Nanos> lowest_;
};

std::string outline_of(const Line& line) {
  std::string outline = fmt::format("{}#{}#{}", line.keys, line.comment, line.times);
  for (const Line& inner : line.body) outline += '{' + outline_of(inner) + '}';
  return outline;
}

// Lines of one kind may be written as one.
std::vector<std::uint32_t> kinds_of(const std::vector<Line>& lines) {
  constexpr Nanos alike_times = 5 * microsecond;
  constexpr Nanos alike_paces = millisecond;  // longer gaps are the host's work, and steps of their own
  struct Group {
    std::size_t number = 0;
    TimeClasses times;
    TimeClasses paces;
  };
  std::map<std::string, Group> groups;
  std::vector<const Group*> group_of;
  for (const Line& line : lines) {
    Group& group = groups.try_emplace(outline_of(line), Group{groups.size()}).first->second;
    group.times.add(line.time);
    group.paces.add(line.pace);
    group_of.push_back(&group);
  }
  for (auto& [outline, group] : groups) {
    group.times.close(alike_times);
    group.paces.close(alike_paces);
  }
  std::map<std::tuple<std::size_t, std::ptrdiff_t, std::ptrdiff_t>, std::uint32_t> numbers;
  std::vector<std::uint32_t> kinds;
  for (std::size_t place = 0; place < lines.size(); ++place) {
    const Group& group = *group_of[place];
    const std::tuple key(group.number, group.times.of(lines[place].time), group.paces.of(lines[place].pace));
    kinds.push_back(numbers.try_emplace(key, static_cast<std::uint32_t>(numbers.size())).first->second);
  }
  return kinds;
}

Line mean_of(const std::vector<const Line*>& alike) {
  Line mean = *alike.front();
  mean.time = mean.pace = 0;
  for (const Line* line : alike) {
    mean.time += line->time;
    mean.pace += line->pace;
  }
  mean.time /= std::ssize(alike);
  mean.pace /= std::ssize(alike);
  for (std::size_t place = 0; place < mean.body.size(); ++place) {
    std::vector<const Line*> inner;
    inner.reserve(alike.size());
    for (const Line* line : alike) inner.push_back(&line->body[place]);
    mean.body[place] = mean_of(inner);
  }
  return mean;
}

void write_lines(const std::vector<Line>& lines, const std::string& indent, std::string& text);

void write_line(const Line& line, const std::string& indent, std::string& text) {
  std::string step = "{ " + line.keys;
  if (!line.time_key.empty()) step += fmt::format(", {} = \"{}\"", line.time_key, rounded_time(line.time));
  if (line.pace > 0) step += fmt::format(", pace = \"{}\"", rounded_time(line.pace));
  if (!line.body.empty()) {
    text += indent + step + ", steps = [\n";
    write_lines(line.body, indent + "  ", text);
    text += indent + "] },\n";
  } else if (line.times > 1) {
    text += fmt::format("{0}{{ do = \"repeat\", times = {1}, as = \"i\", steps = [\n{0}  {2} }},\n{0}] }},\n", indent,
                        line.times, step);
  } else {
    text += fmt::format("{}{} }},{}{}\n", indent, step, line.comment.empty() ? "" : "  # ", line.comment);
  }
}

void write_folds(const std::vector<Line>& lines, const std::vector<Fold>& folds, const std::string& indent,
                 std::string& text) {
  for (const Fold& fold : folds) {
    if (fold.body.empty()) {
      std::vector<const Line*> alike;
      alike.reserve(fold.items.size());
      for (const std::size_t item : fold.items) alike.push_back(&lines[item]);
      write_line(mean_of(alike), indent, text);
      continue;
    }
    text += fmt::format("{}{{ do = \"repeat\", times = {}, steps = [\n", indent, fold.times);
    write_folds(lines, fold.body, indent + "  ", text);
    text += indent + "] },\n";
  }
}

void write_lines(const std::vector<Line>& lines, const std::string& indent, std::string& text) {
  write_folds(lines, fold_repeats(kinds_of(lines)), indent, text);
}

class LineMaker {
 public:
  LineMaker(const Plan& plan, std::span<const std::string> names) : plan_(plan), names_(names) {}

  // Steps take the stream of the step around them, or else the first.
  std::vector<Line> lines_of(const Steps& steps, Index inherited) const {
    std::vector<Line> lines;
    for (std::size_t place = 0; place < steps.size(); place += lines.back().times) {
      const Step& step = steps[place];
      Line& line = lines.emplace_back(step.as<Copy>() != nullptr ? copies_from(steps, place) : line_of(step));
      if (step.as<Copy>() == nullptr) line.pace = step.pace;
      if (step.stream != no_index && (step.stream != inherited || step.as<Sync>() != nullptr))
        line.keys.insert(std::min(line.keys.find(','), line.keys.size()),
                         fmt::format(", stream = \"s{}\"", step.stream));
    }
    return lines;
  }

 private:
  std::string slice(const Slice& part, std::uint64_t stride = 0) const {
    const Buffer& buffer = plan_.buffers[part.buffer];
    if (part.bytes == buffer.bytes) return toml_string(buffer.name);
    const auto bound = [&](std::uint64_t offset) {
      const std::string fixed = offset == 0 ? "" : exact_size(offset);
      return stride == 0 ? fixed : fmt::format("{}*i{}{}", exact_size(stride), fixed.empty() ? "" : " + ", fixed);
    };
    return toml_string(fmt::format("{}[{}:{}]", buffer.name, bound(part.offset), bound(part.end())));
  }

  Line copies_from(const Steps& steps, std::size_t first) const {
    const Copy& copy = *steps[first].as<Copy>();
    const Copy* next = first + 1 < steps.size() ? steps[first + 1].as<Copy>() : nullptr;
    const std::uint64_t stride =
        next != nullptr && next->to.offset > copy.to.offset ? next->to.offset - copy.to.offset : 0;
    Line line{.pace = steps[first].pace};
    for (; stride > 0 && first + line.times < steps.size(); ++line.times) {
      const Step& step = steps[first + line.times];
      const auto moved = [&](const Slice& side) {
        return Slice{side.buffer, side.offset + stride * line.times, side.bytes};
      };
      const Copy* other = step.as<Copy>();
      if (other == nullptr || step.stream != steps[first].stream || other->from != moved(copy.from) ||
          other->to != moved(copy.to))
        break;
      line.pace += step.pace;
    }
    line.pace /= static_cast<Nanos>(line.times);
    const std::uint64_t shown = line.times > 1 ? stride : 0;
    line.keys = fmt::format("do = \"copy\", from = {}, to = {}", slice(copy.from, shown), slice(copy.to, shown));
    return line;
  }

  Line kernel_line(const Kernel& kernel) const {
    Line line{.keys = fmt::format("do = \"kernel\", grid = {}, block = {}", kernel.grid, kernel.block),
              .comment = kernel.tag < names_.size() ? printable(names_[kernel.tag]) : "",
              .time_key = kernel.whole_launch ? "lasts" : "time",
              .time = kernel.duration};
    std::erase(line.comment, '.');  // the reader limits a line's dots
    if (kernel.shared_bytes > 0) line.keys += fmt::format(", shared-memory = \"{}\"", exact_size(kernel.shared_bytes));
    if (kernel.registers > 0) line.keys += fmt::format(", registers = {}", kernel.registers);
    if (kernel.early_start) line.keys += ", early-start = true";
    if (kernel.argument_changes) line.keys += ", argument-changes = true";
    if (!kernel.writes.empty()) line.keys += ", writes = " + slice(kernel.writes.front());
    return line;
  }

  Line line_of(const Step& step) const {
    const bool on_host = step.stream == no_index;
    const auto with = [](std::string_view verb, std::string_view key, const std::string& value) {
      return Line{fmt::format("do = \"{}\", {} = {}", verb, key, value)};
    };
    const auto event = [&](Index which) { return toml_string(plan_.events[which]); };
    const auto buffer = [&](Index which) { return toml_string(plan_.buffers[which].name); };
    return std::visit(
        Overloaded{
            [&](const Kernel& kernel) { return kernel_line(kernel); },
            [&](const Memset& memset) { return with("memset", "to", slice(memset.target)); },
            [&](const RecordEvent& record) {
              return with(on_host ? "signal" : "record", "event", event(record.event));
            },
            [&](const WaitEvent& wait) { return with("wait", "event", event(wait.event)); },
            [&](const Allocate& allocate) { return with("allocate", "buffer", buffer(allocate.buffer)); },
            [&](const Release& release) { return with("release", "buffer", buffer(release.buffer)); },
            [&](const Sync& sync) {
              Line line = sync.event == no_index ? Line{"do = \"sync\""} : with("sync", "event", event(sync.event));
              if (sync.implied) line.keys += ", implied = true";
              return line;
            },
            [&](const HostWork& work) {
              return Line{
                  .keys = on_host ? "do = \"host\"" : "do = \"callback\"", .time_key = "time", .time = work.duration};
            },
            [&](const CopyBatch& batch) {
              Steps copies;
              for (const Copy& copy : batch.copies) copies.push_back({step.stream, copy});
              return Line{.keys = "do = \"batch\"", .body = lines_of(copies, step.stream)};
            },
            [&](const Graph& graph) {
              Line line = graph.refresh == GraphRefresh::never
                              ? Line{"do = \"graph\""}
                              : with("graph", "refresh", toml_string(name_of(graph.refresh)));
              line.body = lines_of(graph.body, step.stream);
              return line;
            },
            [](const auto&) -> Line { throw std::logic_error("no twin has such a step"); },
        },
        step.action);
  }

  const Plan& plan_;
  std::span<const std::string> names_;
};

std::string declarations_of(const Plan& plan) {
  std::string text = plan.environment.empty() ? "" : "\n[environment]\n";
  for (const auto& [name, value] : plan.environment) {
    const bool is_number = !value.empty() && value.size() < 10 && value.front() != '0' &&
                           value.find_first_not_of("0123456789") == std::string::npos;
    text += fmt::format("{} = {}\n", name, is_number ? value : toml_string(value));
  }
  text += "\n[buffers]\n";
  for (const Buffer& buffer : plan.buffers) {
    const std::string memory =
        buffer.memory == Memory::device ? "" : fmt::format("memory = \"{}\", ", name_of(buffer.memory));
    text += fmt::format("{} = {{ {}size = \"{}\" }}\n", buffer.name, memory, exact_size(buffer.bytes));
  }
  text += "\n[streams]\n";
  for (std::size_t number = 0; number < plan.streams.size(); ++number) {
    const PlanStream& stream = plan.streams[number];
    text += fmt::format("s{} = {{ kind = \"{}\"{} }}\n", number, name_of(stream.kind),
                        stream.priority == 0 ? "" : fmt::format(", priority = {}", stream.priority));
  }
  return text;
}

}  // namespace

std::string write_workload(const Plan& plan, const WorkloadLabels& labels) {
  std::string text;
  for (const std::string& remark : labels.remarks) text += fmt::format("# {}\n", printable(remark));
  text += fmt::format("format = {}\nname = {}\n{}", workload_format, toml_string(labels.title), declarations_of(plan));
  const LineMaker maker(plan, labels.names);
  for (std::size_t thread = 0; thread < plan.threads.size(); ++thread) {
    text += "\n[[step]]\ndo = \"repeat\"\ntimes = 1\n";
    if (plan.threads.size() > 1) text += fmt::format("thread = \"t{}\"\n", thread);
    text += "steps = [\n";
    write_lines(maker.lines_of(plan.threads[thread], 0), "  ", text);
    text += "]\n";
  }
  return text;
}

}  // namespace dispatchprobe::workload
