#include "jobs/inputs/find_traces.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <set>
#include <system_error>

#include "analysis/attribution/range_names.hpp"
#include "base/enum_names.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "formats/archives.hpp"
#include "formats/import.hpp"
#include "formats/refusals.hpp"
#include "platform/terminal.hpp"

namespace dispatchprobe::jobs {
namespace {

namespace fs = std::filesystem;
using TraceFiles = std::vector<TraceFile>;

constexpr int deepest_folder = 5;  // JAX writes LOGDIR/plugins/profile/TIME/, and an archive adds a level or two
constexpr auto compression_endings = spelt("", ".gz", ".zst", ".xz", ".bz2", ".lz4");

std::string shown(const fs::path& path) { return printable(path.string()); }

// Pads each run of digits, so that plain comparison orders them by value.
std::string natural_order_key(const TraceFile& file) {
  constexpr std::size_t padded_digits = 20;
  const std::string name = file.path.filename().string();
  std::string key;
  for (std::size_t at = 0; at < name.size();) {
    const std::size_t digits = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
    if (digits > 0) key.append(padded_digits - std::min(digits, padded_digits), '0');
    key.append(name, at, std::max<std::size_t>(digits, 1));
    at += std::max<std::size_t>(digits, 1);
  }
  return key + name;
}

// In natural order, without hidden ones.
TraceFiles entries_of(const TraceFile& folder) {
  std::vector<std::pair<std::string, TraceFile>> keyed;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder.path, error)) {
    const TraceFile file{entry.path(), folder.name / entry.path().filename()};
    if (!entry.path().filename().string().starts_with('.')) keyed.emplace_back(natural_order_key(file), file);
  }
  if (error) throw BadInput(fmt::format("{} cannot be listed: {}.", shown(folder.name), error.message()));
  std::ranges::sort(keyed, {}, [](const auto& entry) -> const std::string& { return entry.first; });
  TraceFiles entries;
  entries.reserve(keyed.size());
  for (auto& entry : keyed) entries.push_back(std::move(entry.second));
  return entries;
}

bool is_plain_file(const TraceFile& file) {
  std::error_code broken_link;
  return fs::is_regular_file(file.path, broken_link);
}

fs::path without_compression(const fs::path& path) {
  return std::ranges::count(compression_endings, path.extension().string()) > 0 ? path.parent_path() / path.stem()
                                                                                : path;
}

// By its name, in a folder: checkpoints are zip archives too.
bool is_named_as_archive(const TraceFile& file) {
  const fs::path ending = without_compression(file.path).extension();
  return is_plain_file(file) && (ending == ".zip" || ending == ".tar" || ending == ".tgz" || ending == ".tzst");
}

// A trace is often beside another form of itself, which is not another rank.
bool has_twin_to_read(const fs::path& path, const TraceFiles& beside) {
  fs::path plain = without_compression(path);
  if (plain.filename() == "perfetto_trace.json") {  // JAX's second copy
    return std::ranges::any_of(
        beside, [](const TraceFile& file) { return without_compression(file.path).string().ends_with(".trace.json"); });
  }
  if (plain.extension() == ".nsys-rep" || plain.extension() == ".qdrep") plain.replace_extension(".sqlite");
  for (const std::string_view ending : compression_endings) {
    const fs::path twin = fs::path(plain) += ending;
    if (twin == path) return false;
    if (fs::exists(twin)) return true;
  }
  return false;
}

// As rank3 or node-07, but not rank3_step100.
bool is_named_for_a_place(const TraceFile& folder) {
  const std::string name = lower_case(folder.name.filename().string());
  return std::ranges::any_of(spelt("rank", "node", "host", "worker", "gpu"),
                             [&](std::string_view word) { return name.starts_with(word); }) &&
         std::ranges::none_of(spelt("step", "iter", "epoch"),
                              [&](std::string_view word) { return name.find(word) != std::string::npos; });
}

std::optional<int> rank_of(const TraceFile& file) {
  const std::string name = lower_case(file.name.filename().string());
  if (const std::size_t word = name.find("rank"); word != std::string::npos) {
    const std::size_t first = std::min(name.find_first_not_of("_-= ", word + 4), name.size());
    const std::size_t end = name.find_first_not_of("0123456789", first);
    if (const auto rank = number_in<int>(std::string_view(name).substr(first, end - first))) return rank;
  }
  return formats::stated_rank(file.path);
}

