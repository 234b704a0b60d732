// The samples that are made of several algorithms: beside serial versions, on 1 and 4 devices, and
// by the bytes of each step.

#include <map>

#include "pagerank.hpp"
#include "particles.hpp"
#include "registration.hpp"
#include "support.hpp"
#include "trilinear.hpp"

namespace samples::whole_programs_test {

template <class Container>
bool haveSameBits(const Container& a, const Container& b) {
  const auto first = a.hostRead();
  const auto second = b.hostRead();
  return std::ranges::equal(std::as_bytes(first.span()), std::as_bytes(second.span()));
}

/// Every pair of balls meets, and each ball adds to the eight corners around it.
struct SerialParticles {
  SerialParticles(Cell side, std::size_t count) : side(side), director(side) {
    for (const Ball& ball : director.newBalls(count)) all.emplace_back(ball, Velocity{});
  }

  void step() {
    for (std::size_t k = 0; k < kAddedBalls; ++k) all.emplace_back(director.newBall(), Velocity{});
    const auto first =
        all.begin() + static_cast<std::ptrdiff_t>(director.firstToRemove(all.size()));
    all.erase(first, first + kRemovedBalls);
    std::ranges::sort(order(), [&](std::size_t a, std::size_t b) {
      return std::pair(CellOf{side}(all[a].first), a) < std::pair(CellOf{side}(all[b].first), b);
    });
    const auto old = all;
    density.assign(std::size_t{side} * side * side, 0);
    for (std::size_t i = 0; i < all.size(); ++i) {
      auto& [ball, velocity] = all[i] = old[places[i]];
      deposit(ball);
      for (const auto& other : old) repel(velocity, ball, other.first);
      move(ball, velocity, side);
    }
  }

  std::vector<std::size_t>& order() { return places = counting<std::size_t>(all.size()); }

  void deposit(const Ball& ball) {
    for (unsigned corner = 0; corner < 8; ++corner) {
      double weight = ball.mass;
      std::size_t index = 0;
      for (unsigned axis = 0; const double place : {ball.z, ball.y, ball.x}) {
        const double node = std::floor(place) + (corner >> axis++ & 1U);
        weight *= 1 - std::abs(place - node);
        index = index * side + static_cast<std::size_t>(node);
      }
      if (weight != 0) density.at(index) += weight;
    }
  }

