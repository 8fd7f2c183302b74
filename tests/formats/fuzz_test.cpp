#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>

#include "analysis/analyze.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "platform/system.hpp"
#include "samples.hpp"

namespace dispatchprobe::test {
namespace {

// DISPATCHPROBE_FUZZ_ROUNDS asks for a longer run of the same sequence.
int fuzz_rounds() { return std::stoi(platform::environment_variable("DISPATCHPROBE_FUZZ_ROUNDS").value_or("1000")); }

void mutate(std::string& bytes, bool keep_length, std::mt19937& random) {
  constexpr auto splinters =
      spelt("\"", "\\", "{", "}", "[", "]", ",", ":", "-", "0", "99999", "e18", "N/A", "\xFF", "\x7F");
  for (auto edits = 1 + random() % 4; edits > 0 && !bytes.empty(); --edits) {
    const std::size_t at = random() % bytes.size();
    const auto choice = random() % 16;
    if (choice == 0) {
      bytes.resize(at);
    } else if (keep_length || choice < 4) {
      bytes[at] = static_cast<char>(random());
    } else if (choice < 8) {
      bytes.erase(at, 1 + random() % 8);
    } else {
      bytes.insert(at, splinters[random() % splinters.size()]);
    }
  }
}

template <typename Record>
bool are_sorted_spans(const std::vector<Record>& records) {
  return std::ranges::is_sorted(records, {}, &Record::start) && std::ranges::all_of(records, [](const Record& record) {
           return 0 <= record.start && record.start <= record.end;
         });
}

// The promises of trace.hpp, on which the analysis relies.
void expect_well_formed(const Trace& trace) {
  EXPECT_TRUE(are_sorted_spans(trace.operations) && are_sorted_spans(trace.calls) && are_sorted_spans(trace.ranges) &&
              are_sorted_spans(trace.overheads));
  for (const std::string& name : trace.names) EXPECT_EQ(name, printable(name));
  for (const Operation& operation : trace.operations) {
    EXPECT_LT(operation.stream, trace.streams.size());
    EXPECT_TRUE(operation.call == no_index || operation.call < trace.calls.size());
  }
  std::vector<Nanos> busy_until(trace.threads.size());
  for (const Call& call : trace.calls) EXPECT_GE(call.start, std::exchange(busy_until.at(call.thread), call.end));
}

void fuzz(const std::string& seed_file, bool keep_length) {
  std::mt19937 random(1);
  int read = 0;
  for (int round = 0; round < fuzz_rounds() && !testing::Test::HasFailure(); ++round) {
    SCOPED_TRACE(round);
    std::string bytes = seed_file;
    mutate(bytes, keep_length, random);
    try {
      const Trace trace = import_bytes(bytes);
      expect_well_formed(trace);
      EXPECT_EQ(analysis::analyze(trace).totals.complete, trace.complete);
      ++read;
    } catch (const BadInput& refusal) {
      EXPECT_EQ(refusal.what(), printable(refusal.what()));
    }
  }
  EXPECT_GT(read, fuzz_rounds() / 4) << "too few files got past recognition for the run to mean anything";
}

TEST(Fuzz, KinetoIsReadOrRefused) { fuzz(sample_kineto(), false); }
TEST(Fuzz, GzipIsReadOrRefused) { fuzz(gzipped(sample_kineto()), true); }
TEST(Fuzz, SqliteIsReadOrRefused) { fuzz(sample_nsight(), true); }

}  // namespace
}  // namespace dispatchprobe::test
