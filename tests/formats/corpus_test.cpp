#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "formats/import.hpp"
#include "support/places.hpp"

namespace dispatchprobe::formats {
namespace {

Nanos busy_time(const Trace& trace) {
  std::map<int, Nanos> busy_until;
  Nanos busy = 0;
  for (const Operation& operation : trace.operations) {
    Nanos& until = busy_until[trace.streams[operation.stream].device];
    busy += std::max(until, operation.end) - std::max(until, operation.start);
    until = std::max(until, operation.end);
  }
  return busy;
}

TEST(Corpus, EveryFileMatchesTheTotalsOfASeparateProgram) {
  const auto corpus = test::corpus();
  if (!corpus) GTEST_SKIP() << "DISPATCHPROBE_CORPUS is unset";
  std::ifstream totals(*corpus / "totals.tsv");
  std::string file;
  std::getline(totals, file);
  int files = 0;
  for (std::int64_t kernels = 0, copies = 0, memsets = 0, busy = 0;
       totals >> file >> kernels >> copies >> memsets >> busy; ++files) {
    SCOPED_TRACE(file);
    const Trace trace = import_trace(*corpus / file);
    EXPECT_EQ(std::ranges::count(trace.operations, OperationKind::kernel, &Operation::kind), kernels);
    EXPECT_EQ(std::ranges::count(trace.operations, OperationKind::copy, &Operation::kind), copies);
    EXPECT_EQ(std::ranges::count(trace.operations, OperationKind::memset, &Operation::kind), memsets);
    EXPECT_EQ(busy_time(trace), busy);
    EXPECT_EQ(trace.skipped_records, 0U);
    EXPECT_TRUE(trace.complete);
    InputFile input(*corpus / file);
    EXPECT_TRUE(looks_like_trace(input));
  }
  EXPECT_GT(files, 0);
}

}  // namespace
}  // namespace dispatchprobe::formats
