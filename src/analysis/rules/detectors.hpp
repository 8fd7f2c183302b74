#pragma once

#include <optional>

#include "analysis/rules/subject.hpp"

// One for each row of the rule table, each in the file of its name.
namespace dispatchprobe::analysis {

std::optional<Diagnosis> detect_launch_bound(const Subject& subject);
std::optional<Diagnosis> detect_kernel_gaps(const Subject& subject);
std::optional<Diagnosis> detect_sync_stall(const Subject& subject);
std::optional<Diagnosis> detect_alloc_stall(const Subject& subject);
std::optional<Diagnosis> detect_host_stall(const Subject& subject);
std::optional<Diagnosis> detect_callback_stall(const Subject& subject);
std::optional<Diagnosis> detect_graph_rebuild(const Subject& subject);
std::optional<Diagnosis> detect_lazy_loading(const Subject& subject);
std::optional<Diagnosis> detect_driver_batching(const Subject& subject);
std::optional<Diagnosis> detect_gpu_shared(const Subject& subject);
std::optional<Diagnosis> detect_copy_queue_blocking(const Subject& subject);
std::optional<Diagnosis> detect_copy_contention(const Subject& subject);
std::optional<Diagnosis> detect_pageable_copy(const Subject& subject);
std::optional<Diagnosis> detect_small_copies(const Subject& subject);
std::optional<Diagnosis> detect_managed_migration(const Subject& subject);
std::optional<Diagnosis> detect_default_stream(const Subject& subject);
std::optional<Diagnosis> detect_stream_aliasing(const Subject& subject);
std::optional<Diagnosis> detect_single_stream(const Subject& subject);
std::optional<Diagnosis> detect_small_grid(const Subject& subject);
std::optional<Diagnosis> detect_low_occupancy(const Subject& subject);
std::optional<Diagnosis> detect_partial_wave(const Subject& subject);
std::optional<Diagnosis> detect_partial_warp(const Subject& subject);
std::optional<Diagnosis> detect_kernel_bound(const Subject& subject);

}  // namespace dispatchprobe::analysis
