#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/counters/counters.hpp"
#include "analysis/counters/least_squares.hpp"

// A sample is the sum of what ran in it, each part weighted by its time:
//
//   kernels   |AAAAAAAAAAAA|BB|CCCCC|  |AAAAAAAAAAAA|BB|CCCCC|
//   samples   |    |    |    |    |    |    |    |    |    |
//
// The samples fall differently in each step, so least squares over many steps tells B from A and C, though no sample
// holds B alone. A long kernel's first and last moments are unknowns of their own: it fills and drains the GPU there,
// and its neighbours would be charged for that.
namespace dispatchprobe::analysis {
namespace {

constexpr std::size_t most_fitted_groups = 128;
constexpr std::size_t parts_of_a_kernel = 3;
constexpr std::size_t most_fitted_samples = 200'000;  // more add time, and no accuracy that shows

constexpr double largest_error = 0.025;  // a standard error: twice that is 5 points
constexpr double least_noise = 0.005;    // of a sample, which a fit with few to spare would put at 0
constexpr std::size_t fewest_samples = 8;

using PerCounter = std::array<double, counter_count>;
constexpr auto warps_place = static_cast<std::size_t>(Counter::warps_active);
constexpr auto sms_place = static_cast<std::size_t>(Counter::sm_active);

class KernelFit {
 public:
  KernelFit(const Graph& graph, Nanos interval, std::span<KernelGroup> groups)
      : graph_(graph), interval_(interval), groups_(groups.first(std::min(groups.size(), most_fitted_groups))) {
    for (std::size_t index = 0; index < groups_.size(); ++index) {
      const Operation& first = graph.operation(graph.tasks[groups_[index].first_task]);
      places_[{first.name, first.shape}] = index;
    }
  }

  void lay(std::span<const CounterSample> samples) {
    write_equations(samples);
    if (equations_.empty()) return;
    NormalEquations normal(unknowns());
    for (const Equation& equation : equations_) normal.add(equation.terms);
    normal.factorize();
    for (std::size_t counter = 0; counter < counter_count; ++counter) {
      std::vector<double> sums(unknowns());
      for (const Equation& equation : equations_) {
        const double observed = equation.values[all_counters[counter]].value_or(0);
        for (const Term& term : equation.terms) sums[term.unknown] += term.coefficient * observed;
      }
      fitted_[counter] = normal.solve(std::move(sums));
    }
    const std::vector<Misfit> misfits = measure_misfits();
    for (std::size_t group = 0; group < groups_.size(); ++group) {
      if (misfits[group].samples >= fewest_samples) conclude(group, misfits[group], normal);
    }
  }

 private:
  struct Equation {
    CounterValues values;
    std::vector<Term> terms;
  };
  struct Misfit {
    std::size_t samples = 0;
    PerCounter squares{};
    double warps_by_sms = 0;  // the products of those two's misfits
  };

  // After the groups' parts come other kernels, memsets, and copies by direction.
  std::size_t first_other() const { return groups_.size() * parts_of_a_kernel; }
  std::size_t unknowns() const { return first_other() + 3 + static_cast<std::size_t>(CopyDirection::on_host); }

  // The length of its first part, and of its last. 0 for a kernel so short that no sample could tell them apart.
  Nanos edge_of(std::size_t group, Nanos length) const {
    return 2 * mean_length(group) < interval_ ? 0 : std::min(interval_, length / 3);
  }
  Nanos mean_length(std::size_t group) const {
    return groups_[group].total_ns / static_cast<Nanos>(groups_[group].count);
  }

  void add_terms(const Operation& operation, Span sample, std::vector<Term>& terms) const {
    const auto add = [&](std::size_t unknown, Span part) {
      const double share = share_of(part.within(sample).length(), sample.length());
      if (share == 0) return;
      const auto known = std::ranges::find(terms, unknown, &Term::unknown);
      (known != terms.end() ? *known : terms.emplace_back(Term{unknown})).coefficient += share;
    };
    const Span span = span_of(operation);
    if (operation.kind == OperationKind::memset) return add(first_other() + 1, span);
    if (operation.kind == OperationKind::copy)
      return add(first_other() + 2 + static_cast<std::size_t>(operation.direction), span);
    const auto place = places_.find({operation.name, operation.shape});
    if (place == places_.end()) return add(first_other(), span);
    const Nanos edge = edge_of(place->second, span.length());
    const std::size_t first = place->second * parts_of_a_kernel;
    add(first, {span.start, span.start + edge});
    add(first + 1, {span.start + edge, span.end - edge});
    add(first + 2, {span.end - edge, span.end});
  }

  // Kernels that run side by side take from each other, so their sample is no sum of what each does alone.
  static bool kernels_overlap(std::span<const Operation* const> operations, Span sample) {
    constexpr double harmless_share = 0.05;  // as when a dependent launch begins early
    CoveredTime any;
    Nanos all = 0;
    for (const Operation* operation : operations) {
      if (operation->kind != OperationKind::kernel) continue;
      any.add(span_of(*operation).within(sample));
      all += span_of(*operation).within(sample).length();
    }
    return share_of(all - any.total(), all) > harmless_share;
  }