// Whether two folders hold different ranks of one job, and not the same ranks at different times.
bool are_of_one_job(const TraceFile& one, const TraceFiles& in_one, const TraceFile& other,
                    const TraceFiles& in_other) {
  if (is_named_for_a_place(one) && is_named_for_a_place(other)) return true;
  const std::optional<int> rank = rank_of(in_one.front());
  return rank && rank_of(in_other.front()) &&
         std::ranges::none_of(in_other, [&](const TraceFile& file) { return rank_of(file) == rank; });
}

class TraceFinder {
 public:
  void add(const fs::path& argument) {
    const TraceFile given = as_file_or_folder(argument);
    const bool is_trace = is_plain_file(given) && !formats::is_archive(formats::InputFile(given.path).head());
    for (const TraceFile& file : is_trace ? TraceFiles{given} : traces_below(given)) {
      if (seen_.insert(fs::canonical(file.path)).second) found_.files.push_back(file);
    }
  }

  FoundTraces finish() && {
    if (found_.files.empty()) throw BadInput("No trace was named. Give a file, or a folder of them.");
    drop_merged_repeats(found_);
    return std::move(found_);
  }

 private:
  fs::path new_place_for(const fs::path& name) {
    if (!found_.scratch) found_.scratch = std::make_unique<platform::TemporaryFolder>();
    const fs::path folder = found_.scratch->path() / std::to_string(places_++);
    fs::create_directory(folder);
    return folder / name.filename();
  }

  // The readers look at a file more than once.
  TraceFile saved(std::istream& pipe, const fs::path& name) {
    TraceFile file{new_place_for(name), name};
    std::ofstream out(file.path, std::ios::binary);
    std::string piece(64 * kibibyte, '\0');
    while (out && pipe.read(piece.data(), std::ssize(piece)).gcount() > 0) out.write(piece.data(), pipe.gcount());
    if (out.flush()) return file;
    throw BadInput(
        fmt::format("{} cannot be copied to a temporary folder. Make room there, or save it as a file.", shown(name)));
  }

  TraceFile as_file_or_folder(const fs::path& argument) {
    if (argument == "-") {
      if (!platform::is_terminal(stdin)) return saved(std::cin, "standard input");
      throw BadInput("- stands for standard input, which is a terminal. Pipe a trace into it, or name a file.");
    }
    std::error_code error;
    const fs::file_type type = fs::status(argument, error).type();
    if (error) throw BadInput(fmt::format("{} cannot be opened: {}.", shown(argument), error.message()));
    if (type == fs::file_type::regular || type == fs::file_type::directory) return {argument, argument};
    if (type != fs::file_type::fifo) throw BadInput(fmt::format("{} is not a file. Give a trace.", shown(argument)));
    std::ifstream pipe(argument, std::ios::binary);
    return saved(pipe, argument);
  }

  // An archive is a folder, once unpacked.
  TraceFile as_folder(const TraceFile& container) {
    if (!is_plain_file(container)) return container;
    TraceFile folder{new_place_for(container.path), container.name};
    fs::create_directory(folder.path);
    formats::InputFile file(container.path);
    if (!formats::unpack_archive(file, folder.path)) {
      found_.complete = false;
      found_.warnings.push_back(fmt::format(
          "{} is cut short or damaged, so files in it may be missing or wrong. Copy it again.", shown(container.name)));
    }
    return folder;
  }

  TraceFiles traces_below(const TraceFile& container) {
    const TraceFile folder = as_folder(container);
    if (TraceFiles traces = traces_in(folder, 0); !traces.empty()) return traces;
    // One file alone is what was meant, and reading it says best what is wrong with it.
    TraceFiles entries = entries_of(folder);
    if (entries.size() == 1 && is_plain_file(entries.front()) && is_plain_file(container)) return entries;
    if (!found_.complete) throw BadInput(fmt::format("{} {}", shown(container.name), formats::cut_before_records()));
    for (const TraceFile& entry : entries) {
      const auto foreign = is_plain_file(entry) ? formats::foreign_format_of(entry.path) : std::nullopt;
      if (foreign) throw BadInput(fmt::format("{} {}", shown(entry.name), *foreign));
    }
    throw BadInput(
        fmt::format("{} has no traces in it. Give the folder that has them, or the files.", shown(container.name)));
  }

