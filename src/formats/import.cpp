#include "formats/import.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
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
  const char first = first_visible_character(head);
  return first == '{' || first == '[' || (first == 0 && head.size() == InputFile::head_bytes);
}

constexpr auto importers = std::to_array<Importer>({
    {[](std::string_view head) { return head.starts_with("SQLite format 3"); }, import_nsight_export},
    {[](std::string_view head) { return head.starts_with("NVIDIA Tegra Profiler Report"); }, import_nsight_report},
    {is_json, import_kineto},
});

struct Signature {
  std::size_t offset;
  std::string_view bytes;
  std::string_view predicate;
};

// Files that people bring by mistake, and what to do about each.
constexpr auto mistaken_files = std::to_array<Signature>({
    {0, "PK\x03\x04", "is a zip archive. Unpack it, and give the trace or the folder."},
    {257, "ustar", "is a tar archive. Unpack it, and give the trace or the folder."},
    {0, "\x1f\x8b", "is gzipped twice. Run gunzip on it first."},
    {0, "\x28\xB5\x2F\xFD", "is compressed with zstd. Run unzstd on it first."},
    {0, "\3757zXZ", "is compressed with xz. Run unxz on it first."},
    {0, "BZh", "is compressed with bzip2. Run bunzip2 on it first."},
    {0, "version https://git-lfs", "is a Git LFS pointer, not the trace itself. Fetch that with git lfs pull."},
    {0, "\177ELF", "is a program. To record it, run `dispatchprobe trace -- PROGRAM`."},
});

std::string why_unread(const InputFile& file) {
  const std::string_view head = file.head();
  if (file.damaged()) return cut_before_records();
  if (head.empty()) return "is empty. The profiler may have been stopped before it wrote anything: record it again.";
  for (const Signature& signature : mistaken_files) {
    if (head.size() > signature.offset && head.substr(signature.offset).starts_with(signature.bytes)) {
      return std::string(signature.predicate);
    }
  }
  // Where the content has no signature, the name may still tell.
  const std::string name = file.path().filename().string();
  if (name.ends_with(".xplane.pb")) return not_read("a JAX or TensorFlow (XLA) profile");
  if (name.ends_with(".ncu-rep")) return not_read("a report of Nsight Compute");
  if (name.ends_with(".pftrace") || name.ends_with(".perfetto-trace")) return not_read("a Perfetto trace");
  if (name.ends_with(".qdstrm")) {
    return "is a raw capture of Nsight Systems. Turn it into a .nsys-rep with that tool's QdstrmImporter first.";
  }
  if (name.ends_with(".dprobe.gz")) return "is a gzipped recording. Run gunzip on it first.";
  return not_a_trace("of an unknown format");
}

void warn_of_losses(Trace& trace) {
  if (trace.complete) return;
  trace.warnings.insert(trace.warnings.begin(),
                        "The file is cut short or damaged, so this report covers only the records that are whole. "
                        "Profilers do not write in order of time: work may be missing anywhere, and look like a gap.");
}

}  // namespace

Trace import_trace(const std::filesystem::path& path) {
  InputFile file(path);
  for (const Importer& importer : importers) {
    if (!importer.recognises(file.head())) continue;
    Trace trace = importer.import(file);
    trace.provenance.title = printable(path.filename().string());
    warn_of_losses(trace);
    return trace;
  }
  throw file.refusal(why_unread(file));
}

bool looks_like_trace(const std::filesystem::path& path) {
  InputFile file(path);
  if (is_json(file.head())) return looks_like_kineto(file);
  return std::ranges::any_of(importers, [&](const Importer& importer) { return importer.recognises(file.head()); });
}

}  // namespace dispatchprobe::formats
