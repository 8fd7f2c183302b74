#include "formats/import.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "formats/archives.hpp"
#include "formats/foreign.hpp"
#include "formats/input_file.hpp"
#include "formats/kineto/kineto.hpp"
#include "formats/nsight/nsight.hpp"
#include "formats/refusals.hpp"
#include "formats/text_reader.hpp"

namespace dispatchprobe::formats {
namespace {

struct Importer {
  bool (*recognises)(std::string_view head);
  Trace (*import)(InputFile& file);
};

bool is_json(std::string_view head) {
  // Perfetto's first byte is a line feed, and the length that follows may be a bracket.
  if (perfetto_format(head)) return false;
  const char first = first_visible_character(head);
  return first == '{' || first == '[' || (first == 0 && head.size() == InputFile::head_bytes);
}

constexpr auto importers = std::to_array<Importer>({
    {[](std::string_view head) { return head.starts_with("SQLite format 3"); }, import_nsight_export},
    {[](std::string_view head) { return head.starts_with("NVIDIA Tegra Profiler Report"); }, import_nsight_report},
    {is_json, import_kineto},
});

struct Signature {
  std::string_view bytes;
  std::string_view predicate;
};

// Files that people bring by mistake, and what to do about each.
constexpr auto mistaken_files = std::to_array<Signature>({
    {"version https://git-lfs", "is a Git LFS pointer, not the trace itself. Fetch that with git lfs pull."},
    {"\177ELF", "is a program. To record it, run `dispatchprobe trace -- PROGRAM`."},
});

std::optional<std::string> foreign_format_by_head(const InputFile& file) {
  if (auto format = foreign_format(Mark::first_bytes, file.head())) return format;
  if (auto format = perfetto_format(file.head())) return format;
  const std::filesystem::path name = file.compressed() ? file.path().stem() : file.path().filename();
  return foreign_format(Mark::file_name_end, name.string());
}

std::string why_unread(const InputFile& file) {
  const std::string_view head = file.head();
  if (file.damaged()) return cut_before_records();
  if (head.empty()) return "is empty. The profiler may have been stopped before it wrote anything: record it again.";
  if (head.substr(0, 64).find_first_not_of('\0') == std::string_view::npos) return cut_before_records();
  if (is_archive(head)) return "is an archive inside an archive. Unpack the outer one first.";
  for (const Signature& signature : mistaken_files) {
    if (head.starts_with(signature.bytes)) return std::string(signature.predicate);
  }
  if (const auto format = foreign_format_by_head(file)) return *format;
  if (file.path().extension() == ".qdstrm")
    return "is a raw capture of Nsight Systems. Turn it into a .nsys-rep with that tool's QdstrmImporter first.";
  return not_a_trace("of an unknown format");
}

}  // namespace

Trace import_trace(const std::filesystem::path& path) {
  InputFile file(path);
  for (const Importer& importer : importers) {
    if (!importer.recognises(file.head())) continue;
    Trace trace = importer.import(file);
    trace.provenance.title = printable(path.filename().string());
    return trace;
  }
  throw file.refusal(why_unread(file));
}

bool looks_like_trace(InputFile& file) {
  if (is_json(file.head())) return looks_like_kineto(file);
  return std::ranges::any_of(importers, [&](const Importer& importer) { return importer.recognises(file.head()); });
}

std::optional<std::string> foreign_format_of(const std::filesystem::path& path) {
  InputFile file(path);
  return is_json(file.head()) ? foreign_json_format(file) : foreign_format_by_head(file);
}

std::optional<int> stated_rank(const std::filesystem::path& path) {
  InputFile file(path);
  return is_json(file.head()) ? rank_near_start(file) : std::nullopt;
}

}  // namespace dispatchprobe::formats
