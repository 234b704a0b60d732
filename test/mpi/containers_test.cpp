#include <mirrored/skeletons/map.hpp>
#include <mirrored/skeletons/reduce.hpp>

#include "elements.hpp"
#include "world.hpp"

BOOST_FIXTURE_TEST_SUITE(distributedContainers, World)

BOOST_AUTO_TEST_CASE(blocksCoverTheVectorEvenlyAndInOrder) {
  for (const std::size_t size : {0, 1, 2, 7, 1000}) {
    const DistributedVector<int> v(size, 5, world);
    const std::size_t end = isLast ? size : v.offset(rank + 1);
    BOOST_CHECK_EQUAL(v.size(), size);
    BOOST_CHECK_EQUAL(v.offset(0), 0U);
    BOOST_CHECK_EQUAL(v.offset() + v.local().size(), end);
    BOOST_CHECK_LE(v.local().size() - size / static_cast<std::size_t>(ranks), 1U);
    CHECK_SAME(v.allGather(), std::vector<int>(size, 5));
    BOOST_CHECK_EXCEPTION(static_cast<void>(v.offset(ranks)), std::invalid_argument,
                          says("no rank"));
  }
}

BOOST_AUTO_TEST_CASE(scatterAndGatherWorkFromAnyRoot) {
  for (int root = 0; root < ranks; ++root) {
    for (const std::size_t size : {std::size_t{0}, std::size_t{2}, kShared}) {
      const std::vector<int> values = counting(size);
      DistributedVector<int> v(size, mirrored::uninitialized, MPI_COMM_WORLD);
      rank == root ? v.scatter(values, root) : v.scatter({}, root);
      CHECK_SAME(v.local(), std::span(values).subspan(v.offset(), v.local().size()));
      deviceAdd(v.local(), 1);
      deviceAdd(v.local(), -1);
      CHECK_SAME(v.gather(root), rank == root ? values : std::vector<int>());
    }
  }
}

BOOST_AUTO_TEST_CASE(elementsNeedOnlyCopyAsBytes) {
  const std::vector<Shipment> values = tabulated(1001, shipmentAt);
  const DistributedVector<Shipment> shipments = scattered(values, world);
  const Shipment init{9, 0.5, 1};
  CHECK_SAME(shipments.allGather(), values);
  BOOST_CHECK(mirrored::reduce(shipments, init, JoinShipments{}) ==
              std::accumulate(values.begin(), values.end(), init, JoinShipments{}));

  const DistributedGrid<Ticket> tickets({5, 3}, Ticket(7), world);
  CHECK_SAME(tickets.allGather(), ticketsOf(15, [](std::size_t) { return 7; }));
}

BOOST_AUTO_TEST_CASE(gridsAreSplitBetweenRows) {
  mirrored::MirroredGrid<int, 3> all({5, 2, 3});
  std::iota(all.begin(), all.end(), 0);
  DistributedGrid<int, 3> grid(all.extents(), world);
  grid.scatter(all);
  BOOST_CHECK_EQUAL(grid.extent(0), 5U);
  BOOST_CHECK_EQUAL(grid.size(), 30U);
  CHECK_SAME(grid.local(), all.rows(grid.offset(), grid.local().extent(0)));
  BOOST_CHECK(grid.allGather() == all);
  BOOST_CHECK_EXCEPTION(grid.scatter(mirrored::MirroredGrid<int, 3>({5, 3, 2})),
                        std::invalid_argument, says("5 x 3 x 2"));
}

BOOST_AUTO_TEST_CASE(copyMoveAndSwapNeedNoOtherRank) {
  DistributedVector<int> a = scattered(counting(9), world);
  DistributedVector<int> b(4, 7, world);
  wire() = {};
  DistributedVector<int> c = a;
  swap(a, b);
  DistributedVector<int> d = std::move(a);
  BOOST_CHECK(a.empty() && a.local().empty());  // NOLINT(bugprone-use-after-move)
  a = c;
  c = std::move(d);
  BOOST_CHECK_EQUAL(wire().collectives + wire().messages, 0U);
  CHECK_SAME(a.allGather(), counting(9));
  CHECK_SAME(b.allGather(), counting(9));
  CHECK_VALUES(c.allGather(), 7, 7, 7, 7);
}

BOOST_AUTO_TEST_CASE(ourMessagesNeverMeetTheUsers) {
  int got = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&got, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
  CHECK_SAME(scattered(counting(3), world).allGather(), counting(3));
  const int sent = 42;
  MPI_Send(&sent, 1, MPI_INT, rank, 0, MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  BOOST_CHECK_EQUAL(got, 42);
}

BOOST_AUTO_TEST_CASE(aVectorOutlivesTheUsersOwnCommunicator) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
  DistributedVector<int> v(10 + static_cast<std::size_t>(rank % 2), 2, half);
  MPI_Comm_free(&half);
  BOOST_CHECK_EQUAL(mirrored::reduce(v), 20 + 2 * (rank % 2));
  BOOST_CHECK(v.context() == world.context());
}

BOOST_AUTO_TEST_CASE(theDevicesAreTheGlobalOnesUnlessTheUserChooses) {
  BOOST_CHECK_EQUAL(mirrored::rankOnNode(MPI_COMM_WORLD), rank);
  BOOST_CHECK(world.context() == Context::global());
  const Context own("emulated:2");
  const DistributedVector<int> v(100, 3, Communicator(MPI_COMM_WORLD, own));
  BOOST_CHECK(v.context() == own);
  BOOST_CHECK_EQUAL(mirrored::reduce(v), 300);
  BOOST_CHECK_EXCEPTION(Communicator{MPI_COMM_NULL}, std::invalid_argument, says("MPI_COMM_NULL"));
}

BOOST_AUTO_TEST_SUITE_END()
