#include "analysis/ranks/job.hpp"

#include <algorithm>
#include <numeric>

#include "analysis/ranks/waits.hpp"

namespace dispatchprobe::analysis {
namespace {

// Shares of a step. Some rank is always last, and healthy ones scatter by a few percent.
constexpr double beyond_scatter = 0.10;
constexpr double steadily_late = 0.05;  // less will do for a rank that is late in three steps of four
constexpr std::size_t fewest_steady_steps = 4;
constexpr double least_job_cost = 0.03;  // of the job's time: less is not worth a line

// One rank in one step.
struct Turn {
  Nanos late = 0;
  Nanos waiting = 0;
  Nanos saving = 0;
  Effort effort;
};

// A rank's own window may be cut short by its pauses, or hold its start-up. The one of middling length stands for all.
std::size_t reference_of(std::span<const Participant> participants, std::span<const Team> teams) {
  std::vector<std::pair<Nanos, std::size_t>> lengths;
  for (const Team& team : teams) {
    for (const Member& member : team)
      lengths.emplace_back(-participants[member.participant].window().length(), member.participant);
  }
  return quantile(lengths, 0.5).second;
}

LateCause cause_of_lateness(const Effort& own, const Effort& usual, Nanos late) {
  const float in_kernels = own.kernel_ns - usual.kernel_ns;
  const float in_copies = own.copy_ns - usual.copy_ns;
  const float idle = static_cast<float>(late) - in_kernels - in_copies;
  if (idle >= std::max(in_kernels, in_copies)) return LateCause::host_stall;
  if (in_copies > in_kernels) return LateCause::copies;
  // The extra launches or blocks must account for a good part of the extra time.
  const auto explains = [&](float amount, float usual_amount) {
    return amount > usual_amount && 3 * (amount - usual_amount) * usual.kernel_ns >= in_kernels * usual_amount;
  };
  return explains(own.kernels, usual.kernels) || explains(own.blocks, usual.blocks) ? LateCause::more_work
                                                                                    : LateCause::slower_kernels;
}

// Ranks against the reference's steps.
class Timetable {
 public:
  Timetable(std::span<const Participant> participants, std::span<const Team> teams)
      : participants_(participants),
        arrivals_(arrivals_of(participants, teams)),
        reference_(reference_of(participants, teams)),
        boundaries_(participants[reference_].boundaries),
        offsets_(clock_offsets(participants, teams, reference_)),
        turns_(participants.size()),
        compared_(boundaries_.size() - 1) {
    for (std::size_t one = 0; one < participants.size(); ++one) enter(one);
    drop_scatter();
  }

  std::optional<Waiting> waiting_of(std::size_t one) const {
    if (turns_[one].empty()) return std::nullopt;
    Waiting waiting;
    for (std::size_t index = 0; index < arrivals_[one].size(); ++index) {
      const Span span = participants_[one].collectives[index].span;
      const double inside = share_of(span.within(participants_[one].window()).length(), span.length());
      waiting.total_ns += scaled(arrivals_[one][index].waiting, inside);
      waiting.cost_ns += scaled(arrivals_[one][index].cost, inside);
    }
    return waiting;
  }

  // The worst first.
  std::vector<std::size_t> late_ranks() const {
    std::vector<std::pair<Nanos, std::size_t>> totals;
    totals.reserve(present_.size());
    for (const std::size_t one : present_) totals.emplace_back(-lateness_of(one), one);
    std::ranges::sort(totals);
    std::vector<std::size_t> late;
    for (const auto& [total, one] : totals) {
      if (total < 0) late.push_back(one);
    }
    return late;
  }

  Straggler straggler(std::size_t one) const {
    const Participant& who = participants_[one];
    const auto late_steps = std::ranges::count_if(turns_[one], [](const Turn& turn) { return turn.late > 0; });
    const auto [own, usual] = efforts_when_late(one);
    return {.name = who.name,
            .rank = who.rank,
            .process = who.process,
            .device = who.scope.device,
            .late_steps = late_steps,
            .share = share_of(late_steps, std::ranges::count(compared_, true)),
            .late_ns = lateness_of(one),
            .cause = cause_of_lateness(own, usual, lateness_of(one))};
  }

