#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "watch/sample.hpp"

// Each figure is defined once, here. The screen, the lines, JSON, Prometheus and the summary are made from the tables.
namespace dispatchprobe::watch {

enum class Quantity { share, yes_or_no, count, cores, bytes, bytes_per_second, megahertz, watts, nanoseconds };

enum class Listed {
  always,       // as n/a where it was not measured
  if_measured,  // it takes an option, so it is not missed
  never,        // for programs only
};

struct FigureKind {
  std::string_view field;
  std::string_view label;
  Quantity quantity = Quantity::count;
  Listed listed = Listed::always;

  bool is_share() const { return quantity == Quantity::share || quantity == Quantity::yes_or_no; }
};

template <typename Part>
struct FigureOf {
  FigureKind kind;
  Figure Part::* value = nullptr;
  Figure Part::* capacity = nullptr;
};

std::span<const FigureOf<GpuSample>> figures_of(const GpuSample& tag);
std::span<const FigureOf<ProcessSample>> figures_of(const ProcessSample& tag);
std::span<const FigureOf<MachineSample>> figures_of(const MachineSample& tag);
std::span<const FigureOf<DiskSample>> figures_of(const DiskSample& tag);
std::span<const FigureOf<NetworkSample>> figures_of(const NetworkSample& tag);

struct Measured {
  const FigureKind* kind = nullptr;
  Figure value;
  Figure capacity;  // the most that it can be

  bool is_listed() const { return kind->listed == Listed::always || (kind->listed == Listed::if_measured && value); }
};

enum class SubjectKind { gpu, process, machine, disk, network };
constexpr auto enum_names(SubjectKind /*tag*/) { return spelt("gpu", "process", "machine", "disk", "network"); }

// Whatever has figures.
struct Subject {
  SubjectKind kind = SubjectKind::machine;
  std::string id;      // a GPU's index, a pid, or a device's name
  std::string name;    // of a GPU, a process or the machine
  std::string key;     // the same in every sample, and another for a pid that is reused
  std::string remark;  // "on GPU 0"
  GpuReading reading;
  std::vector<Measured> figures;  // the main one first

  std::string title() const;  // "GPU 0", "pid 412 (python)"
};

std::vector<Subject> subjects_of(const Sample& sample);  // in the order of their kinds

std::string format_figure(Figure value, Quantity quantity);
std::string list_figures(const Subject& subject);  // "busy 30%, memory 4 GiB"

// A bar for each value, and a space where there is none. A full bar is the capacity, or else the peak.
std::string sparkline(std::span<const Figure> values, Figure capacity);

// 2026-03-01T12:00:00.250Z
std::string format_sample_time(Nanos time);
std::optional<Nanos> parse_sample_time(const std::string& text);

}  // namespace dispatchprobe::watch