  void write_equations(std::span<const CounterSample> samples) {
    const Trace& trace = graph_.trace;
    const std::size_t stride = samples.size() / most_fitted_samples + 1;
    std::vector<const Operation*> running;
    auto next = trace.operations.begin();
    for (std::size_t index = 0; index < samples.size(); index += stride) {
      const Span sample = span_of(samples[index]);
      for (; next != trace.operations.end() && next->start < sample.end; ++next) {
        if (trace.streams[next->stream].device == graph_.window.scope.device) running.push_back(&*next);
      }
      std::erase_if(running, [&](const Operation* operation) { return operation->end <= sample.start; });
      if (running.empty() || kernels_overlap(running, sample)) continue;
      Equation& equation = equations_.emplace_back(Equation{samples[index].values});
      for (const Operation* operation : running) add_terms(*operation, sample, equation.terms);
    }
  }

  // A sample that holds no other work differs from the mean only as the kernel changes pace, which evens out.
  std::vector<Misfit> measure_misfits() const {
    std::vector<Misfit> misfits(groups_.size());
    for (const Equation& equation : equations_) {
      const bool is_pure = std::ranges::all_of(equation.terms, [&](const Term& term) {
        return term.unknown / parts_of_a_kernel == equation.terms.front().unknown / parts_of_a_kernel;
      });
      PerCounter offs{};
      for (std::size_t counter = 0; counter < counter_count && !is_pure; ++counter) {
        const double observed = equation.values[all_counters[counter]].value_or(0);
        offs[counter] = observed - value_of(equation.terms, fitted_[counter]);
      }
      for (const Term& term : equation.terms) {
        if (term.unknown >= first_other()) continue;
        Misfit& misfit = misfits[term.unknown / parts_of_a_kernel];
        ++misfit.samples;
        for (std::size_t counter = 0; counter < counter_count; ++counter)
          misfit.squares[counter] += offs[counter] * offs[counter];
        misfit.warps_by_sms += offs[warps_place] * offs[sms_place];
      }
    }
    return misfits;
  }

  // A green context has only some of the SMs over which these are averaged.
  double scale_of(Counter counter, const KernelGroup& group) const {
    const Gpu* gpu = find_gpu(graph_.trace, graph_.window.scope.device);
    const bool is_of_sms = counter != Counter::dram_throughput && counter != Counter::l2_throughput;
    if (!is_of_sms || gpu == nullptr || group.shape == nullptr || group.shape->sm_limit <= 0) return 1;
    return std::max(1.0, share_of(gpu->sm_count.value_or(0), group.shape->sm_limit));
  }

  void conclude(std::size_t index, const Misfit& misfit, const NormalEquations& normal) {
    KernelGroup& group = groups_[index];
    const double edge = share_of(edge_of(index, mean_length(index)), mean_length(index));
    const std::size_t first = index * parts_of_a_kernel;
    const std::array whole{Term{first, edge}, Term{first + 1, 1 - 2 * edge}, Term{first + 2, edge}};
    const double leverage = std::sqrt(normal.variance_of(whole));
    CounterValues values;
    const auto error_of = [&](Counter counter, double squares) {
      const double noise = std::sqrt(std::max(0.0, squares) / static_cast<double>(misfit.samples));
      return scale_of(counter, group) * leverage * std::max(noise, least_noise);
    };
    for (std::size_t number = 0; number < counter_count; ++number) {
      const Counter counter = all_counters[number];
      // The link's traffic is the copies', not a kernel's.
      if (!equations_.front().values[counter] || counter == Counter::pcie_rx || counter == Counter::pcie_tx) continue;
      if (error_of(counter, misfit.squares[number]) > largest_error) return;
      values.set(counter, scale_of(counter, group) * value_of(whole, fitted_[number]));
    }
    // On few SMs, a small error in either is a large one in their ratio, except as far as they err together.
    const double ratio = values.achieved_occupancy().value_or(0);
    const double error = error_of(Counter::warps_active, misfit.squares[warps_place] - 2 * ratio * misfit.warps_by_sms +
                                                             ratio * ratio * misfit.squares[sms_place]);
    if (error > largest_error * values[Counter::sm_active].value_or(0)) values.forget(Counter::warps_active);
    group.counters = values;
    group.bottleneck = bottleneck_of(values);
  }

  const Graph& graph_;
  Nanos interval_;
  std::span<KernelGroup> groups_;
  std::map<std::pair<NameId, Index>, std::size_t> places_;  // of the groups, by name and shape
  std::vector<Equation> equations_;
  std::array<std::vector<double>, counter_count> fitted_;
};

}  // namespace

void lay_on_kernels(const Graph& graph, std::span<const CounterSample> samples, Nanos interval,
                    std::span<KernelGroup> groups) {
  KernelFit(graph, interval, groups).lay(samples);
}

}  // namespace dispatchprobe::analysis
