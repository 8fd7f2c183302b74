#include "formats/builder/call_names.hpp"

#include <gtest/gtest.h>

#include <utility>

namespace dispatchprobe {
namespace {

TEST(CallNames, LoseVersionAndPerThreadSuffixes) {
  EXPECT_EQ(plain_call_name("cudaLaunchKernel_ptsz_v7000"), "cudaLaunchKernel");
  EXPECT_EQ(plain_call_name("cuMemcpyHtoD_v2_ptds"), "cuMemcpyHtoD");
  EXPECT_EQ(plain_call_name("cudaStreamGetCaptureInfo_v2_v11030"), "cudaStreamGetCaptureInfo");
  EXPECT_EQ(plain_call_name("hipMemcpy_spt"), "hipMemcpy");
  EXPECT_EQ(plain_call_name("my_vector_v"), "my_vector_v");
}

TEST(CallNames, HaveOneSetOfKindsAcrossRuntimeDriverAndHip) {
  using enum CallKind;
  for (const auto& [name, kind] :
       std::initializer_list<std::pair<const char*, CallKind>>{{"cuLaunchKernelEx", launch},
                                                               {"cudaLaunchCooperativeKernel", launch},
                                                               {"hipExtModuleLaunchKernel", launch},
                                                               {"cudaLaunchHostFunc", host_function},
                                                               {"cudaMemcpy2D", copy_blocking},
                                                               {"hipMemcpyWithStream", copy_blocking},
                                                               {"cuMemcpyBatchAsync", copy_async},
                                                               {"cuMemsetD32Async", memset},
                                                               {"cudaGraphInstantiateWithFlags", graph_instantiate},
                                                               {"cudaGraphExecKernelNodeSetParams", graph_update},
                                                               {"cudaGraphAddMemcpyNode", other},
                                                               {"cudaEventRecordWithFlags", event_record},
                                                               {"cuCtxSynchronize", device_sync},
                                                               {"cudaEventQuery", query},
                                                               {"cudaMallocHost", allocate},
                                                               {"cudaMallocAsync", pool_allocate},
                                                               {"cuMemFreeHost", release},
                                                               {"cudaFreeAsync", pool_release},
                                                               {"cuLibraryLoadData", load_module},
                                                               {"cuModuleGetLoadingMode", other},
                                                               {"Launch", other}}) {
    EXPECT_EQ(call_kind(name), kind) << name;
  }
}

}  // namespace
}  // namespace dispatchprobe
