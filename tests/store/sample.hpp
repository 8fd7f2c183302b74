#pragma once

#include <filesystem>

#include "model/trace.hpp"

namespace dispatchprobe::test {

// A recording in two parts with every field of format 1.0 set. fixtures/format/version-1.0.dprobe holds it too.
void write_sample(const std::filesystem::path& path);
void expect_sample(const Trace& trace);

// The same for what 1.1 added, and version-1.1.dprobe.
void write_sample_of_losses(const std::filesystem::path& path);
void expect_sample_of_losses(const Trace& trace);

// What version 1.2 added.
void write_sample_of_measurements(const std::filesystem::path& path);
void expect_sample_of_measurements(const Trace& trace);

}  // namespace dispatchprobe::test
