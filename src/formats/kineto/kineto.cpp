#include "formats/kineto/kineto.hpp"

#include <map>
#include <string>
#include <utility>

#include "base/text.hpp"
#include "formats/kineto/event_splitter.hpp"
#include "formats/kineto/numbers.hpp"
#include "formats/kineto/parser.hpp"
#include "formats/kineto/python_calls.hpp"
#include "formats/kineto/records.hpp"
#include "formats/limits.hpp"
#include "formats/refusals.hpp"
#include "formats/text_reader.hpp"

namespace dispatchprobe::formats {
namespace {

constexpr std::string_view mark_of_our_export = R"({"exporter":"dispatchprobe )";

class KinetoImport final : public TracePieces {
 public:
  explicit KinetoImport(InputFile& file) : file_(file), parser_([this](const KinetoEvent* event) { receive(event); }) {}

  Trace run() && {
    const SplitOutcome outcome = split_events(file_, *this);
    parser_.flush();
    refuse_if_not_kineto(outcome);

    Trace trace = std::move(builder_).finish();
    trace.provenance.tracer = Tracer::kineto;
    trace.provenance.framework = "pytorch";
    trace.complete = outcome.complete;
    for (Process& process : trace.processes) {
      process = {static_cast<std::int64_t>(host_process_), process_names_[host_process_]};
    }
    std::move(python_calls_).give_stacks_to(trace);
    add_warnings(trace);
    return trace;
  }

  void event(std::string_view json, bool irregular) override { parser_.add(json, irregular); }

  void property(std::string_view key, std::string_view json) override {
    Trace& trace = builder_.trace();
    if (key == "deviceProperties") {
      trace.machine.gpus = parse_device_properties(json);
    } else if (key == "distributedInfo") {
      trace.provenance.rank = parse_rank(json);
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
  static unsigned bit_of(Category category) { return 1U << static_cast<unsigned>(category); }

  void receive(const KinetoEvent* event) {
    if (event == nullptr || (event->phase == 0 && has_records(event->category))) {
      ++builder_.trace().skipped_records;
      if (++unreadable_in_a_row_ > limits::unreadable_events_in_a_row) throw file_.refusal(not_a_trace("JSON"));
      return;
    }
    unreadable_in_a_row_ = 0;
    categories_seen_ |= bit_of(event->category);
    if (event->phase == 'M') {
      read_metadata(*event);
    } else if (event->phase == 'X' && event->category == Category::none) {
      has_spans_without_category_ = true;
    } else if (event->phase == 'X' && event->category == Category::python_function) {
      python_calls_.add(*event);
    } else if (event->phase == 'X' && has_records(event->category)) {
      add_records(*event, builder_);
      if (event->category != Category::call) return;
      host_process_ = event->pid.value_or(0);
      if (event->name.starts_with("hip")) builder_.trace().machine.vendor = Vendor::amd;
    }
  }

  void read_metadata(const KinetoEvent& event) {
    if (event.name != "process_name") return;
    has_xla_processes_ = has_xla_processes_ || event.label.find("/device:") != std::string_view::npos ||
                         event.label.starts_with("/host:");
    if (event.pid) process_names_[*event.pid] = printable(event.label);
  }

  void refuse_if_not_kineto(const SplitOutcome& outcome) {
    if (is_our_report_)
      throw file_.refusal("is a report of dispatchprobe, not a trace. Give the file it was made from.");
    const bool has_kineto_events = (categories_seen_ & ~bit_of(Category::none) & ~bit_of(Category::foreign)) != 0;
    if (has_kineto_events) return;
    if (has_xla_processes_) throw file_.refusal(not_read("a JAX or TensorFlow (XLA) profile"));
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
    if (!trace.operations.empty()) {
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
  TraceBuilder builder_;
  PythonCalls python_calls_;
  EventParser parser_;
  std::map<std::uint64_t, std::string> process_names_;
  std::uint64_t host_process_ = 0;
  std::uint64_t unreadable_in_a_row_ = 0;
  unsigned categories_seen_ = 0;
  bool has_kineto_keys_ = false;
  bool has_spans_without_category_ = false;
  bool has_xla_processes_ = false;
  bool is_our_report_ = false;
};

}  // namespace

Trace import_kineto(InputFile& file) { return KinetoImport(file).run(); }

bool looks_like_kineto(InputFile& file) {
  std::string start;
  TextReader(file).append_to(start, 64 * kibibyte);
  const auto has = [&](std::string_view text) { return start.find(text) != std::string::npos; };
  if (has(mark_of_our_export)) return false;
  const bool has_kineto_events = has("\"cpu_op\"") || has("\"External id\"") || has("\"cuda_runtime\"");
  return has("\"deviceProperties\"") || (has("\"ph\"") && (has("\"schemaVersion\"") || has_kineto_events));
}

}  // namespace dispatchprobe::formats
