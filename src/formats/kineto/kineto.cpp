#include "formats/kineto/kineto.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "base/text.hpp"
#include "formats/foreign.hpp"
#include "formats/kineto/event_splitter.hpp"
#include "formats/kineto/loose_json.hpp"
#include "formats/kineto/merged_ranks.hpp"
#include "formats/kineto/numbers.hpp"
#include "formats/kineto/parser.hpp"
#include "formats/kineto/python_calls.hpp"
#include "formats/kineto/records.hpp"
#include "formats/kineto/tensors.hpp"
#include "formats/kineto/xla_events.hpp"
#include "formats/limits.hpp"
#include "formats/refusals.hpp"
#include "formats/text_reader.hpp"

namespace dispatchprobe::formats {
namespace {

constexpr std::string_view mark_of_our_export = R"({"exporter":"dispatchprobe )";

class KinetoImport final : public TracePieces {
 public:
  // With `settled`, the file has been surveyed already, and holds those ranks.
  KinetoImport(InputFile& file, MergedRanks& ranks, bool settled)
      : file_(file), ranks_(ranks), settled_(settled), parser_([this](const KinetoEvent* event) { receive(event); }) {}

  void read() {
    outcome_ = split_events(file_, *this);
    parser_.flush();
    refuse_if_not_kineto(outcome_);
  }

  Trace finish() && {
    xla_.add_ranges(builder_);
    tensors_.finish(builder_);
    builder_.trace().provenance.tracer = is_xla() ? Tracer::xla : Tracer::kineto;
    builder_.trace().complete = outcome_.complete;
    Trace trace = std::move(builder_).finish();
    trace.provenance.framework = !is_xla() ? "pytorch" : xla_.has_jax_calls() ? "jax" : "";
    if (settled_) {
      ranks_.describe(trace);
    } else {
      for (Process& process : trace.processes)
        process = {static_cast<std::int64_t>(host_process_), process_names_[host_process_]};
    }
    std::move(python_calls_).give_stacks_to(trace);
    add_warnings(trace);
    if (!outcome_.complete) trace.warnings.insert(trace.warnings.begin(), cut_or_damaged());
    return trace;
  }

  void key(std::string_view key) override {
    if (const auto format = foreign_format(Mark::top_level_key, key)) throw file_.refusal(*format);
  }

  void event(std::string_view json, bool irregular) override { parser_.add(json, irregular); }

  void property(std::string_view key, std::string_view json) override {
    Trace& trace = builder_.trace();
    if (key == "deviceProperties") {
      trace.machine.gpus = parse_device_properties(json);
    } else if (key == "distributedInfo") {
      trace.provenance.rank = parse_distributed_info(json, "rank");
      trace.provenance.ranks_in_job = parse_distributed_info(json, "world_size");
    } else if (key == "cuda_driver_version") {
      const std::uint64_t version = id_number(json).value_or(0);
      if (version > 0 && std::in_range<int>(version)) trace.machine.cuda_version = static_cast<int>(version);
    } else if (key.starts_with("roctracer") || key.starts_with("rocprofiler") || key.starts_with("hip_")) {
      trace.machine.vendor = Vendor::amd;
    } else if (key == "metadata" && json.starts_with(mark_of_our_export)) {
      throw file_.refusal("is an export for Perfetto, not a trace. Give the file it was made from.");
    } else if (key == "schema") {
      is_our_report_ = json.starts_with("\"dispatchprobe.");
    }
    has_kineto_keys_ = has_kineto_keys_ || key == "schemaVersion" || key == "deviceProperties";
  }

 private:
  bool saw(Category category) const { return (categories_seen_ & bit_of(category)) != 0; }
  bool has_kineto_events() const {
    return (categories_seen_ & ~bit_of(Category::none) & ~bit_of(Category::foreign)) != 0;
  }
  bool is_xla() const { return xla_.recognised() && !has_kineto_events(); }
  static unsigned bit_of(Category category) { return 1U << static_cast<unsigned>(category); }

  void receive(const KinetoEvent* event) {
    const bool is_empty = event != nullptr && event->phase == 0 && event->name.empty() && !event->start;
    if (is_empty && is_xla()) return;  // XLA ends its list with {}
    if (event == nullptr || (event->phase == 0 && has_records(event->category))) {
      ++builder_.trace().skipped_records;
      if (++unreadable_in_a_row_ > limits::unreadable_events_in_a_row) throw file_.refusal(not_a_trace("JSON"));
      return;
    }
    unreadable_in_a_row_ = 0;
    categories_seen_ |= bit_of(event->category);
    if (event->category == Category::foreign) note_foreign(Mark::category, event->category_name);
    if (!event->pid_label.empty()) note_foreign(Mark::process, event->pid_label);
    if (event->phase == 'M') {
      read_metadata(*event);
    } else if (event->category == Category::instant) {
      add_instant(*event);
    } else if (event->phase == 'X' && event->category == Category::none) {
      has_spans_without_category_ = true;
      if (is_xla()) xla_.add(*event, builder_);
    } else if (event->phase == 'X' && event->category == Category::python_function) {
      python_calls_.add(*event);
    } else if (event->phase == 'X' && has_records(event->category)) {
      add(*event);
      if (event->category != Category::call) return;
      host_process_ = event->pid.value_or(0);
      if (event->name.starts_with("hip")) builder_.trace().machine.vendor = Vendor::amd;
    }
  }

  void add(const KinetoEvent& event) {
    if (!settled_) {
      ranks_.survey(event);
      return add_records(event, builder_);
    }
    KinetoEvent placed = event;
    ranks_.place(placed);
    add_records(placed, builder_);
  }

