#include <gtest/gtest.h>

#include "platform/files.hpp"
#include "store/reader.hpp"
#include "store/writer.hpp"

namespace dispatchprobe::store {
namespace {

TEST(RecordingLargerThanMemory, GivesItsFirstEventsAndAllItsFacts) {
  const platform::TemporaryFolder folder;
  const auto path = folder.path() / "a.dprobe";
  {
    Writer writer(path);
    for (Nanos call = 1; call <= 1000; ++call)
      writer.add(CallRecord{call * 100, call * 100 + 50, {1, 1}, writer.intern("cudaFree")});
    writer.end_part();
  }
  end_recording(path, {.provenance = {.title = "long"}});

  const Trace cut = read_recording(path, 100 * kibibyte);
  EXPECT_EQ(std::tuple(cut.calls.size(), cut.origin, cut.complete), std::tuple(400U, 100, false));
  EXPECT_EQ(cut.provenance.title, "long");
  EXPECT_TRUE(cut.warnings.at(0).starts_with("Only the first 400 of 1,000 events were read"));
  EXPECT_TRUE(read_recording(path, 250 * kibibyte).complete);
  EXPECT_TRUE(read_recording(path, std::nullopt).complete);
}

}  // namespace
}  // namespace dispatchprobe::store
