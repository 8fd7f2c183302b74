#include <gmock/gmock.h>

#include <algorithm>

#include "formats/limits.hpp"
#include "samples.hpp"

namespace dispatchprobe::test {
namespace {

void expect_reads_as_the_sample(const std::string& bytes) {
  const Trace clean = import_bytes(sample_kineto());
  const Trace trace = import_bytes(bytes);
  EXPECT_TRUE(trace.complete);
  EXPECT_EQ(trace.skipped_records, 0U);
  EXPECT_EQ(trace.calls.size(), clean.calls.size());
  EXPECT_TRUE(std::ranges::equal(trace.operations, clean.operations, {}, &Operation::end, &Operation::end));
}

std::string as_utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8U : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8U);
  }
  return bytes;
}

// What the first kernel is called, if the file spells it so.
std::string kernel_name_spelt(std::string_view spelling) {
  const std::string bytes = replaced(sample_kineto(), "scale", spelling);
  expect_reads_as_the_sample(bytes);
  const Trace trace = import_bytes(bytes);
  return trace.names[trace.operations.at(1).name];
}

std::string many_kernels(int count) {
  std::string json = R"({"schemaVersion": 1, "traceEvents": [)";
  for (int at = 1; at <= count; ++at) {
    json += R"({"ph": "X", "cat": "kernel", "name": "k\"}", "dur": 1, "ts": )" + std::to_string(at * 2) + "},\n";
  }
  return json + "]}";
}

