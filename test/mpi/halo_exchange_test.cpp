#include "mpi/halo_exchange.hpp"

#include <boost/test/unit_test.hpp>
#include <map>
#include <random>

#include "coherence/directory.hpp"
#include "mirrored/runtime/access_pattern.hpp"

namespace {

using namespace mirrored::detail;

using InFlight = std::multimap<std::pair<int, int>, std::vector<std::size_t>>;

void sendRowNumbers(const HaloExchange& exchange, InFlight& inFlight) {
  std::vector<std::size_t> outbox;
  for (const Range run : exchange.packed) {
    for (std::size_t row = run.begin; row < run.end; ++row) outbox.push_back(row);
  }
  for (const auto& [from, to, ranges] : exchange.sends) {
    const std::size_t first = exchange.outboxRowOf(ranges.at(0).begin);
    inFlight.insert(
        {{from, to}, {&outbox.at(first), &outbox.at(first + ranges[0].size() - 1) + 1}});
  }
}

HaloExchange exchangeOf(const Partition& rows, Halo halo, int rank) {
  const EdgeRule rule = halo.wraps ? EdgeRule::wrap : EdgeRule::clamp;
  const WindowAxis axis{.extent = static_cast<std::ptrdiff_t>(rows.total()),
                        .radius = static_cast<std::ptrdiff_t>(halo.radius),
                        .low = rule,
                        .high = rule};
  return {rows, rank, [&](int any) { return axis.reachOf(rows.part(any)); }};
}

/// Whether each window on `own` finds its rows: among those, or else through `isGhost`.
bool findsEveryRow(Range own, Halo halo, std::size_t total, const auto& isGhost) {
  const std::size_t turns = total * halo.radius;  // keeps the rows below 0 positive
  for (std::size_t at = turns + own.begin - halo.radius;
       !own.empty() && at < turns + own.end + halo.radius; ++at) {
    const bool isOutside = at < turns || at >= turns + total;
    if (own.contains({at % total, at % total + 1}) || (isOutside && !halo.wraps)) continue;
    if (!isGhost(at % total)) return false;
  }
  return true;
}

/// Plays the exchange through with row numbers, and tells whether each window finds its rows.
bool deliversEveryRow(const Partition& rows, Halo halo) {
  InFlight inFlight;
  for (int rank = 0; rank < rows.partCount(); ++rank)
    sendRowNumbers(exchangeOf(rows, halo, rank), inFlight);
  for (int rank = 0; rank < rows.partCount(); ++rank) {
    const HaloExchange exchange = exchangeOf(rows, halo, rank);
    std::vector<std::size_t> inbox(exchange.inboxRows, SIZE_MAX);
    for (const auto& [from, to, ranges] : exchange.receives) {
      const auto message = inFlight.extract(inFlight.lower_bound({from, to}));
      if (message.key() != std::pair(from, to) || message.mapped().size() != ranges.at(0).size())
        return false;
      std::ranges::copy(message.mapped(), &inbox.at(exchange.inboxRowOf(ranges[0].begin)));
    }
    const auto isGhost = [&](std::size_t row) { return inbox.at(exchange.inboxRowOf(row)) == row; };
    if (!findsEveryRow(rows.part(rank), halo, rows.total(), isGhost)) return false;
  }
  return inFlight.empty();
}

}  // namespace

BOOST_AUTO_TEST_SUITE(haloExchanges)

BOOST_AUTO_TEST_CASE(sendsMatchReceivesForAnyNumberOfRanks) {
  for (const int ranks : {2, 5, 8, 31}) {
    for (const std::size_t rows : {2, 3, 7, 16, 40}) {
      for (const std::size_t radius : {1, 2, 5, 13, 41}) {
        for (const bool wraps : {false, true}) {
          BOOST_TEST_INFO(ranks << " ranks, " << rows << " rows, radius " << radius << ", "
                                << wraps);
          BOOST_CHECK(deliversEveryRow(Partition::even(rows, ranks), {radius, wraps}));
        }
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(thePartsNeedNotBeEven) {
  for (unsigned seed = 0; seed < 2000; ++seed) {
    std::mt19937 random(seed);
    Partition rows;
    for (auto ranks = 2 + random() % 5; ranks > 0; --ranks)
      rows.append(random() % 3 == 0 ? random() % 30 : random() % 3);
    BOOST_TEST_INFO("seed " << seed);
    BOOST_CHECK(deliversEveryRow(rows, {1 + random() % 9, random() % 2 == 0}));
  }
}

BOOST_AUTO_TEST_CASE(ranksExchangeWhatDevicesWithTheSamePartsWould) {
  const Partition rows = Partition::weighted(100, {{5.0, 1.0, 0.0, 4.0}});
  Directory directory;
  Holders peers;
  for (int worker = 0; worker < rows.partCount(); ++worker) {
    directory.recordWrite(rows.part(worker), worker);
    peers = peers.with(worker);
  }
  const Exchange expected{{0, 3, {{45, 50}}}, {1, 3, {{50, 60}}}};
  BOOST_CHECK(exchangeOf(rows, {15, false}, 3).receives == expected);
  BOOST_CHECK(planFetch(directory.validity(), {45, 100}, 3, peers) == expected);
}

BOOST_AUTO_TEST_CASE(aThousandRanksSendWhatTheManualPredicts) {
  const Partition partition = Partition::even(16'384'000, 1000);
  std::size_t messages = 0;
  std::size_t rows = 0;
  for (int rank = 0; rank < 1000; ++rank) {
    for (const Transfer& send : exchangeOf(partition, {1, false}, rank).sends) {
      ++messages;
      rows += send.ranges.at(0).size();
    }
  }
  BOOST_CHECK_EQUAL(messages, 1998U);
  BOOST_CHECK_EQUAL(rows, 1998U);
}

BOOST_AUTO_TEST_SUITE_END()
