// The whole job of a user whose GeForce draws a Windows desktop. Under Wine its driver is one for CUDA 12.
#include <cuda.h>
#include <gmock/gmock.h>

#include "record/tracing.hpp"

namespace dispatchprobe::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class GeForceDesktop : public Tracing {
 protected:
  GeForceDesktop() {
    environment =
        with_stand_in_driver_and_nvml({{"STAND_IN_DRIVER_MODEL", "0"},
                                       {"STAND_IN_DISPLAY", "1"},
                                       {"STAND_IN_PROCESSES", "30"},
                                       {"STAND_IN_CUDA_VERSION", std::to_string(on_windows ? 12060 : CUDA_VERSION)}});
  }

  Outcome check(Words options) const {
    options.insert(options.begin(), "check");
    auto with_queues = environment;
    with_queues["STAND_IN_QUEUES"] = "each-way";
    return run_product(options, with_queues);
  }

  // The program has a stand-in driver of its own, which Windows takes from the program's folder.
  Outcome trace_and_try() {
    environment[record::cupti_variable] = stand_in_cupti_file().parent_path().string();
    Words command{"env", "LD_LIBRARY_PATH=" + library_path({"tracing-stand-ins/driver"}), tracing_program().string()};
    if (on_windows) {
      for (const auto& file : {tracing_program(), tracing_stand_ins() / "driver/nvcuda.dll"})
        std::filesystem::copy(file, folder.path());
      command = {(folder.path() / tracing_program().filename()).string()};
    }
    command.insert(command.end(), {"init", "stalls=6"});
    return trace_command({"--try"}, command);
  }
};

TEST_F(GeForceDesktop, IsServedByEveryCommand) {
  const Outcome devices = run_product({"devices"}, environment);
  EXPECT_EQ(devices.status, 0) << devices;
  EXPECT_THAT(devices.output, HasSubstr("WDDM"));

  const Outcome checked = check({});
  EXPECT_EQ(checked.status, 0) << checked;
  EXPECT_THAT(checked.output, Not(HasSubstr("other processes")));

  const auto baseline = folder.path() / "baseline.json";
  const Outcome saved = check({"--save", baseline.string()});
  EXPECT_EQ(saved.status, 0) << saved;
  EXPECT_TRUE(std::filesystem::exists(baseline));

  const Outcome run = run_product({"run", "--pattern", "h2d-k-d2h", "--streams", "6"}, environment);
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_THAT(run.output, HasSubstr("baseline"));

  const Outcome tried = trace_and_try();
  EXPECT_EQ(tried.status, 0) << tried;
  EXPECT_THAT(tried.errors, HasSubstr("t the recorded pace it takes"));  // faithful or not, on a busy machine
}

TEST_F(GeForceDesktop, ThatRunsAGameGetsNoTwin) {
  environment["STAND_IN_FAULT"] = "time-sliced";
  EXPECT_THAT(trace_and_try().errors, HasSubstr("process holds the GPU"));
}

}  // namespace
}  // namespace dispatchprobe::test
