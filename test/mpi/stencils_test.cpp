#include <mirrored/mpi.hpp>
#include <mirrored/runtime/launch_batch.hpp>

#include "edges.hpp"
#include "world.hpp"

namespace {

using mirrored::Edge;
using mirrored::Window;

struct HashSquare {
  MIRRORED_FN unsigned operator()(Window<unsigned> w, std::size_t i) const {
    auto hash = static_cast<unsigned>(i);
    for (std::ptrdiff_t dy = -w.radius(); dy <= w.radius(); ++dy) {
      for (std::ptrdiff_t dx = -w.radius(); dx <= w.radius(); ++dx) hash = hash * 31 + w(dy, dx);
    }
    return hash;
  }
};

/// A compiler may fuse these products in more than one way.
struct Products {
  MIRRORED_FN float operator()(Window<float> w) const {
    return w(0, 0) * w(0, 0) * 0.3F + w(1, 0) * w(-1, 0) - w(0, 1) * w(0, -1);
  }
};

/// Only for devices that can reach the counter.
struct CountCalls {
  std::size_t* calls;

  MIRRORED_FN unsigned operator()(Window<unsigned> w) const {
    ++*calls;
    return w[-1] + w[1];
  }
};

boost::test_tools::assertion_result withoutGpu(boost::unit_test::test_unit_id /*unit*/) {
  return !Context::global().isCuda();
}

template <class Grid>
void hashStep(Grid& grid, Grid& spare, std::ptrdiff_t radius, Rule rule) {
  mirrored::stencil(spare, HashSquare{}, grid, radius, edgeOf(rule),
                    mirrored::indices(grid.size()));
  grid.swap(spare);
}

void checkVectors(const Communicator& world, const Distribution& distribution) {
  for (const std::size_t size : {0, 1, 2, 3, 4, 7, 20, 5003}) {
    const std::vector<unsigned> values = counting<unsigned>(size);
    const DistributedVector<unsigned> in = scattered(values, world);
    DistributedVector<unsigned> out(size, world);
    out.local().distribute(distribution);
    for (const std::ptrdiff_t radius : {0, 1, 2, 3, 9, 25}) {
      for (const Rule rule : kRules) {
        mirrored::stencil(out, HashWindow{}, in, radius, edgeOf(rule));
        BOOST_TEST_INFO("size " << size << ", radius " << radius << ", rule " << int(rule));
        CHECK_SAME(out.allGather(), serialStencil(values, radius, rule));
      }
    }
  }
}

// After the first step, the halos come from the devices.
void checkGrids(const Communicator& world, const Distribution& distribution) {
  using Size = mirrored::Extents<2>;
  for (const Size size : {Size{3, 0}, Size{2, 5}, Size{7, 3}, Size{83, 37}}) {
    for (const Rule rule : kRules) {
      mirrored::MirroredGrid<unsigned> alone(size, world.context());
      std::iota(alone.begin(), alone.end(), 1U);
      mirrored::MirroredGrid<unsigned> aloneSpare = alone;
      DistributedGrid<unsigned> shared(size, world);
      shared.scatter(alone);
      shared.local().distribute(distribution);
      DistributedGrid<unsigned> sharedSpare = shared;
      for (const std::ptrdiff_t radius : {1, 4, 1, 2}) {
        hashStep(alone, aloneSpare, radius, rule);
        hashStep(shared, sharedSpare, radius, rule);
      }
      BOOST_TEST_INFO(size[0] << " rows, rule " << int(rule));
      BOOST_CHECK(shared.allGather() == alone);
    }
  }
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(distributedStencils, World)

BOOST_AUTO_TEST_CASE(anyRadiusAndEdgeGivesTheSerialResult) {
  for (const Distribution& local : {uneven(), Distribution::replicated()}) {
    checkVectors(world, local);
    checkGrids(world, local);
  }
}

BOOST_AUTO_TEST_CASE(floatsHaveTheBitsOfOneProcess) {
  mirrored::MirroredGrid<float> in({600, 640});
  for (std::size_t i = 0; i < in.size(); ++i)
    in.flat().set(i, 1.F / static_cast<float>(1 + i * 7919 % 101));
  mirrored::MirroredGrid<float> expected(in.extents());
  mirrored::stencil(expected, Products{}, in, 1, Edge::clamp());
  DistributedGrid<float> shared(in.extents(), world);
  DistributedGrid<float> out(in.extents(), world);
  shared.scatter(in);
  mirrored::stencil(out, Products{}, shared, 1, Edge::clamp());
  BOOST_CHECK(sameBits(out.allGather(), expected));
}

BOOST_AUTO_TEST_CASE(aLaunchBatchChangesNoBit) {
  const auto run = [&] {
    DistributedGrid<unsigned> grid({30, 20}, 1U, world);
    DistributedGrid<unsigned> spare(grid.extents(), world);
    grid.local().distribute(uneven());
    Ints local(100, context);
    std::vector<unsigned> seen;
    for (int step = 1; step <= 30; ++step) {
      hashStep(grid, spare, 1, Rule::wrap);
      for (int k = 0; k < 6; ++k) deviceAdd(local, step);
      if (step % 10 == 0) seen.push_back(mirrored::reduce(grid, 0U));
    }
    BOOST_CHECK_EQUAL(local.get(0), 6 * 465);
    const auto all = grid.allGather();
    seen.insert(seen.end(), all.begin(), all.end());
    return std::pair(seen, takeTraffic());
  };
  const auto [expected, traffic] = run();
  const mirrored::LaunchBatch batch;
  const auto [seen, batchedTraffic] = run();
  CHECK_SAME(seen, expected);
  BOOST_CHECK_EQUAL(batchedTraffic, traffic);
}

BOOST_AUTO_TEST_CASE(blocksThatDoNotFitAreStreamed, *boost::unit_test::precondition(withCopies)) {
  context.setMemoryLimit(4000);
  checkGrids(world, uneven());
}

BOOST_AUTO_TEST_CASE(onlyHalosTravelAndOnlyTheyAreStaged) {
  constexpr std::size_t kHaloBytes = sizeof(unsigned) * 2 * 50;
  DistributedGrid<unsigned> grid({120, 50}, 1U, world);
  DistributedGrid<unsigned> spare(grid.extents(), world);
  for (const Rule rule : {Rule::clamp, Rule::wrap}) {
    const bool isRing = rule == Rule::wrap && ranks > 1;
    const std::size_t neighbours = isRing ? 2 : (rank > 0 ? 1 : 0) + (isLast ? 0 : 1);
    const std::size_t staged = world.passesDevicePointers() ? 0 : neighbours * kHaloBytes;
    hashStep(grid, spare, 2, rule);
    takeTraffic();
    wire() = {};
    hashStep(grid, spare, 2, rule);
    CHECK_TRAFFIC(.up = staged, .down = staged);
    BOOST_CHECK_EQUAL(wire().messages, neighbours);
    BOOST_CHECK_EQUAL(wire().bytes, neighbours * kHaloBytes);
    BOOST_CHECK_EQUAL(wire().collectives, 1U);
  }
}

BOOST_AUTO_TEST_CASE(aBlockWithNoInteriorStagesOnlyWhatArrives) {
  const Communicator staging(MPI_COMM_WORLD, Context("emulated:1"));
  DistributedVector<unsigned> in(3 * static_cast<std::size_t>(ranks), staging);
  DistributedVector<unsigned> out(in.size(), staging);
  mirrored::stencil(out, HashWindow{}, in, 3, Edge::clamp());
  const std::size_t neighbours = (rank > 0 ? 1 : 0) + (isLast ? 0 : 1);
  BOOST_CHECK_EQUAL(takeTraffic(staging.context()).up, neighbours * 3 * sizeof(unsigned));
}

BOOST_AUTO_TEST_CASE(theExchangeOverlapsTheInterior,
                     *boost::unit_test::precondition(withSeveralRanks)) {
  for (const char* const spec : {"cpu", "emulated:1"}) {
    const Communicator communicator(MPI_COMM_WORLD, Context(spec));
    DistributedVector<unsigned> in(100, communicator);
    DistributedVector<unsigned> out(100, communicator);
    mirrored::stencil(in, HashWindow{}, out, 1, Edge::wrap());
    std::size_t calls = 0;
    // The halos did not wait for the interior, and it does not wait for them.
    wire().beforeSend = [&] { BOOST_CHECK_EQUAL(calls, 0U); };
    wire().beforeWait = [&] {
      communicator.context().synchronize();
      BOOST_CHECK_EQUAL(calls, in.local().size() - 2);
    };
    mirrored::stencil(out, CountCalls{&calls}, in, 1, Edge::wrap());
    wire() = {};
    communicator.context().synchronize();
    BOOST_CHECK_EQUAL(calls, in.local().size());
  }
}

// On a GPU the real MPI answers, whatever the test claims.
BOOST_AUTO_TEST_CASE(devicePointersGoOnlyToAnMpiThatTakesThem,
                     *boost::unit_test::precondition(withoutGpu)) {
  BOOST_CHECK(!Communicator(MPI_COMM_WORLD, Context("emulated:1")).passesDevicePointers());
  wire().claimsDevicePointers = true;
  BOOST_CHECK(!Communicator(MPI_COMM_WORLD, Context("cpu")).passesDevicePointers());
  BOOST_CHECK(!Communicator(MPI_COMM_WORLD, Context("emulated:2")).passesDevicePointers());
  const Communicator direct(MPI_COMM_WORLD, Context("emulated:1"));
  BOOST_CHECK(direct.passesDevicePointers());
  checkVectors(direct, Distribution::blocks());
  checkGrids(direct, Distribution::blocks());

  DistributedVector<unsigned> in(60, direct);
  DistributedVector<unsigned> out(60, direct);
  mirrored::stencil(in, HashWindow{}, out, 1, Edge::wrap());
  mirrored::stencil(out, HashWindow{}, in, 1, Edge::wrap());
  takeTraffic(direct.context());
  mirrored::stencil(in, HashWindow{}, out, 1, Edge::wrap());
  BOOST_CHECK_EQUAL(takeTraffic(direct.context()), Traffic{});
}

BOOST_AUTO_TEST_CASE(theUserCanHaveHalosStaged) {
  wire().claimsDevicePointers = true;
  setenv("MIRRORED_STAGE_HALOS", "1", 1);
  BOOST_CHECK(!Communicator(MPI_COMM_WORLD, Context("emulated:1")).passesDevicePointers());
  setenv("MIRRORED_STAGE_HALOS", "off", 1);
  if (!context.isCuda())
    BOOST_CHECK(Communicator(MPI_COMM_WORLD, Context("emulated:1")).passesDevicePointers());
  setenv("MIRRORED_STAGE_HALOS", "host", 1);
  BOOST_CHECK_EXCEPTION(Communicator{MPI_COMM_WORLD}, std::invalid_argument, says("not \"host\""));
  unsetenv("MIRRORED_STAGE_HALOS");
}

#ifdef OPEN_MPI
// It needs a process of its own, since the switch is read once.
BOOST_AUTO_TEST_CASE(anMpiWithCudaSwitchedOffGetsNoDevicePointers, *boost::unit_test::disabled()) {
  wire().claimsDevicePointers = true;
  wire().isCudaSwitchedOn = false;
  BOOST_CHECK(!Communicator(MPI_COMM_WORLD).passesDevicePointers());
}
#endif

BOOST_AUTO_TEST_CASE(aHostWriteAtTheBorderReachesTheNeighbour) {
  for (const bool direct : {false, true}) {
    wire().claimsDevicePointers = direct;
    const Communicator communicator(MPI_COMM_WORLD);
    std::vector<unsigned> values(12'000);
    DistributedVector<unsigned> in = scattered(values, communicator);
    DistributedVector<unsigned> out(in.size(), communicator);
    for (unsigned round = 1; round < 4; ++round) {
      in.local()[0] = round;
      for (int other = 0; other < ranks; ++other) values[in.offset(other)] = round;
      mirrored::stencil(out, HashWindow{}, in, 1, Edge::wrap());
      CHECK_SAME(out.allGather(), serialStencil(values, 1, Rule::wrap));
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()
