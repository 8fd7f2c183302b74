#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "record/injection_settings.hpp"
#include "store/writer.hpp"
#include "tracing/roster.hpp"

namespace dispatchprobe::tracing {

// A path in which %r stands for a rank, and %% for a percent sign.
class RankedPath {
 public:
  explicit RankedPath(std::string pattern) : pattern_(std::move(pattern)) {}

  bool names_rank() const { return of(0) != of(1); }
  std::filesystem::path of(int rank) const;

 private:
  std::string pattern_;
};

struct SavedRecordings {
  std::vector<std::filesystem::path> files;
  std::vector<std::string> failures;  // warnings that could not go into the files
  bool some_left_in_parts = false;
};

// Joins the processes' parts and side files, names their stacks and adds the facts: one recording for all, or one a
// rank where the destination names it. With no destination they stay in the parts folder.
SavedRecordings save_recordings(const std::vector<TracedProcess>& processes, const store::ClosingFacts& facts,
                                const record::InjectionSettings& settings,
                                const std::optional<RankedPath>& destination);

}  // namespace dispatchprobe::tracing