  Fault fault(std::size_t one) const {
    const Participant& reference = participants_[reference_];
    Fault found{.participant = one,
                .approaches = approaches_of(one),
                .steps = static_cast<std::size_t>(std::ranges::count(compared_, true)),
                .step_ns = reference.working_time / std::ssize(compared_)};
    std::tie(found.own, found.usual) = efforts_when_late(one);
    Nanos cost = 0;
    for (std::size_t step = 0; step < compared_.size(); ++step) {
      std::vector<Nanos> late = across_ranks(step, &Turn::late);
      std::vector<Nanos> savings = across_ranks(step, &Turn::saving);
      const Nanos all_late = std::accumulate(late.begin(), late.end(), Nanos{0});
      found.late_steps += all_late > 0 ? 1 : 0;
      cost += std::min(all_late, std::max(quantile(savings, 0.5), std::ranges::max(late)));
    }
    constexpr double nearly_all = 0.99;  // some time is always left
    found.cost = std::min(nearly_all, share_of(cost, scaled(reference.working_time, compared_share())));
    const auto most = [&](auto holds) {
      return 2 * std::ranges::count_if(participants_, holds) > std::ssize(participants_);
    };
    found.replayed = !most([](const Participant& each) { return !each.felt; });
    found.paced = most([](const Participant& each) { return each.paced; });
    return found;
  }

  RankGrid grid(std::vector<std::size_t> shown) const {
    constexpr std::size_t most_rows = 32;
    constexpr std::size_t most_cells = 100;
    shown.resize(std::min(shown.size(), most_rows));
    for (const std::size_t one : present_) {
      if (shown.size() < most_rows && std::ranges::count(shown, one) == 0) shown.push_back(one);
    }
    std::ranges::sort(shown);
    RankGrid grid{.steps_a_cell = (compared_.size() + most_cells - 1) / most_cells,
                  .rows_left_out = present_.size() - shown.size()};
    for (const std::size_t one : shown) {
      std::vector<RankGrid::Cell> cells((compared_.size() + grid.steps_a_cell - 1) / grid.steps_a_cell);
      for (std::size_t step = 0; step < compared_.size(); ++step) {
        RankGrid::Cell& cell = cells[step / grid.steps_a_cell];
        cell = {std::max(cell.late_ns, turns_[one][step].late), std::max(cell.waiting_ns, turns_[one][step].waiting)};
      }
      grid.rows.push_back({participants_[one].name, std::move(cells)});
    }
    return grid;
  }

 private:
  // By the middle of its transfer, on which all ranks agree, and which is clear of a boundary at its end.
  std::optional<std::size_t> step_of(std::size_t one, std::size_t index) const {
    const Span span = participants_[one].collectives[index].span;
    const Nanos time = span.end - (span.length() - arrivals_[one][index].waiting) / 2 - offsets_[one];
    if (time < boundaries_.front() || time >= boundaries_.back()) return std::nullopt;
    return static_cast<std::size_t>(std::ranges::upper_bound(boundaries_, time) - boundaries_.begin()) - 1;
  }

  void enter(std::size_t one) {
    if (std::ranges::none_of(arrivals_[one], &Arrival::matched)) return;
    present_.push_back(one);
    turns_[one].resize(compared_.size());
    for (std::size_t index = 0; index < arrivals_[one].size(); ++index) {
      const std::optional<std::size_t> step = step_of(one, index);
      if (!step) continue;
      const Arrival& arrival = arrivals_[one][index];
      Turn& turn = turns_[one][*step];
      turn.effort.add(participants_[one].collectives[index].before);
      if (!arrival.compared) continue;
      turn.late += arrival.late;
      turn.waiting += arrival.waiting;
      turn.saving += arrival.saving;
      compared_[*step] = true;
    }
  }

  std::vector<Nanos> across_ranks(std::size_t step, Nanos Turn::* time) const {
    std::vector<Nanos> times;
    times.reserve(present_.size());
    for (const std::size_t one : present_) times.push_back(turns_[one][step].*time);
    return times;
  }

