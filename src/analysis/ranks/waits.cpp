#include "analysis/ranks/waits.hpp"

#include <algorithm>

namespace dispatchprobe::analysis {
namespace {

struct Seat {
  std::size_t participant = 0;
  Index collective = 0;
  Index previous = no_index;  // its last in this team
};

template <typename Visit>
void for_each_collective(std::span<const Team> teams, Visit visit) {
  for (const Team& team : teams) {
    std::vector<Index> previous(team.size(), no_index);
    std::vector<Seat> seats;
    for (std::size_t at = 0; at < team.front().seats.size(); ++at) {
      seats.clear();
      for (std::size_t member = 0; member < team.size(); ++member) {
        const Index own = team[member].seats[at];
        if (own != no_index) seats.push_back({team[member].participant, own, std::exchange(previous[member], own)});
      }
      if (seats.size() > 1) visit(seats);
    }
  }
}

// Of two ranks, the usual one is the one that waits.
Nanos upper_median(std::vector<Nanos>& times) {
  const auto middle = times.begin() + std::ssize(times) / 2;
  std::ranges::nth_element(times, middle);
  return *middle;
}

void split(std::span<const Participant> participants, std::span<const Seat> seats,
           std::vector<std::vector<Arrival>>& arrivals) {
  const auto collective = [&](const Seat& seat) { return participants[seat.participant].collectives[seat.collective]; };
  Nanos transfer = std::numeric_limits<Nanos>::max();
  for (const Seat& seat : seats) transfer = std::min(transfer, collective(seat).span.length());
  std::vector<Nanos> waits;
  std::vector<Nanos> costs;
  for (const Seat& seat : seats) {
    Arrival& arrival = arrivals[seat.participant][seat.collective];
    arrival.matched = true;
    arrival.waiting = collective(seat).span.length() - transfer;
    // Compute beside a collective runs out before it ends, so the transfer is the first to be exposed.
    arrival.cost = scaled(std::max<Nanos>(0, collective(seat).exposed_ns - transfer),
                          participants[seat.participant].felt.value_or(1));
    waits.push_back(arrival.waiting);
    costs.push_back(arrival.cost);
  }
  const Nanos usual_wait = upper_median(waits);
  const Nanos usual_cost = upper_median(costs);
  for (const Seat& seat : seats) {
    Arrival& arrival = arrivals[seat.participant][seat.collective];
    arrival.compared = seat.previous != no_index;
    arrival.late = scaled(usual_cost, share_of(std::max<Nanos>(0, usual_wait - arrival.waiting), usual_wait));
    arrival.saving = std::min(arrival.cost, usual_cost);
  }
}

}  // namespace

std::vector<std::vector<Arrival>> arrivals_of(std::span<const Participant> participants, std::span<const Team> teams) {
  std::vector<std::vector<Arrival>> arrivals;
  arrivals.reserve(participants.size());
  for (const Participant& one : participants) arrivals.emplace_back(one.collectives.size());
  for_each_collective(teams, [&](std::span<const Seat> seats) { split(participants, seats, arrivals); });

  // A rank that was held up in its tensor-parallel group comes late to its data-parallel one, through no fault of its
  // own. And the one that held it up must not be charged twice. So what a rank has lost in other teams is taken off.
  std::vector<std::vector<Nanos>> lost_before(participants.size(), {0});
  for (std::size_t one = 0; one < participants.size(); ++one) {
    lost_before[one].reserve(arrivals[one].size() + 1);
    for (const Arrival& arrival : arrivals[one])
      lost_before[one].push_back(lost_before[one].back() + arrival.cost + arrival.late);
  }
  const auto lost_elsewhere = [&](const Seat& seat) {
    const std::vector<Nanos>& lost = lost_before[seat.participant];
    return lost[seat.collective] - lost[seat.previous == no_index ? 0 : seat.previous + 1];
  };
  for_each_collective(teams, [&](std::span<const Seat> seats) {
    std::vector<Nanos> losses;
    for (const Seat& seat : seats) losses.push_back(lost_elsewhere(seat));
    const Nanos usual = quantile(losses, 0.5);
    for (const Seat& seat : seats) {
      Arrival& arrival = arrivals[seat.participant][seat.collective];
      arrival.late -= std::clamp<Nanos>(lost_elsewhere(seat) - usual, 0, arrival.late);
      arrival.saving += arrival.late;
    }
  });
  return arrivals;
}

}  // namespace dispatchprobe::analysis
