#include <gtest/gtest.h>
#include <nvtx3/nvToolsExt.h>

#include <future>

#include "platform/files.hpp"
#include "record/recorder.hpp"
#include "record/session.hpp"
#include "record/stand_in/cupti_control.hpp"
#include "record/stand_ins.hpp"
#include "store/reader.hpp"

// The recorder runs inside another's process, which it must neither end nor fill.
namespace dispatchprobe::record {
namespace {

class Guest : public testing::Test {
 protected:
  Guest() {
    platform::set_environment_variable(cupti_variable, test::stand_in_cupti_file().string());
    load_cupti(13000);
    test::CuptiControl::loaded()->restart(130001);
  }

  platform::TemporaryFolder folder;
  std::filesystem::path path = folder.path() / "a.dprobe";
};

TEST_F(Guest, CountsWhatFailsInACallbackAsLost) {
  Session session(load_cupti(13000), path, {.on_call = [](const auto&, const auto&) { throw std::bad_alloc(); }});
  session.watch([](const ApiFunction& function) { return function.kind == CallKind::launch; });
  test::CuptiControl::loaded()->call("cudaLaunchKernel", nullptr, [](std::uint32_t) {});
  session.finish();
  EXPECT_EQ(store::read_recording(path).skipped_records, 2);  // on entry, and on exit
}

TEST_F(Guest, HoldsCopiesAndLaunchesWhileTheirRecordsAreSwitched) {
  auto* const cupti = test::CuptiControl::loaded();
  Session session(load_cupti(13000), path, {});
  std::vector<std::future<void>> calls;
  int held = 0;
  cupti->while_switching([&](CUpti_ActivityKind kind) {
    if (kind != CUPTI_ACTIVITY_KIND_MEMSET && kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) return;
    const char* name = kind == CUPTI_ACTIVITY_KIND_MEMSET ? "cudaMemsetAsync" : "cudaLaunchKernel";
    calls.push_back(std::async(std::launch::async, [=] { cupti->call(name, nullptr, [](auto) {}); }));
    held += calls.back().wait_for(std::chrono::milliseconds(10)) == std::future_status::timeout ? 1 : 0;
  });
  const std::vector<std::function<void()>> switches{
      [&] { session.begin_capture(); }, [&] { session.suspend_gpu_records(true, 1); },
      [&] { session.suspend_gpu_records(false, 1); }, [&] { session.switch_off(); }};
  for (const auto& make_switch : switches) {
    make_switch();
    calls.clear();  // waits for them
  }
  cupti->while_switching([](CUpti_ActivityKind) {});
  EXPECT_EQ(held, 8);
}

TEST_F(Guest, SaysSoIfKernelRecordsDoNotComeOnAgain) {
  auto* const cupti = test::CuptiControl::loaded();
  const auto launch = [&](bool has_record) {
    cupti->call("cudaLaunchKernel", nullptr, [&](std::uint32_t id) {
      if (!has_record) return;
      cupti->emit(CUpti_ActivityKernel9{.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                        .start = cupti->now(),
                                        .end = cupti->now(),
                                        .correlationId = id});
    });
  };
  const auto warnings_after = [&](const std::vector<bool>& later_records, bool resumes = true) {
    std::filesystem::remove(path);
    Session session(load_cupti(13000), path, {});
    session.begin_capture();
    launch(true);
    session.collector().save({});
    session.suspend_gpu_records(true, 1);
    launch(false);
    if (resumes) session.suspend_gpu_records(false, 1);
    std::ranges::for_each(later_records, launch);
    session.finish();
    return std::ranges::count_if(store::read_recording(path).warnings,
                                 [](const std::string& text) { return text.find("lost its kernels") != text.npos; });
  };
  EXPECT_EQ(warnings_after({}), 0);
  EXPECT_EQ(warnings_after({true, true}), 0);
  EXPECT_EQ(warnings_after({false, false}), 1);
  EXPECT_EQ(warnings_after({false, false}, false), 0);
}

// In a process of its own, since names are never released.
TEST_F(Guest, KeepsOnlySoManyRegisteredNames) {
  const auto register_many = [&] {
    const Recorder recorder(path, 13000);
    const auto handle_of = [](int step) { return nvtxDomainRegisterStringA(nullptr, std::to_string(step).c_str()); };
    const nvtxStringHandle_t first = handle_of(0);
    for (int step = 1; step < 20'000; ++step) handle_of(step);
    std::_Exit(handle_of(0) == first && handle_of(1) != first && handle_of(20'000) == handle_of(20'001) ? 0 : 1);
  };
  EXPECT_EXIT(register_many(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace dispatchprobe::record
