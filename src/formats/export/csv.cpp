#include "base/csv.hpp"

#include <fmt/core.h>

#include <optional>
#include <string>
#include <vector>

#include "formats/export/exporters.hpp"
#include "formats/export/words.hpp"
#include "model/range_tree.hpp"

// Columns may be added at the end of a table, and are never moved or renamed. What is unknown is empty.
namespace dispatchprobe::formats {
namespace {

class CsvRow {
 public:
  template <typename... Values>
  CsvRow& add(const Values&... values) {
    (cells_.push_back(text_of(values)), ...);
    return *this;
  }

  CsvRow& skip(std::size_t count) {
    cells_.resize(cells_.size() + count);
    return *this;
  }

  void write(std::ostream& out) {
    out << csv_row(cells_);
    cells_.clear();
  }

 private:
  template <typename Value>
  static std::string text_of(const Value& value) {
    return fmt::format("{}", value);
  }

  template <typename Value>
  static std::string text_of(const std::optional<Value>& value) {
    return value ? text_of(*value) : "";
  }

  std::vector<std::string> cells_;
};

template <typename Value>
std::optional<Value> unless_absent(Value value, Value sentinel) {
  return value == sentinel ? std::nullopt : std::optional(value);
}

// The ranges that are open on a thread, as "step > forward".
class RangePaths {
 public:
  explicit RangePaths(const Trace& trace) : trace_(trace), tree_(trace) {}

  std::string at(Index thread, Nanos time) const { return of_node(tree_.node_at(thread, time)); }

  std::string around(Index range) const {
    const Index node = tree_.node_of_range(range);
    return node == no_index ? at(trace_.ranges[range].thread, trace_.ranges[range].start)
                            : of_node(tree_.nodes()[node].parent);
  }

 private:
  std::string of_node(Index node) const {
    std::string path;
    for (const NameId name : tree_.path_of(node)) path.append(path.empty() ? "" : " > ").append(trace_.names[name]);
    return path;
  }

  const Trace& trace_;
  RangeTree tree_;
};

template <typename Record>
CsvRow& add_host_span(CsvRow& row, const Trace& trace, const Record& record) {
  const Thread& thread = trace.threads[record.thread];
  return row.add(trace.names[record.name], record.start, record.end, record.end - record.start,
                 trace.processes[thread.process].id, thread.id);
}

void add_shape_cells(CsvRow& row, const KernelShape& shape) {
  // No launch has a side of 0, so that is a source that did not say.
  for (const auto& sides : {shape.grid, shape.block}) {
    for (const std::uint32_t side : sides) row.add(unless_absent(side, 0U));
  }
  row.add(shape.registers, std::uint64_t{shape.static_shared_bytes} + shape.dynamic_shared_bytes);
}

}  // namespace

void write_operations_csv(const Trace& trace, std::ostream& out) {
  out << "kind,name,start_ns,end_ns,duration_ns,process,device,stream,channel,in_graph,"
         "bytes,direction,source,destination,grid_x,grid_y,grid_z,block_x,block_y,block_z,registers,shared_bytes,"
         "call_id,call,call_start_ns,call_end_ns,thread,range\n";
  constexpr std::size_t shape_columns = 8;
  constexpr std::size_t call_columns = 6;
  const RangePaths ranges(trace);
  CsvRow row;
  for (const Operation& operation : trace.operations) {
    const Stream& stream = trace.streams[operation.stream];
    row.add(kind_word(operation), exported_name(trace, operation), operation.start, operation.end,
            operation.end - operation.start, trace.processes[stream.process].id, stream.device, stream.id,
            unless_absent(operation.channel, no_index), operation.in_graph, unless_absent(operation.bytes, no_bytes),
            word_for(operation.direction), word_for(operation.source), word_for(operation.destination));
    if (operation.shape == no_index) {
      row.skip(shape_columns);
    } else {
      add_shape_cells(row, trace.shapes[operation.shape]);
    }
    if (operation.call == no_index) {
      row.skip(call_columns);
    } else {
      const Call& call = trace.calls[operation.call];
      row.add(operation.call, trace.names[call.name], call.start, call.end, trace.threads[call.thread].id,
              ranges.at(call.thread, call.start));
    }
    row.write(out);
  }
}

void write_calls_csv(const Trace& trace, std::ostream& out) {
  out << "call_id,name,start_ns,end_ns,duration_ns,process,thread,range\n";
  const RangePaths ranges(trace);
  CsvRow row;
  for (Index index = 0; index < trace.calls.size(); ++index) {
    const Call& call = trace.calls[index];
    add_host_span(row.add(index), trace, call).add(ranges.at(call.thread, call.start)).write(out);
  }
}

void write_ranges_csv(const Trace& trace, std::ostream& out) {
  out << "kind,name,start_ns,end_ns,duration_ns,process,thread,range\n";
  const RangePaths ranges(trace);
  CsvRow row;
  for (Index index = 0; index < trace.ranges.size(); ++index) {
    const Range& range = trace.ranges[index];
    add_host_span(row.add(word_for(range.kind)), trace, range).add(ranges.around(index)).write(out);
  }
}

void write_findings_csv(const Report& report, std::ostream& out) {
  out << "code,level,area,cost_ns,after_ns,speedup,basis,untraced_ns,untraced_basis,iterations,"
         "strategy,summary,advice\n";
  CsvRow row;
  for (const Finding& finding : report.findings) {
    const Window& window = report.windows.front();
    row.add(finding.code, name_of(finding.level), name_of(finding.area), finding.cost_ns, finding.after_ns,
            finding.speedup, name_of(finding.basis), window.untraced_ns, name_of(window.untraced_basis),
            window.iterations, finding.strategy, finding.summary, finding.advice)
        .write(out);
  }
}

}  // namespace dispatchprobe::formats
