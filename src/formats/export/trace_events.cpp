#include "formats/export/trace_events.hpp"

#include <cstdlib>

#include "base/text.hpp"

namespace dispatchprobe::formats {
namespace {

// Perfetto 47 multiplies by 1000 and truncates, so it reads 16.156 as 16155 ns. A tenth of a nanosecond more mends
// that.
std::string in_microseconds(Nanos time) {
  const bool reads_short = static_cast<Nanos>(static_cast<double>(time) / 1e3 * 1e3) != time;
  return fmt::format("{}{}.{:03}{}", time < 0 ? "-" : "", std::abs(time / microsecond), std::abs(time % microsecond),
                     reads_short ? "1" : "");
}

}  // namespace

Members& Members::add(std::string_view name, std::string_view text) {
  return text.empty() ? *this : add_json(name, double_quoted(text));
}

Members& Members::add_json(std::string_view name, std::string_view json) {
  json_.append(json_.empty() ? "" : ",").append(double_quoted(name)).append(":").append(json);
  return *this;
}

TraceEventWriter::TraceEventWriter(std::ostream& out, const Members& metadata) : out_(out) {
  out_ << R"({"metadata":)" << metadata.object() << R"(,"traceEvents":[)";
}

int TraceEventWriter::add_group(std::string_view name) {
  const int group = ++last_number_;
  describe("process", {group, 0}, name, group);
  return group;
}

Track TraceEventWriter::add_track(int group, std::string_view name) {
  const Track track{group, ++last_number_};
  describe("thread", track, name, track.number);
  return track;
}

void TraceEventWriter::add_slice(Track track, const Slice& slice) {
  // These flows bind to their slices. The older kind binds to whatever is at an instant, which may be a neighbour.
  std::string flow;
  if (slice.flow_out != no_index) flow = fmt::format(R"(,"bind_id":"{:#x}","flow_out":true)", slice.flow_out + 1);
  if (slice.flow_in != no_index) flow = fmt::format(R"(,"bind_id":"{:#x}","flow_in":true)", slice.flow_in + 1);
  add_event(fmt::format(R"("ph":"X","pid":{},"tid":{},"ts":{},"dur":{},"cat":"{}","name":{}{},"args":{})", track.group,
                        track.number, in_microseconds(slice.start), in_microseconds(slice.end - slice.start),
                        slice.category, double_quoted(slice.name.empty() ? "[unnamed]" : slice.name), flow,
                        slice.arguments.object()));
}

void TraceEventWriter::add_count(int group, std::string_view name, Nanos time, double value) {
  if (!std::isfinite(value)) return;
  add_event(fmt::format(R"("ph":"C","pid":{},"ts":{},"name":{},"args":{{"value":{}}})", group, in_microseconds(time),
                        double_quoted(name), value));
}

void TraceEventWriter::finish() { out_ << "\n]}\n"; }

void TraceEventWriter::add_event(std::string_view members) {
  out_ << separator_ << '{' << members << '}';
  separator_ = ",\n";
}

void TraceEventWriter::describe(std::string_view kind, Track track, std::string_view name, int place) {
  const std::string start = fmt::format(R"("ph":"M","pid":{},"tid":{},"name":"{})", track.group, track.number, kind);
  // Perfetto shows the number after the name, and "stream 7 11" would read as one id.
  add_event(fmt::format(R"({}_name","args":{{"name":{}}})", start, double_quoted(fmt::format("{} ·", name))));
  add_event(fmt::format(R"({}_sort_index","args":{{"sort_index":{}}})", start, place));
}

}  // namespace dispatchprobe::formats
