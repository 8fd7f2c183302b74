#include "watch/saved_samples.hpp"

#include <fmt/core.h>

#include <istream>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "formats/text_reader.hpp"
#include "watch/lines.hpp"
#include "watch/sample_json.hpp"

namespace dispatchprobe::watch {
namespace {

constexpr std::string_view any_version = "dispatchprobe.watch/";
constexpr std::size_t text_piece_bytes = 64 * kibibyte;

class DecodedText : public std::streambuf {
 public:
  explicit DecodedText(formats::InputFile& file) : reader_(file) {}

 private:
  int_type underflow() override {
    piece_.clear();
    while (piece_.empty()) {
      if (!reader_.append_to(piece_, text_piece_bytes)) return traits_type::eof();
    }
    setg(piece_.data(), piece_.data(), piece_.data() + piece_.size());
    return traits_type::to_int_type(piece_.front());
  }

  formats::TextReader reader_;
  std::string piece_;
};

// Goes to the next brace that could open a sample. False at the end.
bool find_object(std::istream& text, bool& passed_damage) {
  constexpr std::string_view between_samples = " \t\r\n[],";
  for (int next = 0; (next = text.peek()) != std::istream::traits_type::eof(); text.ignore()) {
    if (next == '{') return true;
    if (between_samples.find(static_cast<char>(next)) == std::string_view::npos) passed_damage = true;
  }
  return false;
}

void refuse_other_version(const nlohmann::json& json, const std::string& name) {
  const auto field = json.find("schema");
  const std::string schema = field != json.end() && field->is_string() ? field->get<std::string>() : "";
  if (!schema.starts_with(any_version) || schema == sample_schema) return;
  throw BadInput(fmt::format("{} has samples of the format {}, and this version reads {}. Use a newer dispatchprobe.",
                             name, schema, sample_schema));
}

}  // namespace

bool holds_samples(const std::filesystem::path& path, const std::string& name) {
  // With its keys sorted, a sample names its schema near its end.
  const std::string head = formats::read_text_file(path, text_piece_bytes);
  if (head.starts_with(lines_heading) || head.starts_with(fmt::format("# HELP {}", metric_prefix))) {
    throw BadInput(fmt::format(
        "{} is what 'watch' prints for people or for Prometheus. Keep its samples with 'watch -o FILE'.", name));
  }
  return head.find(fmt::format("\"{}", any_version)) != std::string::npos;
}

std::size_t read_samples(const std::filesystem::path& path, const std::string& name,
                         const std::function<void(const Sample&)>& take) {
  formats::InputFile file(path);
  DecodedText decoded(file);
  std::istream text(&decoded);
  text.exceptions(std::ios::badbit);  // or it would swallow the file's own errors
  std::size_t skipped = 0;
  bool in_damage = false;
  while (find_object(text, in_damage)) {
    nlohmann::json json;
    try {
      text >> json;
    } catch (const nlohmann::json::exception&) {
      json = nullptr;
    }
    refuse_other_version(json, name);
    const std::optional<Sample> sample = sample_from_json(json);
    if (sample) take(*sample);
    if (sample && in_damage) ++skipped;
    in_damage = !sample;
  }
  return skipped + (in_damage || file.damaged() ? 1 : 0);
}

}  // namespace dispatchprobe::watch
