#include "analysis/ranks/merge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

#include "analysis/findings.hpp"
#include "base/text.hpp"

namespace dispatchprobe::analysis {
namespace {

// The files by rank; those without one keep their order.
std::vector<std::size_t> order_of_ranks(const std::vector<Survey>& files) {
  std::vector<std::size_t> order(files.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::ranges::stable_sort(
      order, {}, [&](std::size_t file) { return files[file].rank.number.value_or(std::numeric_limits<int>::max()); });
  return order;
}

// Moves them out of their files, and names each by what tells it from the others.
std::vector<Participant> gather_participants(std::vector<Survey>& files, std::span<const std::size_t> order) {
  std::vector<Participant> all;
  for (const std::size_t file : order) {
    std::vector<Participant>& own = files[file].participants;
    const auto processes = std::ranges::count(own, own.empty() ? 0 : own.front().process, &Participant::process);
    const bool one_process = processes == std::ssize(own);
    for (Participant& one : own) {
      const std::string of_file = files.size() > 1 ? files[file].rank.file : "";
      if (!one_process) one.rank.reset();  // the file's is that of just one of them
      one.file = file;
      one.name =
          own.size() == 1
              ? (one.rank ? fmt::format("rank {}", *one.rank) : of_file)
              : joined({one_process ? fmt::format("GPU {}", one.scope.device) : fmt::format("process {}", one.process),
                        of_file},
                       " of ");
      all.push_back(std::move(one));
    }
  }
  return all;
}

bool is_window_of(const Participant& one, const Window& window) {
  return window.process == one.process && window.device == one.scope.device;
}

void book_waiting(const Participant& one, const std::optional<Waiting>& waiting, std::vector<Window>& windows) {
  for (Window& window : windows) {
    if (waiting && is_window_of(one, window)) window.waiting_ns = waiting->total_ns;
  }
}

// Alone, a rank could not tell waiting from transfer. The described rank's findings now speak for the job.
bool is_about_communication(const Finding& finding) {
  const Evidence::value_type held_in_collective{"cause", std::string(name_of(Cause::communication))};
  return finding.area == Area::communication || std::ranges::count(finding.evidence, held_in_collective) > 0;
}

void add_totals(Totals& sum, const Totals& more) {
  sum.kernels += more.kernels;
  sum.copies += more.copies;
  sum.memsets += more.memsets;
  sum.busy_ns += more.busy_ns;
  sum.skipped_records += more.skipped_records;
  sum.complete = sum.complete && more.complete;
}

// Another rank's gain is of another window than the merged report's, so that stays in its own row.
void adopt_problems(Report& merged, const Rank& other) {
  for (const Finding& finding : other.findings) {
    const auto same = std::ranges::find(merged.findings, finding.code, &Finding::code);
    if (finding.level != Level::problem || (same != merged.findings.end() && same->level == Level::problem)) continue;
    if (same != merged.findings.end()) merged.findings.erase(same);
    Finding adopted = finding;
    adopted.headline = fmt::format("In {}: {}", other.file, finding.headline);
    adopted.summary = fmt::format("In {}: {}", other.file, finding.summary);
    adopted.evidence.emplace_back("file", other.file);
    adopt_problem(std::move(adopted), merged.findings);
  }
}

std::vector<std::string> warnings_of_ranks(const std::vector<Survey>& files, std::span<const std::size_t> order) {
  std::map<std::string_view, std::size_t> counts;
  for (const Survey& one : files) {
    for (const std::string& warning : one.warnings) ++counts[warning];
  }
  std::vector<std::string> warnings;
  for (const std::size_t file : order) {
    for (const std::string& warning : files[file].warnings) {
      const std::size_t count = std::exchange(counts[warning], 0);
      if (count == 0) continue;
      warnings.push_back(fmt::format("{}{}: {}", files[file].rank.file,
                                     count > 1 ? fmt::format(" and {} more", count - 1) : "", warning));
    }
  }
  return warnings;
}

// Empty unless two files are of the same rank, and so of different runs.
std::string warning_of_two_runs(const std::vector<Survey>& files, std::span<const std::size_t> order) {
  const auto twice = std::ranges::adjacent_find(order, [&](std::size_t left, std::size_t right) {
    return files[left].rank.number && files[left].rank.number == files[right].rank.number;
  });
  if (twice == order.end()) return {};
  return fmt::format("{} and {} are both rank {}. To compare two runs, use 'dispatchprobe diff'.",
                     files[*twice].rank.file, files[*std::next(twice)].rank.file,
                     files[*twice].rank.number.value_or(0));
}

// Empty where there is none.
std::string warning_of_unmatched(std::span<const Participant> participants, const Job& job) {
  const auto is_unmatched = [](const std::optional<Waiting>& waiting) { return !waiting; };
  const auto count = std::ranges::count_if(job.waiting, is_unmatched);
  if (count == 0 || participants.size() < 2) return {};
  const auto first = std::ranges::find_if(job.waiting, is_unmatched) - job.waiting.begin();
  return fmt::format(
      "The collectives of {}{} match no other rank's, so a straggler there would go unseen. Record the same steps of "
      "one run on every rank.",
      participants[static_cast<std::size_t>(first)].name, count > 1 ? fmt::format(" and {} more", count - 1) : "");
}

// Empty where the files hold all the ranks that they know of.
std::string warning_of_missing_ranks(const std::vector<Survey>& files, std::span<const std::size_t> order) {
  const auto count = static_cast<int>(files.size());
  if (count < 2 || !std::ranges::all_of(files, [](const Survey& file) { return file.rank.number.has_value(); }))
    return {};
  const int last_rank =
      std::max(files.front().ranks_in_job.value_or(0) - 1, files[order.back()].rank.number.value_or(0));
  if (last_rank < count) return {};
  int first = 0;
  while (first < count && files[order[static_cast<std::size_t>(first)]].rank.number == first) ++first;
  return fmt::format(
      "Only {} of the job's {} ranks are here, without rank {}{}. A straggler among the rest would go unseen: give "
      "every rank's file.",
      count, std::int64_t{last_rank} + 1, first, last_rank > count ? " and others" : "");
}

void add_other_files(std::vector<Survey>& files, std::span<const std::size_t> order, std::size_t described,
                     Report& merged) {
  files[described].rank.described = true;
  files[described].rank.findings = merged.findings;
  files[described].windows = merged.windows;
  files[described].warnings = merged.warnings;
  merged.provenance.title = counted(files.size(), "file");
  merged.warnings = warnings_of_ranks(files, order);
  merged.ranks.reserve(files.size());
  for (const std::size_t file : order) {
    Survey& one = files[file];
    if (!one.windows.empty()) one.rank.window = one.windows.front();
    if (file != described) {
      add_totals(merged.totals, one.rank.totals);
      std::ranges::move(one.windows, std::back_inserter(merged.windows));
      adopt_problems(merged, one.rank);
    }
    merged.ranks.push_back(std::move(one.rank));
  }
}

}  // namespace

Report merge_ranks(std::vector<Survey> files, const Describe& describe) {
  const std::vector<std::size_t> order = order_of_ranks(files);
  const std::string two_runs = warning_of_two_runs(files, order);
  const std::vector<Participant> participants =
      two_runs.empty() ? gather_participants(files, order) : std::vector<Participant>();
  Job job = compare_ranks(participants);
  const std::string missing_ranks = participants.empty() ? "" : warning_of_missing_ranks(files, order);
  job.lacks_ranks = !missing_ranks.empty();

  const std::size_t described =
      job.fault ? participants[job.fault->participant].file : std::ranges::max(order, {}, [&](std::size_t file) {
        return files[file].windows.empty() ? -1 : files[file].windows.front().busy_ns;
      });
  std::optional<Standing> standing;
  for (std::size_t index = 0; index < participants.size(); ++index) {
    const Participant& one = participants[index];
    Survey& file = files[one.file];
    book_waiting(one, job.waiting[index], file.windows);
    if (job.waiting[index]) std::erase_if(file.rank.findings, is_about_communication);
    if (job.fault ? index == job.fault->participant : one.file == described && is_window_of(one, file.windows.front()))
      standing.emplace(Standing{job, one.scope, job.waiting[index]});
  }

  Report merged = describe(described, standing ? &*standing : nullptr);
  for (std::size_t index = 0; index < participants.size(); ++index) {
    if (participants[index].file == described) book_waiting(participants[index], job.waiting[index], merged.windows);
  }
  if (files.size() > 1) add_other_files(files, order, described, merged);
  for (const std::string& warning : {two_runs, missing_ranks, warning_of_unmatched(participants, job)}) {
    if (!warning.empty()) merged.warnings.push_back(warning);
  }
  if (merged.communication) {
    merged.communication->ranks_compared = job.grid.rows.size() + job.grid.rows_left_out;
    merged.communication->stragglers = std::move(job.stragglers);
    merged.communication->grid = std::move(job.grid);
  }
  return merged;
}

}  // namespace dispatchprobe::analysis
