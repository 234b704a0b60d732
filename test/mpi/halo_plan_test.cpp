#include "mpi/halo_plan.hpp"

#include <boost/test/unit_test.hpp>
#include <map>

namespace {

using namespace mirrored::detail;

std::vector<std::size_t> rowsIn(const std::vector<Range>& ranges) {
  std::vector<std::size_t> rows;
  for (const Range range : ranges) {
    for (std::size_t row = range.begin; row < range.end; ++row) rows.push_back(row);
  }
  return rows;
}

/// Plays the exchange through with row numbers, and tells whether each window finds its rows.
bool deliversEveryRow(const HaloShape& shape) {
  std::map<int, HaloPlan> plans;
  const auto blockOf = [&](int rank) {
    return evenShare(shape.rows, std::size_t(rank), std::size_t(shape.ranks));
  };
  std::multimap<std::pair<int, int>, std::vector<std::size_t>> inFlight;
  for (int rank = 0; rank < shape.ranks; ++rank) {
    if (blockOf(rank).empty()) continue;
    const HaloPlan& plan = plans.try_emplace(rank, shape, rank).first->second;
    const std::vector<std::size_t> outbox = rowsIn(plan.packed);
    for (const auto& [peer, rows, place] : plan.sends) {
      inFlight.insert({{rank, peer}, {&outbox.at(place), &outbox.at(place + rows.size() - 1) + 1}});
    }
  }
  for (const auto& [rank, plan] : plans) {
    std::vector<std::size_t> inbox(plan.received);
    for (const auto& [peer, rows, place] : plan.receives) {
      const auto message = inFlight.extract(inFlight.lower_bound({peer, rank}));
      if (message.key() != std::pair(peer, rank) || message.mapped().size() != rows.size())
        return false;
      std::ranges::copy(message.mapped(), &inbox.at(place));
    }
    const Range block = blockOf(rank);
    const std::size_t turns = shape.rows * shape.radius;  // keeps the rows below 0 positive
    for (std::size_t at = turns + block.begin - shape.radius; at < turns + block.end + shape.radius;
         ++at) {
      const bool isOutside = at < turns || at >= turns + shape.rows;
      if (block.shifted(turns).contains({at, at + 1}) || (isOutside && !shape.wraps)) continue;
      if (inbox.at(plan.ghosts.placeOf(at % shape.rows, shape.rows)) != at % shape.rows)
        return false;
    }
  }
  return inFlight.empty();
}

}  // namespace

BOOST_AUTO_TEST_SUITE(haloPlans)

BOOST_AUTO_TEST_CASE(sendsMatchReceivesForAnyNumberOfRanks) {
  for (const int ranks : {2, 5, 8, 31}) {
    for (const std::size_t rows : {2, 3, 7, 16, 40}) {
      for (const std::size_t radius : {1, 2, 5, 13, 41}) {
        for (const bool wraps : {false, true}) {
          BOOST_TEST_INFO(ranks << " ranks, " << rows << " rows, radius " << radius << ", "
                                << wraps);
          BOOST_CHECK(deliversEveryRow({rows, radius, wraps, ranks}));
        }
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(aThousandRanksSendWhatTheManualPredicts) {
  std::size_t messages = 0;
  std::size_t rows = 0;
  for (int rank = 0; rank < 1000; ++rank) {
    for (const HaloMessage& send : HaloPlan({16'384'000, 1, false, 1000}, rank).sends) {
      ++messages;
      rows += send.rows.size();
    }
  }
  BOOST_CHECK_EQUAL(messages, 1998U);
  BOOST_CHECK_EQUAL(rows, 1998U);
}

BOOST_AUTO_TEST_SUITE_END()