  void drop_scatter() {
    // Over a step's many collectives each rank is last now and then. Only what it has beyond the others counts.
    std::vector<Nanos> lengths;
    for (std::size_t step = 0; step < compared_.size(); ++step) {
      const Nanos usual = quantile(across_ranks(step, &Turn::late), 0.5);
      for (const std::size_t one : present_)
        turns_[one][step].late = std::max<Nanos>(0, turns_[one][step].late - usual);
      lengths.push_back(boundaries_[step + 1] - boundaries_[step]);
      usual_effort_.push_back(usual_effort_in(step));
    }
    const Nanos step_ns = quantile(lengths, 0.5);
    for (const std::size_t one : present_) {
      std::vector<Nanos> late;
      for (std::size_t step = 0; step < compared_.size(); ++step) {
        if (compared_[step]) late.push_back(turns_[one][step].late);
      }
      const bool steady = late.size() >= fewest_steady_steps && quantile(late, 0.25) >= scaled(step_ns, steadily_late);
      for (Turn& turn : turns_[one]) {
        if (turn.late < scaled(step_ns, steady ? steadily_late : beyond_scatter)) turn.late = 0;
      }
    }
  }

  Effort usual_effort_in(std::size_t step) const {
    const auto median = [&](float Effort::* figure) {
      std::vector<float> figures;
      figures.reserve(present_.size());
      for (const std::size_t one : present_) figures.push_back(turns_[one][step].effort.*figure);
      return quantile(figures, 0.5);
    };
    return {median(&Effort::kernel_ns), median(&Effort::copy_ns), median(&Effort::kernels), median(&Effort::blocks)};
  }

  Nanos lateness_of(std::size_t one) const {
    Nanos total = 0;
    for (const Turn& turn : turns_[one]) total += turn.late;
    return total;
  }

  // Its own, and the usual rank's.
  std::pair<Effort, Effort> efforts_when_late(std::size_t one) const {
    std::pair<Effort, Effort> efforts;
    for (std::size_t step = 0; step < compared_.size(); ++step) {
      if (turns_[one][step].late == 0) continue;
      efforts.first.add(turns_[one][step].effort);
      efforts.second.add(usual_effort_[step]);
    }
    return efforts;
  }

  std::vector<Span> approaches_of(std::size_t one) const {
    const std::vector<Collective>& collectives = participants_[one].collectives;
    std::vector<Span> approaches;
    for (std::size_t index = 1; index < collectives.size(); ++index) {
      const std::optional<std::size_t> step = step_of(one, index);
      if (step && arrivals_[one][index].compared && arrivals_[one][index].late > 0 && turns_[one][*step].late > 0)
        approaches.push_back({collectives[index - 1].span.start, collectives[index].span.start});
    }
    return approaches;
  }

  // Of the window: the time up to the first collective says nothing of who is late.
  double compared_share() const {
    const std::vector<Arrival>& arrivals = arrivals_[reference_];
    const auto first = static_cast<std::size_t>(std::ranges::find_if(arrivals, &Arrival::matched) - arrivals.begin());
    const Span window = participants_[reference_].window();
    return share_of(window.end - window.clamp(participants_[reference_].collectives[first].span.end), window.length());
  }

  std::span<const Participant> participants_;
  std::vector<std::vector<Arrival>> arrivals_;
  std::size_t reference_;
  std::span<const Nanos> boundaries_;
  std::vector<Nanos> offsets_;
  std::vector<std::vector<Turn>> turns_;  // by participant and step; none for one that is not present
  std::vector<bool> compared_;            // by step, as is the next
  std::vector<Effort> usual_effort_;
  std::vector<std::size_t> present_;  // those with a matched collective
};

}  // namespace

Job compare_ranks(std::span<const Participant> participants) {
  Job job{.waiting = std::vector<std::optional<Waiting>>(participants.size())};
  const std::vector<Team> teams = match_collectives(participants);
  if (teams.empty()) return job;
  const Timetable timetable(participants, teams);
  for (std::size_t one = 0; one < participants.size(); ++one) job.waiting[one] = timetable.waiting_of(one);
  const std::vector<std::size_t> late = timetable.late_ranks();
  job.grid = timetable.grid(late);
  if (late.empty()) return job;
  Fault fault = timetable.fault(late.front());
  if (fault.cost < least_job_cost) return job;
  job.fault = std::move(fault);
  for (const std::size_t one : late) job.stragglers.push_back(timetable.straggler(one));
  return job;
}

}  // namespace dispatchprobe::analysis
