#include "base/text.hpp"

#include <gtest/gtest.h>

#include "base/enum_names.hpp"

namespace dispatchprobe {
namespace {

TEST(Text, ControlCodesAndStrayBytesAreReplaced) {
  EXPECT_EQ(printable("gemm<µ>"), "gemm<µ>");
  EXPECT_EQ(printable("a\x1b[2J"), "a�[2J");
  EXPECT_EQ(printable("a\xc2\x9b"), "a�");
  EXPECT_EQ(printable("a\xff\xe2\x82"), "a���");
  EXPECT_EQ(printable("\xed\xa0\x80"), "���");
}

TEST(Text, LowerCaseChangesOnlyAsciiLetters) { EXPECT_EQ(lower_case("@AZ[ GPU-7 µÄ"), "@az[ gpu-7 µÄ"); }

TEST(Text, SuggestsNearNamesOrElseAll) {
  constexpr auto names = spelt("kernel-chain", "small-copies", "tree");
  EXPECT_EQ(suggestion("Kernel_chain", names), "Did you mean 'kernel-chain'?");
  EXPECT_EQ(suggestion("copies", names), "Did you mean 'small-copies'?");
  EXPECT_EQ(suggestion("banana", names), "Choose from: kernel-chain, small-copies, tree.");
}

}  // namespace
}  // namespace dispatchprobe
