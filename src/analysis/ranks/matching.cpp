#include "analysis/ranks/matching.hpp"

#include <algorithm>
#include <map>

namespace dispatchprobe::analysis {
namespace {

// Disagreement is the sum of the differences between two ranks' intervals, as a share of those intervals.
constexpr double most_disagreement = 0.15;  // ranks that share a GPU in time slices end a millisecond or two apart
constexpr double clear_agreement = 0.01;    // less could not hide a wait that is worth a line
constexpr std::ptrdiff_t most_shift = 256;  // collectives by which one recording may begin before another
constexpr Nanos end_scatter = 200 * microsecond;  // the last chunk of a large collective takes this long round a ring

// One rank's collectives of one series.
struct Series {
  std::size_t participant = 0;
  std::vector<Index> collectives;
  std::vector<Nanos> ends;
};

struct Alignment {
  std::size_t team = 0;
  std::ptrdiff_t shift = 0;  // the leader's collective that is the other's first
  double disagreement = most_disagreement;
};

// Pairs the two in order, stepping over a record that one of them lost. Gives up once they disagree by over `limit`.
template <typename Visit>
double pair_in_order(const Series& leader, const Series& other, std::ptrdiff_t shift, double limit, Visit visit) {
  const std::vector<Nanos>& ours = leader.ends;
  const std::vector<Nanos>& theirs = other.ends;
  auto our = static_cast<std::size_t>(std::max<std::ptrdiff_t>(0, shift));
  auto their = static_cast<std::size_t>(std::max<std::ptrdiff_t>(0, -shift));
  if (our + 1 >= ours.size() || their + 1 >= theirs.size()) return 1;
  const Nanos length = std::min(ours.back() - ours[our], theirs.back() - theirs[their]);
  if (length <= 0 || 2 * length < std::min(ours.back() - ours.front(), theirs.back() - theirs.front())) return 1;
  const Nanos most = scaled(length, limit);
  Nanos total = 0;
  for (visit(our, their); our + 1 < ours.size() && their + 1 < theirs.size() && total <= most; visit(our, their)) {
    const auto difference = [&](std::size_t our_stride, std::size_t their_stride) {
      if (our + our_stride >= ours.size() || their + their_stride >= theirs.size()) return length;
      return std::abs((ours[our + our_stride] - ours[our]) - (theirs[their + their_stride] - theirs[their]));
    };
    const Nanos plain = difference(1, 1);
    const auto mends = [&](Nanos skipping) { return plain > end_scatter && skipping < plain / 16; };
    const bool they_lost_one = mends(difference(2, 1));
    const bool we_lost_one = !they_lost_one && mends(difference(1, 2));
    // Losses are rare, so each still counts: a series of half the rate must not fit.
    total += they_lost_one || we_lost_one ? plain / 2 : plain;
    our += they_lost_one ? 2 : 1;
    their += we_lost_one ? 2 : 1;
  }
  return total > most ? 1 : share_of(total, length);
}

// The team that the series fits best, if it fits any.
std::optional<Alignment> best_alignment(std::span<const Series* const> leaders, const Series& series) {
  std::optional<Alignment> best;
  const auto attempt = [&](std::size_t team, std::ptrdiff_t shift) {
    // Steps are much alike, so chance must not displace an earlier and likelier reading.
    const double limit = best ? best->disagreement / 2 : most_disagreement;
    if (best && best->disagreement <= clear_agreement) return;
    const double disagreement = pair_in_order(*leaders[team], series, shift, limit, [](auto... /*pair*/) {});
    if (disagreement <= limit) best = Alignment{team, shift, disagreement};
  };
  // Neighbours are the likeliest partners, and recordings usually begin or end together.
  for (std::size_t team = leaders.size(); team-- > 0;) {
    attempt(team, 0);
    if (const auto shift = std::ssize(leaders[team]->ends) - std::ssize(series.ends); shift != 0) attempt(team, shift);
  }
  if (leaders.empty()) return best;
  const std::size_t team = best ? best->team : leaders.size() - 1;
  const auto reach = std::min(most_shift, std::max(std::ssize(leaders[team]->ends), std::ssize(series.ends)));
  for (std::ptrdiff_t shift = 1; shift < reach; ++shift) {
    attempt(team, shift);
    attempt(team, -shift);
  }
  return best;
}

void add_teams(const std::vector<Series>& alike, std::vector<Team>& all) {
  std::vector<const Series*> leaders;
  std::vector<Team> teams;
  for (const Series& series : alike) {
    const std::optional<Alignment> alignment = best_alignment(leaders, series);
    if (!alignment) {
      leaders.push_back(&series);
      teams.push_back({{series.participant, series.collectives}});
      continue;
    }
    const Series& leader = *leaders[alignment->team];
    Member member{series.participant, std::vector(leader.ends.size(), no_index)};
    pair_in_order(leader, series, alignment->shift, 1,
                  [&](std::size_t ours, std::size_t theirs) { member.seats[ours] = series.collectives[theirs]; });
    teams[alignment->team].push_back(std::move(member));
  }
  for (Team& team : teams) {
    if (team.size() > 1) all.push_back(std::move(team));
  }
}

// How far the member's clock is ahead of its leader's.
Nanos lead_of(std::span<const Participant> participants, const Member& leader, const Member& member) {
  std::vector<Nanos> leads;
  for (std::size_t at = 0; at < member.seats.size(); ++at) {
    if (member.seats[at] == no_index) continue;
    leads.push_back(participants[member.participant].collectives[member.seats[at]].span.end -
                    participants[leader.participant].collectives[leader.seats[at]].span.end);
  }
  return quantile(leads, 0.5);
}

}  // namespace

std::vector<Team> match_collectives(std::span<const Participant> participants) {
  std::map<std::size_t, std::vector<Series>> by_hash;
  for (std::size_t one = 0; one < participants.size(); ++one) {
    const std::vector<Collective>& collectives = participants[one].collectives;
    for (Index index = 0; index < collectives.size(); ++index) {
      std::vector<Series>& alike = by_hash[collectives[index].series];
      if (alike.empty() || alike.back().participant != one) alike.push_back({.participant = one});
      alike.back().collectives.push_back(index);
      alike.back().ends.push_back(collectives[index].span.end);
    }
  }
  std::vector<Team> teams;
  for (const auto& [hash, alike] : by_hash) add_teams(alike, teams);
  return teams;
}

std::vector<Nanos> clock_offsets(std::span<const Participant> participants, std::span<const Team> teams,
                                 std::size_t reference) {
  std::vector<std::vector<std::pair<std::size_t, Nanos>>> partners(participants.size());
  for (const Team& team : teams) {
    for (const Member& member : std::span(team).subspan(1)) {
      const Nanos lead = lead_of(participants, team.front(), member);
      partners[team.front().participant].emplace_back(member.participant, lead);
      partners[member.participant].emplace_back(team.front().participant, -lead);
    }
  }
  std::vector<Nanos> offsets(participants.size(), no_time);
  const auto spread_from = [&](std::size_t root) {
    if (offsets[root] != no_time) return;
    // Ranks that share no collective with the reference are taken to end when it does.
    offsets[root] = participants[root].window().end - participants[reference].window().end;
    std::vector<std::size_t> reached{root};
    for (std::size_t next = 0; next < reached.size(); ++next) {
      for (const auto& [partner, lead] : partners[reached[next]]) {
        if (offsets[partner] != no_time) continue;
        offsets[partner] = offsets[reached[next]] + lead;
        reached.push_back(partner);
      }
    }
  };
  spread_from(reference);
  for (std::size_t one = 0; one < participants.size(); ++one) spread_from(one);
  return offsets;
}

}  // namespace dispatchprobe::analysis
