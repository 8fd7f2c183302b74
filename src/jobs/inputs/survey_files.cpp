#include "jobs/inputs/survey_files.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <map>
#include <mutex>
#include <thread>

#include "analysis/analyze.hpp"
#include "platform/placement.hpp"
#include "report/progress.hpp"

namespace dispatchprobe::jobs {
namespace {

// Each file's own name, where that tells it from the others.
std::vector<std::string> labels_of(const std::vector<TraceFile>& files) {
  std::map<std::filesystem::path, int> uses;
  for (const auto& file : files) ++uses[file.name.filename()];
  std::vector<std::string> labels;
  labels.reserve(files.size());
  for (const auto& file : files)
    labels.push_back((uses[file.name.filename()] == 1 ? file.name.filename() : file.name).string());
  return labels;
}

// One for each core, unless that many large traces might not fit in memory together.
std::size_t readers_for(const std::vector<TraceFile>& files) {
  constexpr std::uintmax_t most_bytes_at_once = 512U << 20U;  // on disk: a packed trace takes several times as much
  std::uintmax_t largest = 1;
  for (const auto& file : files) largest = std::max(largest, std::filesystem::file_size(file.path));
  const std::size_t allowed = platform::allowed_cores().size();
  const std::size_t cores = allowed > 0 ? allowed : std::thread::hardware_concurrency();
  return std::max<std::size_t>(1, std::min<std::size_t>({cores, files.size(), most_bytes_at_once / largest}));
}

}  // namespace

std::vector<analysis::Survey> survey_files(const std::vector<TraceFile>& files, const analysis::Options& options) {
  const std::vector<std::string> labels = labels_of(files);
  std::vector<analysis::Survey> surveys(files.size());
  std::vector<std::exception_ptr> errors(files.size());
  std::atomic<std::size_t> next = 0;
  std::mutex drawing;
  report::ProgressBar progress;
  const auto read = [&] {
    for (std::size_t index = next++; index < files.size(); index = next++) {
      try {
        {
          const std::scoped_lock lock(drawing);
          progress.show(static_cast<double>(index) / static_cast<double>(files.size()), "reading " + labels[index]);
        }
        const Trace trace = load_trace(files[index]);
        surveys[index] = naming_file(files[index], [&] { return analysis::survey(trace, options); });
        surveys[index].rank.file = labels[index];
      } catch (...) {
        errors[index] = std::current_exception();
        next = files.size();  // all earlier files are being read already, so the first error is always the same
      }
    }
  };
  // The calling thread reads too. Where no more threads can be started, the others are deferred and find nothing left.
  std::vector<std::future<void>> readers(readers_for(files) - 1);
  for (std::future<void>& reader : readers) reader = std::async(std::launch::async | std::launch::deferred, read);
  read();
  for (std::future<void>& reader : readers) reader.get();
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
  return surveys;
}

}  // namespace dispatchprobe::jobs
