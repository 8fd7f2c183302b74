#include "formats/builder/range_names.hpp"

#include <gtest/gtest.h>

namespace dispatchprobe {
namespace {

TEST(PlainRangeName, DropsAFrameworksIdsAndNoDigitsOfAName) {
  for (const auto& [written, plain] : {std::pair("aten::mm, seq = 12, op_id = 907", "aten::mm"),
                                       {"AllToAll4D, seq = 3", "AllToAll4D"},
                                       {"layer 12", "layer 12"},
                                       {"XlaModule:#hlo_module=jit_step,program_id=41#", "XlaModule: jit_step"},
                                       {"Torch-Compiled Region: 0/3", "Torch-Compiled Region: 0"},
                                       {"## Call CompiledFxGraph fq3x7 ##", "Call CompiledFxGraph"}}) {
    EXPECT_EQ(plain_range_name(written), plain);
  }
}

}  // namespace
}  // namespace dispatchprobe