  Cell side;
  Director director;
  std::vector<std::pair<Ball, Velocity>> all;
  std::vector<std::size_t> places;
  std::vector<double> density;
};

double serialInformation(const Volume& fixed, const Volume& moving, const Pose& pose) {
  const std::size_t side = fixed.extent(0);
  const Motion motion(pose, side);
  std::map<std::pair<int, int>, double> joint;
  std::map<int, double> first, second;
  const double each = 1 / static_cast<double>(fixed.size());
  for (std::size_t i = 0; i < fixed.size(); ++i) {
    const mirrored::Coordinates<3> voxel{i / side / side, i / side % side, i % side};
    const int a = std::min(static_cast<int>(32 * fixed(voxel[0], voxel[1], voxel[2])), 31);
    const Point at = motion(centreOf(voxel));
    const int b = std::min(static_cast<int>(32 * serialTrilinear(moving, {at.z, at.y, at.x})), 31);
    joint[{a, b}] += each, first[a] += each, second[b] += each;
  }
  double bits = 0;
  for (const auto& [greys, p] : joint)
    bits += p * std::log2(p / first[greys.first] / second[greys.second]);
  return bits;
}

/// Most links stay near their source. Every eighth node links nowhere.
EdgeList makeWeb(std::size_t nodes, std::size_t farOneIn) {
  std::mt19937_64 random(5);
  const auto idOf = [](std::size_t node) { return node * 100'000'000'000'003U; };
  EdgeList edges;
  for (std::size_t node = 0; node < nodes; ++node) {
    for (std::size_t k = 0; k < 4 && node % 8 != 3; ++k) {
      const std::size_t step = random() % farOneIn == 0 ? random() : k + random() % 20 * k;
      edges.from.push_back(idOf(node)), edges.to.push_back(idOf((node + step + 1) % nodes));
    }
  }
  return edges;
}

std::map<std::uint64_t, double> serialPageRank(const EdgeList& edges) {
  std::map<std::uint64_t, double> degrees;
  for (const std::uint64_t id : edges.to) degrees[id];
  for (const std::uint64_t id : edges.from) ++degrees[id];
  const auto nodes = static_cast<double>(degrees.size());
  auto ranks = degrees;
  for (auto& [id, rank] : ranks) rank = 1 / nodes;
  for (int iteration = 0; iteration < 200; ++iteration) {
    auto old = ranks;
    double stranded = 0;
    for (const auto& [id, degree] : degrees) stranded += degree == 0 ? old[id] : 0;
    for (auto& [id, rank] : ranks) rank = 0.15 / nodes + 0.85 * stranded / nodes;
    for (std::size_t k = 0; k < edges.from.size(); ++k)
      ranks[edges.to[k]] += 0.85 * old[edges.from[k]] / degrees[edges.from[k]];
  }
  return ranks;
}

/// The runs on 1 and 4 devices are the same under every spec, so one spec of each kind makes them.
boost::test_tools::assertion_result withOneDevice(boost::unit_test::test_unit_id /*unit*/) {
  return copies() && Context::global().deviceCount() == 1;
}

BOOST_FIXTURE_TEST_SUITE(wholePrograms, Fresh)

BOOST_AUTO_TEST_CASE(particlesAgreeWithASerialVersion) {
  Particles particles(6, 500);
  SerialParticles serial(6, 500);
  for (int step = 0; step < 6; ++step) particles.step(), serial.step();
  BOOST_REQUIRE_EQUAL(particles.balls().size(), 506);
  for (std::size_t i = 0; i < serial.all.size(); ++i) {
    const Ball& a = particles.balls()[i];
    const Ball& b = serial.all[i].first;
    BOOST_REQUIRE_LT(std::hypot(a.x - b.x, a.y - b.y, a.z - b.z), 1e-5);
  }
  const auto isClose = [](double a, double b) { return std::abs(a - b) < 1e-4; };
  BOOST_CHECK(std::ranges::equal(particles.density(), serial.density, isClose));
}

BOOST_AUTO_TEST_CASE(particlesMoveOnlyHalosAndKeepTheirBits,
                     *boost::unit_test::precondition(withOneDevice)) {
  constexpr std::size_t kSide = 41;
  constexpr std::size_t kCount = 70'000;
  const Context four(specOf(4));
  Particles alone(kSide, kCount);
  Particles shared(kSide, kCount, four);
  for (int step = 0; step < 4; ++step) {
    takeTraffic(), takeTraffic(four);
    alone.step(), shared.step();
    if (step == 0) continue;
    // At each of three borders, two layers of cells go each way, and a few balls change sides.
    constexpr std::size_t kLayer = kCount / kSide * sizeof(Ball) + kSide * kSide * sizeof(Cell);
    const Traffic moved = takeTraffic(four);
    BOOST_CHECK_LE(moved.across, kLayer * 4 * 3);
    for (const Traffic& each : {moved, takeTraffic()}) {
      BOOST_CHECK_LE(each.up, kAddedBalls * (sizeof(Ball) + sizeof(Velocity)));
      BOOST_CHECK_LE(each.down, 256);
    }
  }
  BOOST_CHECK(haveSameBits(alone.balls(), shared.balls()));
  BOOST_CHECK(haveSameBits(alone.density(), shared.density()));
}

BOOST_AUTO_TEST_CASE(registrationAgreesWithASerialVersion) {
  const Volume fine = scan(40, kTruePose, false);
  const Volume fixed = halve(fine);
  const Volume moving = halve(scan(40, {}, true));
  float corner = 0;
  for (std::size_t k = 0; k < 8; ++k) corner += fine(20 + k / 4, 14 + k / 2 % 2, 22 + k % 2) / 8;
  BOOST_CHECK_CLOSE(fixed(10, 7, 11), corner, 1e-4);
  Comparison comparison(fixed, moving);
  for (const Pose& pose : {Pose{}, kTruePose})
    BOOST_CHECK_CLOSE(comparison.score(pose), serialInformation(fixed, moving, pose), 1);
}

// A GPU counts the larger ones in bricks, which overhang all of their faces.
BOOST_AUTO_TEST_CASE(aJointHistogramCountsEachVoxelOnce) {
  for (const mirrored::Extents<3> extents : {mirrored::Extents<3>{3, 4, 5}, {29, 60, 31}}) {
    Volume fixed(extents);
    mirrored::map(fixed, Scan{40, {kTruePose, 40}, false}, mirrored::indices(fixed));
    const Comparison comparison(fixed, scan(20, {}, true));
    const auto bins = mirrored::mapped(JointBin{}, fixed, comparison.moved(kTruePose));
    MirroredVector<std::uint32_t> each(fixed.size()), counts(std::size_t{kGreys} * kGreys);
    mirrored::map(each, std::identity{}, bins);
    mirrored::histogram(counts, bins);
    std::vector<std::uint32_t> expected(counts.size());
    for (const std::uint32_t bin : each.hostRead()) ++expected.at(bin);
    CHECK_SAME(counts, expected);
  }
}

BOOST_AUTO_TEST_CASE(registrationFindsThePose, *boost::unit_test::precondition(withOneDevice)) {
  const Pose found = align(scan(32, kTruePose, false), scan(32, {}, true));
  for (std::size_t k = 0; k < found.size(); ++k) BOOST_CHECK_SMALL(found[k] - kTruePose[k], 0.03F);
}

BOOST_AUTO_TEST_CASE(aTrialMovesOnlyItsBinsAndKeepsItsBits,
                     *boost::unit_test::precondition(withOneDevice)) {
  std::vector<double> scores;
  for (const Context& each : {context, Context(specOf(4))}) {
    const Volume fixed = halve(scan(82, kTruePose, false, each));
    Comparison comparison(fixed, halve(scan(82, {}, true, each)));
    scores.push_back(comparison.score({}));
    takeTraffic(each);
    scores.push_back(comparison.score(kTruePose));
    BOOST_CHECK_EQUAL(takeTraffic(each), Traffic{.down = sizeof(std::uint32_t) * kGreys * kGreys});
  }
  BOOST_CHECK(scores[0] == scores[2] && scores[1] == scores[3]);
}

BOOST_AUTO_TEST_CASE(pageRankAgreesWithASerialVersion) {
  const EdgeList edges = makeWeb(200, 3);
  const LinkGraph graph(edges);
  PageRank solver(graph);
  solver.converge();
  const auto expected = serialPageRank(edges);
  BOOST_REQUIRE_EQUAL(graph.ids.size(), expected.size());
  for (std::size_t i = 0; const auto& [id, rank] : expected) {
    BOOST_REQUIRE_EQUAL(graph.ids[i], id);
    BOOST_REQUIRE_CLOSE(solver.ranks()[i++], rank, 1e-7);
  }
}

BOOST_AUTO_TEST_CASE(pageRankMovesOnlyGhostsAndKeepsItsBits,
                     *boost::unit_test::precondition(withOneDevice)) {
  const EdgeList edges = makeWeb(70'000, 1000);
  const Context four(specOf(4));
  const LinkGraph whole(edges);
  const LinkGraph spread(edges, four);
  PageRank alone(whole);
  PageRank shared(spread);
  for (int iteration = 0; iteration < 4; ++iteration) {
    takeTraffic(), takeTraffic(four);
    alone.iterate(), shared.iterate();
    if (iteration == 0) continue;
    CHECK_TRAFFIC();
    const Traffic moved = takeTraffic(four);
    BOOST_CHECK_EQUAL(moved.up + moved.down, 0);
    BOOST_CHECK_LE(moved.across, kBlockBytes * 2 * 4);  // of 560,000 bytes of ranks
  }
  BOOST_CHECK(haveSameBits(alone.ranks(), shared.ranks()));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace samples::whole_programs_test
