#pragma once

#include <fmt/core.h>

#include <string>

#include "analysis/rules/subject.hpp"
#include "base/text.hpp"
#include "model/described.hpp"

// The pieces of which rules build their sentences and evidence.
namespace dispatchprobe::analysis {

// "upload", "kernel 'scale'"
std::string name_of_task(const Graph& graph, const Task& task);
// "stream 13's upload"
std::string in_its_stream(const Graph& graph, const Task& task);
const std::string& name_of_call(const Graph& graph, const Step& step);

// "step", "frame", "pass"
std::string noun_of(const Graph& graph);

// "3 times a step" where most steps have it, else "12 times in 2 of 40 steps".
std::string how_often(const Graph& graph, const Tally& tally);

// Their total time, on the same footing as how_often.
std::string altogether(const Graph& graph, const Tally& tally);

// " in 'forward', from load_batch (data.cpp:42)": the range around most of the span and the call's site, as far as
// they are known. It also adds them to the evidence.
std::string place_of(const Graph& graph, const Step& step, Span span, Evidence& evidence);

// Empty where there is none.
std::string innermost_range(const Graph& graph, const Step& step, Span span);

// "2.10 ms on average", or just the time where it happened once. It adds the worst if the mean would hide that.
std::string each_time(const Tally& tally);

inline EvidenceValue count_value(std::uint64_t count) { return static_cast<std::int64_t>(count); }

// Starts the evidence with how often it happened and when the example did.
Evidence evidence_of(const Tally& tally, Span example);
void add_stream(Evidence& evidence, std::string key, const Graph& graph, const Task& task);

// For a finding whose example is a held task.
Evidence evidence_of_hold(const Graph& graph, const Tally& holds);

}  // namespace dispatchprobe::analysis