  void add_instant(KinetoEvent event) {
    if (settled_) ranks_.place(event);
    tensors_.add(event, builder_);
  }

  void note_foreign(Mark where, std::string_view text) {
    if (!foreign_ && !saw(Category::call)) foreign_ = foreign_format(where, text);
  }

  void read_metadata(const KinetoEvent& event) {
    if (event.name != "process_name") return;
    note_foreign(Mark::process, event.label);
    if (event.pid) xla_.name_process(*event.pid, event.label);
    if (event.pid) process_names_[*event.pid] = printable(event.label);
  }

  void refuse_if_not_kineto(const SplitOutcome& outcome) {
    if (is_our_report_)
      throw file_.refusal("is a report of dispatchprobe, not a trace. Give the file it was made from.");
    if (foreign_ && !saw(Category::call)) throw file_.refusal(*foreign_);
    if (has_kineto_events() || is_xla()) return;
    if (!outcome.complete && (has_kineto_keys_ || outcome.has_events || file_.damaged())) {
      throw file_.refusal(cut_before_records());
    }
    const bool has_other_events = saw(Category::foreign) || has_spans_without_category_;
    if (!outcome.has_events || (categories_seen_ == 0 && builder_.trace().skipped_records > 0)) {
      throw file_.refusal(not_a_trace("JSON"));
    }
    if (has_other_events && !has_kineto_keys_) throw file_.refusal(not_read("a Chrome trace that is not PyTorch's"));
  }

  void add_warnings(Trace& trace) const {
    if (is_xla()) {
      if (trace.operations.empty() || !xla_.has_python_calls()) return;
      trace.warnings.emplace_back(
          "Python calls were traced, which slows the host and widens the gaps. For truer times, give "
          "jax.profiler.trace ProfileOptions with python_tracer_level = 0.");
    } else if (!trace.operations.empty()) {
      if (!saw(Category::python_function)) return;
      trace.warnings.emplace_back(
          "Python calls were traced (with_stack=True), which slows the host and widens the gaps. Record without them "
          "for truer times.");
    } else if (saw(Category::counter_range)) {
      trace.warnings.emplace_back(
          "The profiler collected hardware counters, which replaces the timing of kernels. Record again without "
          "profiler_metrics.");
    } else if (trace.calls.empty() && trace.complete) {
      trace.warnings.emplace_back(
          "The profiler saw no CUDA calls. Check that its activities include ProfilerActivity.CUDA, and that it did "
          "not report that CUPTI failed to start.");
    }
  }

  InputFile& file_;
  MergedRanks& ranks_;
  bool settled_;
  SplitOutcome outcome_;
  std::optional<std::string> foreign_;  // what the file is, unless it turns out to hold CUDA calls
  TraceBuilder builder_;
  PythonCalls python_calls_;
  XlaEvents xla_;
  Tensors tensors_;
  EventParser parser_;
  std::map<std::uint64_t, std::string> process_names_;
  std::uint64_t host_process_ = 0;
  std::uint64_t unreadable_in_a_row_ = 0;
  unsigned categories_seen_ = 0;
  bool has_kineto_keys_ = false;
  bool has_spans_without_category_ = false;
  bool is_our_report_ = false;
};

std::string start_of(InputFile& file) {
  std::string start;
  TextReader(file).append_to(start, 64 * kibibyte);
  return start;
}

// The whole value of the first key of this name; empty if there is none.
std::string_view value_after(std::string_view json, std::string_view key) {
  const std::size_t at = json.find(double_quoted(key));
  if (at == std::string_view::npos) return {};
  json.remove_prefix(std::min(json.find_first_not_of(": \t\r\n", at + key.size() + 2), json.size()));
  return json.substr(0, measure_value(json).length);
}

}  // namespace

Trace import_kineto(InputFile& file) {
  MergedRanks ranks;
  {
    KinetoImport as_one_process(file, ranks, false);
    as_one_process.read();
    if (!ranks.settle()) return std::move(as_one_process).finish();
  }
  InputFile again(file.path());
  KinetoImport as_ranks(again, ranks, true);
  as_ranks.read();
  return std::move(as_ranks).finish();
}

std::optional<std::string> foreign_json_format(InputFile& file) {
  const std::string start = start_of(file);
  const auto inside_quotes = [](std::string_view text) {
    return text.substr(std::min(text.find('"'), text.size() - 1) + 1);
  };
  if (auto format = foreign_format(Mark::top_level_key, inside_quotes(start))) return format;
  if (auto format = foreign_format(Mark::category, inside_quotes(value_after(start, "cat")))) return format;
  return foreign_format(Mark::process, inside_quotes(value_after(start, "pid")));
}

std::optional<int> rank_near_start(InputFile& file) {
  return parse_distributed_info(value_after(start_of(file), "distributedInfo"), "rank");
}

bool looks_like_kineto(InputFile& file) {
  const std::string start = start_of(file);
  const auto has = [&](std::string_view text) { return start.find(text) != std::string::npos; };
  if (has(mark_of_our_export)) return false;
  const bool has_kineto_events = has("\"cpu_op\"") || has("\"External id\"") || has("\"cuda_runtime\"");
  if (has("\"ph\"") && (has("/device:GPU:") || has("/host:CPU"))) return true;
  return has("\"deviceProperties\"") || (has("\"ph\"") && (has("\"schemaVersion\"") || has_kineto_events));
}

}  // namespace dispatchprobe::formats
