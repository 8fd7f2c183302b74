#include "record/local_memory.hpp"

#include <random>

#include "record/tracing.hpp"
#include "support/places.hpp"

namespace dispatchprobe::test {
namespace {

std::filesystem::path sample_cubin() { return product_path().parent_path() / "local_array.cubin"; }

TEST(LocalMemory, IsReadFromTheCompilersCubin) {
  record::LocalMemory known;
  known.learn(record::functions_in_cubin(read_file(sample_cubin())));
  EXPECT_EQ(known.bytes_of("_Z4stepPf", 32), 400U);
  EXPECT_EQ(known.bytes_of("plain", 16), 0U);
  EXPECT_EQ(known.bytes_of("absent", 16), std::nullopt);
}

TEST(LocalMemory, OfATunedKernelIsThatOfTheVariantWithItsRegisters) {
  const std::size_t name = std::hash<std::string_view>{}("tuned");
  record::LocalMemory known;
  known.learn({{name, 255, 900}, {name, 70, 0}, {name, 255, 600}});
  EXPECT_EQ(known.bytes_of("tuned", 255), 600U);
  EXPECT_EQ(known.bytes_of("tuned", 72), 0U);
}

TEST(LocalMemory, ADamagedCubinIsNeverReadPastItsEnd) {
  const std::string whole = read_file(sample_cubin());
  EXPECT_TRUE(record::functions_in_cubin(whole.substr(0, 70)).empty());
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string damaged = whole;
    for (int count = 0; count < 40; ++count) damaged[random() % damaged.size()] = static_cast<char>(random());
    EXPECT_LE(record::functions_in_cubin(damaged).size(), whole.size() / 12);
  }
}

TEST_F(Tracing, AKernelHasTheLocalMemoryOfItsModule) {
  const Trace trace = trace_steps("init 'module=" + sample_cubin().string() + "' launch=1");
  EXPECT_EQ(trace.shapes.at(0).local_bytes, 400U);
  EXPECT_EQ(trace_steps("init launch=1").shapes.at(0).local_bytes, std::nullopt);
}

}  // namespace
}  // namespace dispatchprobe::test
