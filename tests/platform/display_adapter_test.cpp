#include "platform/display_adapter.hpp"

#include <gtest/gtest.h>

#include <cstring>

namespace dispatchprobe::platform {
namespace {

// The first byte of each LUID is its adapter's capabilities. 8 has no adapter, and 9 a driver before WDDM 2.7.
TEST(HardwareScheduling, IsOnOnlyWhereItIsEnabled) {
  static int open_adapters = 0;
  const AdapterCalls calls{.open =
                               [](AdapterOpening* opening) {
                                 opening->adapter = static_cast<unsigned char>(opening->luid[0]);
                                 return opening->adapter == 8 ? -1 : (++open_adapters, 0);
                               },
                           .query =
                               [](const AdapterQuery* query) {
                                 std::memcpy(query->answer, &query->adapter, query->answer_bytes);
                                 return query->kind == 70 && query->adapter != 9 ? 0 : -1;
                               },
                           .close = [](const std::uint32_t*) { return --open_adapters; }};
  EXPECT_EQ(schedules_in_hardware(calls, {0b011}), true);
  EXPECT_EQ(schedules_in_hardware(calls, {0b101}), false);
  EXPECT_EQ(schedules_in_hardware(calls, {8}), std::nullopt);
  EXPECT_EQ(schedules_in_hardware(calls, {9}), std::nullopt);
  EXPECT_EQ(schedules_in_hardware({}, {0b011}), std::nullopt);
  EXPECT_EQ(open_adapters, 0);
}

}  // namespace
}  // namespace dispatchprobe::platform
