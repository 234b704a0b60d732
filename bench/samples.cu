// Three samples, beside the same programs written by hand.

#include "by_hand/pagerank.cuh"
#include "by_hand/particles.cuh"
#include "by_hand/registration.cuh"
#include "rows.hpp"

namespace bench {
namespace {

constexpr double kMostBesideByHand = 1.1;

void compareParticles(unsigned side) {
  constexpr int kSteps = 10;
  constexpr int kRounds = 9;
  const unsigned count = 3 * side * side * side;
  samples::Particles ours(side, count, gpu());
  by_hand::Particles theirs(side, count, 4 * kSteps * kRounds);
  ours.step(), theirs.step();
  const auto isClose = [](float a, float b) { return std::abs(a - b) < 1e-4F; };
  require(std::ranges::equal(ours.density(), theirs.density(), isClose), "the particles' density");
  const auto runOurs = [&] {
    for (int k = 0; k < kSteps; ++k) ours.step();
    gpu().synchronize();
  };
  const auto runTheirs = [&] {
    for (int k = 0; k < kSteps; ++k) theirs.step();
    finish(cudaSuccess);
  };
  compare({"a step of `particles`, " + withCommas(count) + " of them", kRounds, kSteps},
          {{"mirrored", runOurs}, {"by hand with CUB", runTheirs, atMost(kMostBesideByHand)}});
  const auto spreadOf = [](const auto& density) {
    return std::inner_product(density.begin(), density.end(), density.begin(), 0.0);
  };
  require(std::abs(spreadOf(ours.density()) / spreadOf(theirs.density()) - 1) < 1e-2,
          "the particles' last density");
}

void compareRegistration(unsigned side) {
  const samples::Volume fixed = samples::scan(side, samples::kTruePose, false, gpu());
  const samples::Volume moving = samples::scan(side, {}, true, gpu());
  const auto rawFixed = fixed.deviceRead();
  const auto rawMoving = moving.deviceRead();
  by_hand::Registration theirs(side);
  std::array<samples::Pose, 2> found{};
  compare({"`registration` of " + std::to_string(side) + "³ voxels", 7},
          {{"mirrored", [&] { found[0] = samples::align(fixed, moving); }},
           {"by hand", [&] { found[1] = theirs.align(rawFixed.data(), rawMoving.data(), side); },
            atMost(kMostBesideByHand)}});
  const auto isClose = [](float a, float b) { return std::abs(a - b) < 0.01F; };
  require(std::ranges::equal(found[0], samples::kTruePose, isClose), "the pose");
  require(found[0] == found[1], "the two searches took other paths");
}

/// Ids are sparse, the targets' popularity follows a power law, and a tenth of the nodes link
/// nowhere.
samples::EdgeList makeLinks(std::size_t nodes, std::size_t edges) {
  const auto idOf = [&](double share) {
    return static_cast<std::uint64_t>(share * static_cast<double>(nodes)) * 0x9E3779B97F4A7C15U;
  };
  samples::EdgeList list;
  for (std::size_t k = 0; k < edges; ++k) {
    list.from.push_back(idOf(0.9 * RandomFloat{1}(k)));
    list.to.push_back(idOf(std::pow(RandomBits{2}(k) * 0x1p-32, 3)));
  }
  return list;
}

struct RanksDiffer {
  const double* ours;
  const double* theirs;

  MIRRORED_FN bool operator()(std::size_t i) const {
    return !(std::abs(ours[i] - theirs[i]) < 1e-9 * ours[i]);
  }
};

void comparePageRank() {
  constexpr unsigned kEdges = 32'000'000;
  const samples::EdgeList edges = makeLinks(4'000'000, kEdges);
  by_hand::PageRank theirs(kEdges);
  const auto runOurs = [&] {
    const samples::LinkGraph graph(edges, gpu());
    samples::PageRank(graph).converge();
  };
  compare({"`pagerank` of " + withCommas(kEdges) + " edges, from the host's list", 7},
          {{"mirrored", runOurs},
           {"by hand with CUB, cuSPARSE and a graph",
            [&] { theirs.build(edges), theirs.converge(); }, atMost(kMostBesideByHand)}});
  const samples::LinkGraph graph(edges, gpu());
  samples::PageRank ours(graph);
  ours.converge();
  const auto iterateOurs = [&] {
    for (int k = 0; k < 10; ++k) ours.iterate();
    gpu().synchronize();
  };
  compare({"one of its iterations", 9, 10},
          {{"mirrored", inBatch(gpu(), iterateOurs)},
           {"by hand with CUB, cuSPARSE and a graph", [&] { theirs.iterateTenTimes(); },
            atMost(kMostBesideByHand)}});
  const auto view = ours.ranks().deviceRead();
  require(sumOver(view.size(), RanksDiffer{view.data(), theirs.ranks()}) == 0, "the ranks");
}

}  // namespace

void particlesSample() {
  for (const unsigned side : {64, 160}) compareParticles(side);
}

void registrationSample() {
  for (const unsigned side : {256, 512}) compareRegistration(side);
}

void pageRankSample() { comparePageRank(); }

}  // namespace bench
