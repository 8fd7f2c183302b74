#pragma once

#include <string>
#include <string_view>

namespace dispatchprobe {

// A range's name without the ids that a framework adds to it. Any other name comes back as it is.
//
//   aten::add, seq = 7, op_id = 12                        aten::add
//   XlaModule:#hlo_module=jit_add,program_id=13896#       XlaModule: jit_add
//   ## Call CompiledFxGraph fud64jsrxcxliekg7lptyw24 ##   Call CompiledFxGraph
//   Torch-Compiled Region: 0/1                            Torch-Compiled Region: 0
std::string plain_range_name(std::string_view name);

}  // namespace dispatchprobe
