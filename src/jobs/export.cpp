#include "jobs/export.hpp"

#include <fmt/core.h>

#include <fstream>
#include <iostream>

#include "jobs/load_trace.hpp"
#include "model/error.hpp"
#include "platform/files.hpp"

namespace dispatchprobe::jobs {

void export_trace(const ExportRequest& request) {
  std::optional<platform::PendingFile> pending;
  if (request.output) {
    if (std::error_code ignored; std::filesystem::equivalent(request.trace, *request.output, ignored)) {
      throw BadInput(fmt::format("{} is the trace itself. Choose another path.", request.output->string()));
    }
    pending.emplace(*request.output);
  }
  const Trace trace = load_trace(request.trace);
  if (!trace.complete) std::cerr << "dispatchprobe: the trace is incomplete, so this covers only what is whole.\n";
  if (!pending) return request.exporter->write(trace, request.options, std::cout);

  std::ofstream file(pending->path(), std::ios::binary);
  request.exporter->write(trace, request.options, file);
  file.close();
  if (!file) throw BadInput(fmt::format("cannot write {}. Check that its disk has room.", request.output->string()));
  pending->commit();
}

}  // namespace dispatchprobe::jobs