TEST(SavedJson, ReadsLikeACleanFileHoweverItWasSaved) {
  const std::string clean = sample_kineto();
  expect_reads_as_the_sample("\xEF\xBB\xBF" + replaced(clean, "\n", "\r\n"));
  expect_reads_as_the_sample(sample_kineto_events());
  expect_reads_as_the_sample(gzipped(clean));
  expect_reads_as_the_sample(gzipped(clean.substr(0, 700)) + gzipped(clean.substr(700)) + std::string(9, '\0'));
  expect_reads_as_the_sample(std::string(10'000, '\n') + clean);
}

TEST(SavedJson, ReadsUtf16AsPowerShellSavesIt) {
  const std::string clean = sample_kineto();
  std::u16string wide(clean.begin(), clean.end());
  wide.replace(wide.find(u"scale"), 5, u"é€😀");
  for (const bool big_endian : {false, true}) {
    expect_reads_as_the_sample(as_utf16(wide, big_endian));
    EXPECT_THAT(import_bytes(as_utf16(u"\uFEFF" + wide, big_endian)).names, testing::Contains("é€😀"));
  }
}

TEST(SavedJson, ReadsBareWordsAndMissingValues) {
  for (const char* value : {"N/A", "nan", "-inf", "", "0.27,", "not known"}) {
    SCOPED_TRACE(value);
    expect_reads_as_the_sample(replaced(sample_kineto(), "0.27", value));
    expect_reads_as_the_sample(replaced(sample_kineto(), "4096", value));
    expect_reads_as_the_sample(replaced(sample_kineto(), R"("schemaVersion": 1)", std::string("\"x\": ") + value));
  }
  EXPECT_EQ(import_bytes(replaced(sample_kineto(), "4096", "N/A")).operations.at(0).bytes, no_bytes);
}

TEST(SavedJson, KeepsWindowsPathsAsTheyWereWritten) {
  for (const char* path : {R"(C:\Users\me\log.json)", R"(C:\temp\new)", R"(D:\runs\)", R"(.\trace\unet\x.py)"}) {
    EXPECT_EQ(kernel_name_spelt(path), path);
    expect_reads_as_the_sample(replaced(sample_kineto(), "trace.json", path));
  }
  EXPECT_EQ(kernel_name_spelt(R"(C:\\temp\\new)"), R"(C:\temp\new)");
}

TEST(SavedJson, KeepsQuotesInNames) {
  EXPECT_EQ(kernel_name_spelt(R"(say \"hi\", {)"), R"(say "hi", {)");
  for (const char* name : {R"(say "hi")", R"(5" disk)", R"(f("a", "b"))", R"(pick "a", then b)"}) {
    EXPECT_EQ(kernel_name_spelt(name), name);
  }
}

TEST(SavedJson, ReplacesStrayBytesAndControlCodesInNames) {
  EXPECT_EQ(kernel_name_spelt("caf\xE9"), "caf\uFFFD");
  EXPECT_EQ(kernel_name_spelt("\x1b[2J"), "\uFFFD[2J");
  EXPECT_EQ(kernel_name_spelt(R"(\u001b[2J)"), "\uFFFD[2J");
  EXPECT_EQ(kernel_name_spelt(R"(\ud800)"), "\uFFFD");
}

TEST(DamagedJson, AnEventBeyondRepairCostsOnlyItself) {
  const Trace trace = import_bytes(replaced(many_kernels(9000), R"("ts": 5000})", R"("ts" 5000})"));
  EXPECT_EQ(trace.operations.size(), 8999U);
  EXPECT_EQ(trace.skipped_records, 1U);
  EXPECT_TRUE(trace.complete);
}

TEST(DamagedJson, ACutAnywhereGivesTheEventsBeforeIt) {
  const std::string whole = sample_kineto();
  const std::size_t first_event_end = whole.find("},") + 1;
  const std::size_t last_kernel_end = whole.find("}}", whole.find("reduce")) + 2;
  for (std::size_t cut = first_event_end; cut < whole.rfind('}'); cut += 7) {
    const Trace trace = import_bytes(whole.substr(0, cut));
    EXPECT_FALSE(trace.complete) << cut;
    EXPECT_THAT(trace.warnings, testing::Contains(testing::HasSubstr("cut short"))) << cut;
    EXPECT_EQ(trace.operations.size() == 3, cut >= last_kernel_end) << cut;
  }
  EXPECT_THAT(refusal_of(whole.substr(0, first_event_end - 1)), testing::HasSubstr("before its first record"));
}

TEST(DamagedJson, ACutOrCorruptGzipIsIncomplete) {
  std::string packed = gzipped(many_kernels(9000));
  const Trace half = import_bytes(packed.substr(0, packed.size() / 2));
  EXPECT_FALSE(half.complete);
  EXPECT_THAT(half.operations.size(), testing::AllOf(testing::Gt(4000U), testing::Lt(5000U)));
  packed[packed.size() - 6] ^= 1;  // in the checksum
  EXPECT_FALSE(import_bytes(packed).complete);
}

TEST(JsonLimits, AreNamedInTheRefusal) {
  namespace limits = formats::limits;
  const std::string start = R"({"traceEvents": [{"args": )";
  EXPECT_THAT(refusal_of(start + std::string(100'000, '[')), testing::HasSubstr("nesting past the limit of 128"));
  EXPECT_THAT(refusal_of(start + '"' + std::string(limits::string_bytes + 1, 'x') + "\"}]}"),
              testing::HasSubstr("string past the limit of 16 MiB"));
  EXPECT_THAT(refusal_of(start + std::string(limits::event_bytes, ' ')), testing::HasSubstr("limit of 64 MiB"));
  std::string empty_events = "[";
  for (std::uint64_t count = 0; count <= limits::unreadable_events_in_a_row; ++count) empty_events += "{},";
  EXPECT_THAT(refusal_of(empty_events), testing::HasSubstr("not a trace"));
}

TEST(JsonLimits, AFileThatWouldInflatePastItsLimitIsRefusedFromItsStart) {
  const std::string mebibyte_event = gzipped(R"({"cat": "ac2g", "name": ")" + std::string(mebibyte, 'x') + "\"},");
  std::string bomb = gzipped("[");
  for (std::uint64_t bytes = 0; bytes < formats::limits::inflated_bytes + gibibyte; bytes += mebibyte) {
    bomb += mebibyte_event;
  }
  EXPECT_THAT(refusal_of(bomb), testing::HasSubstr("limit of 64 GiB"));
}

}  // namespace
}  // namespace dispatchprobe::test
