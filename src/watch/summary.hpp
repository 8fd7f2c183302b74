#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "report/page.hpp"
#include "watch/figures.hpp"

namespace dispatchprobe::watch {

// Each value counts for the time that its sample covers.
struct WeightedMean {
  double sum = 0;
  double weight = 0;

  void add(const WeightedMean& other) { *this = {sum + other.sum, weight + other.weight}; }
  Figure value() const { return weight > 0 ? Figure(sum / weight) : std::nullopt; }
};

struct FigureSummary {
  WeightedMean mean;
  Figure peak;
  std::map<std::int64_t, WeightedMean> chart;  // by time, in units of Summary::chart_step
};

struct ReadingSummary {
  GpuReading latest;
  double ns = 0;
};

struct SubjectSummary {
  Subject subject;  // as last seen
  double ns = 0;
  std::vector<FigureSummary> figures;              // one for each of the subject's
  std::map<std::string, ReadingSummary> readings;  // by code
};

// Means, peaks and charts. However many samples it is given, a chart keeps a few hundred points.
struct Summary {
  std::string node;
  std::size_t samples = 0;
  Nanos first = 0;  // the times of samples
  Nanos last = 0;
  double ns = 0;  // that they cover
  Nanos chart_step = 100 * millisecond;
  std::map<std::string, SubjectSummary> subjects;  // by key
  std::set<std::string> notes;
  std::vector<std::string> warnings;

  void add(const Sample& sample);  // in any order. Throws BadInput for one of another machine

  std::vector<const SubjectSummary*> in_order() const;  // by kind, GPUs by index, and others the most active first
};

std::vector<ReadingSummary> commonest_readings(const SubjectSummary& gpu);

std::string render_text(const Summary& summary, const report::Style& style);
std::string render_json(const Summary& summary);

}  // namespace dispatchprobe::watch