  TraceFiles traces_in(const TraceFile& folder, int depth) {
    const TraceFiles entries = entries_of(folder);
    TraceFiles traces;
    TraceFiles containers;
    std::vector<std::string> archives;
    for (const TraceFile& entry : entries) {
      std::error_code broken_link;
      if (is_named_as_archive(entry)) {
        archives.push_back(shown(entry.name.filename()));
        if (depth == 0) containers.push_back(entry);
      } else if (fs::is_directory(entry.path, broken_link)) {
        if (depth == 0 || !fs::is_symlink(entry.path)) containers.push_back(entry);
      } else if (is_plain_file(entry) && is_trace(entry.path) && !has_twin_to_read(entry.path, entries)) {
        traces.push_back(entry);
      }
    }
    if (traces.empty()) return depth < deepest_folder ? traces_of_one_job(folder, containers, depth + 1) : traces;
    warn_of_unreadable(entries, traces);
    if (!archives.empty()) {
      found_.warnings.push_back(fmt::format("{} beside the traces, as {}, {} not opened.",
                                            counted(archives.size(), "archive"), archives.front(),
                                            archives.size() == 1 ? "was" : "were"));
    }
    return traces;
  }

  // A file that is named as the traces beside it are, but is none, is a rank that died while it wrote.
  void warn_of_unreadable(const TraceFiles& entries, const TraceFiles& traces) {
    const std::string pattern = analysis::without_numbers(traces.front().path.filename().string());
    std::set<fs::path> read;
    for (const TraceFile& trace : traces) read.insert(trace.path);
    for (const TraceFile& entry : entries) {
      if (read.contains(entry.path) || analysis::without_numbers(entry.path.filename().string()) != pattern ||
          !is_plain_file(entry) || is_trace(entry.path))
        continue;
      found_.complete = false;
      found_.warnings.push_back(
          fmt::format("{} is empty or damaged, and was left out. Copy or record it again.", shown(entry.name)));
    }
  }

  // Containers are either parts of one job, as with a folder for each rank, or times, of which the last is taken.
  TraceFiles traces_of_one_job(const TraceFile& parent, const TraceFiles& containers, int depth) {
    TraceFiles traces;
    const TraceFile* last = nullptr;
    for (std::size_t at = containers.size(); at-- > 0;) {
      const TraceFile& container = containers[at];
      const std::size_t warnings = found_.warnings.size();
      const bool complete = found_.complete;
      const TraceFiles inside = traces_in(as_folder(container), depth);
      if (inside.empty()) continue;
      if (last != nullptr && !are_of_one_job(container, inside, *last, traces)) {
        found_.warnings.resize(warnings);
        found_.complete = complete;
        found_.warnings.push_back(
            fmt::format("{} holds several recordings. This report is of the last by name, {}. For another, name it, "
                        "as {}.",
                        shown(parent.name), shown(last->name.filename()), shown(container.name)));
        break;
      }
      if (last == nullptr) last = &container;
      traces.insert(traces.begin(), inside.begin(), inside.end());
    }
    return traces;
  }

  FoundTraces found_;
  std::set<fs::path> seen_;
  std::size_t places_ = 0;
};

}  // namespace

FoundTraces find_traces(std::span<const std::filesystem::path> arguments) {
  TraceFinder finder;
  for (const fs::path& argument : arguments) finder.add(argument);
  return std::move(finder).finish();
}

Trace load_only_trace(const std::filesystem::path& argument) {
  const FoundTraces found = find_traces({&argument, 1});
  if (found.files.size() > 1) {
    throw BadInput(fmt::format("{} holds {}. Give one of them, as {}.", shown(argument),
                               counted(found.files.size(), "trace"), shown(found.files.front().name.filename())));
  }
  Trace trace = load_trace(found.files.front());
  trace.complete = trace.complete && found.complete;
  trace.warnings.insert(trace.warnings.begin(), found.warnings.begin(), found.warnings.end());
  return trace;
}

}  // namespace dispatchprobe::jobs
