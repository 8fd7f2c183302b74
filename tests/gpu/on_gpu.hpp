#pragma once

#include <gtest/gtest.h>

#include "base/error.hpp"
#include "gpu/context.hpp"

namespace dispatchprobe::test {

// Tests that skip where there is no GPU. They share one context.
class OnGpu : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!shared().absence.empty()) GTEST_SKIP() << "needs a GPU";
  }

  static gpu::Driver& driver() { return *shared().driver; }
  static gpu::Context& context() { return *shared().context; }

 private:
  struct Shared {
    Shared() {
      try {
        driver.emplace().start();
        context.emplace(*driver, 0);
      } catch (const NoGpu& error) {
        absence = error.what();
      }
    }

    std::optional<gpu::Driver> driver;
    std::optional<gpu::Context> context;
    std::string absence;
  };

  static Shared& shared() {
    static Shared instance;
    return instance;
  }
};

}  // namespace dispatchprobe::test
