// Two ranks, each on a card of its own, with an MPI that claims to take device pointers.

#include <mirrored/mpi.hpp>

#include "edges.hpp"
#include "fake_cuda.hpp"
#include "mpi/world.hpp"

BOOST_FIXTURE_TEST_SUITE(ranksOnCards, World)

BOOST_AUTO_TEST_CASE(theRanksCardIsCurrentForMpiAndNoOtherIsStarted) {
  wire().claimsDevicePointers = true;
  const Communicator direct(MPI_COMM_WORLD);
  BOOST_REQUIRE(direct.passesDevicePointers());
  BOOST_REQUIRE_EQUAL(direct.context().cudaOrdinal(), rank);

  const std::vector<unsigned> values = counting<unsigned>(1000);
  const DistributedVector<unsigned> in = scattered(values, direct);
  DistributedVector<unsigned> out(in.size(), direct);
  std::vector<int> cards;
  wire().beforeSend = wire().beforeWait = [&] { cards.push_back(fake::currentCard()); };
  mirrored::stencil(out, HashWindow{}, in, 1, mirrored::Edge::wrap());
  CHECK_VALUES(cards, rank, rank, rank);

  CHECK_SAME(out.allGather(), serialStencil(values, 1, Rule::wrap));
  BOOST_CHECK(!fake::hasContext(1 - rank));
}

BOOST_AUTO_TEST_CASE(aRankWithTwoCardsStagesItsHalos) {
  wire().claimsDevicePointers = true;
  BOOST_CHECK(!Communicator(MPI_COMM_WORLD, Context("cuda:all")).passesDevicePointers());
}

BOOST_AUTO_TEST_SUITE_END()
