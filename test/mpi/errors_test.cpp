#include <mirrored/mpi.hpp>

#include "edges.hpp"
#include "world.hpp"

namespace {

using Shared = DistributedVector<unsigned>;
using mirrored::Fault;

#define CHECK_REFUSED(call, text) \
  BOOST_CHECK_EXCEPTION(static_cast<void>(call), std::invalid_argument, says(text))

void copyValues(Shared& to, const Shared& from) { mirrored::map(to, std::identity{}, from); }

void hashValues(Shared& to, const Shared& from, std::ptrdiff_t radius = 1) {
  mirrored::stencil(to, HashWindow{}, from, radius, mirrored::Edge::wrap());
}

void scanValues(Shared& to, const Shared& from) { mirrored::inclusiveScan(to, from); }

/// Not `Plus`, so that the ranks' results are combined on their devices.
void scanOnDevices(Shared& to, const Shared& from) {
  mirrored::inclusiveScan(to, from, std::bit_xor<>{});
}

const std::array<std::function<void(Shared&, const Shared&)>, 4> kWriters{
    copyValues, scanValues, scanOnDevices,
    [](Shared& to, const Shared& from) { hashValues(to, from); }};

template <class Error = std::exception>
bool throwsAnywhere(const std::function<void()>& call) {
  int threw = 0;
  try {
    call();
  } catch (const std::exception& error) {
    threw = dynamic_cast<const Error*>(&error) != nullptr ? 1 : 0;
  }
  MPI_Allreduce(MPI_IN_PLACE, &threw, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  return threw != 0;
}

struct Base {
  int a;
};
struct Derived : Base {
  int b;
};
template <class All>
constexpr bool kScatters = requires(DistributedVector<Base> v, All all) { v.scatter(all); };
static_assert(kScatters<std::vector<Base>> && kScatters<std::span<Base>> &&
              !kScatters<std::vector<Derived>>);

}  // namespace

BOOST_FIXTURE_TEST_SUITE(distributedErrors, World)

BOOST_AUTO_TEST_CASE(unequalSizesThrowOnEveryRankAndChangeNothing) {
  Shared out(12, 7U, world);
  const Shared in(12, 1U, world);
  const Shared longer(13, 1U, world);
  for (const auto& write : kWriters) {
    CHECK_REFUSED(write(out, longer), "12 and 13");
    CHECK_REFUSED(write(out, isLast ? longer : in), "12 and 13");
    if (isLast) out.local().push_back(0);
    CHECK_REFUSED(write(out, in), "the local block");
    CHECK_REFUSED(mirrored::reduce(out), "the local block");
    CHECK_REFUSED(out.gather(), "the local block");
    if (isLast) out.local().pop_back();
  }
  CHECK_REFUSED(out.scatter(std::vector<unsigned>(11), ranks - 1), "12 and 11");
  MirroredVector<std::uint64_t> sum(isLast ? 2 : 1);
  CHECK_REFUSED(mirrored::reduceInto(sum, in, std::uint64_t{0}), "the output");
  CHECK_REFUSED(hashValues(out, in, isLast ? -1 : 1), "the radius -1");
  CHECK_SAME(out.allGather(), std::vector<unsigned>(12, 7));
}

BOOST_AUTO_TEST_CASE(ranksThatMakeDifferentCallsAllThrow,
                     *boost::unit_test::precondition(withSeveralRanks)) {
  CHECK_REFUSED(Shared(isLast ? 8 : 9, world), "makes DistributedVector on 8 elements");
  CHECK_REFUSED(DistributedGrid<int>({isLast ? 2 : 3, isLast ? 3 : 2}, world), "2 x 3");
  Shared a(9, world);
  const Shared b(9, world);
  const Shared c(10, world);
  CHECK_REFUSED(mirrored::reduce(isLast ? c : b), "on 10 elements");
  CHECK_REFUSED(hashValues(a, b, isLast ? 2 : 1), "radius 2");
  CHECK_REFUSED(isLast ? copyValues(a, b) : hashValues(a, b), "rank 0 makes stencil");
  CHECK_REFUSED(a.gather(rank), "root 0");
}

BOOST_AUTO_TEST_CASE(badOperandsThrowOnEveryRank) {
  Shared v(12, world);
  MPI_Comm other = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &other);
  CHECK_REFUSED(copyValues(v, Shared(12, other)), "different communicators");
  MPI_Comm_free(&other);
  CHECK_REFUSED(copyValues(v, Shared(12, {MPI_COMM_WORLD, Context("cpu")})), "different contexts");
  CHECK_REFUSED(mirrored::map(v, std::identity{}, MirroredVector<unsigned>(12)), "are mixed");
  CHECK_REFUSED(mirrored::map(v, std::identity{}, DistributedGrid<unsigned>({2, 6}, world)),
                "split differently");
  CHECK_REFUSED(hashValues(v, v), "overlaps");
  CHECK_REFUSED(v.gather(-1), "no rank -1");
  CHECK_REFUSED(v.scatter(std::vector<unsigned>(12), ranks), "no rank");
  DistributedVector<std::uint64_t> one(1, world);
  CHECK_REFUSED(mirrored::reduceInto(one, v, std::uint64_t{0}), "an ordinary container");
  BOOST_CHECK_THROW(Shared(SIZE_MAX, world), std::length_error);
}

BOOST_AUTO_TEST_CASE(aViewOnOneRankStopsAllOfThem) {
  Shared out(12, 7U, world);
  const Shared in(12, 1U, world);
  {
    const auto view = isLast ? out.local().hostRead() : mirrored::HostView<const unsigned>();
    for (const auto& write : kWriters) BOOST_CHECK_THROW(write(out, in), AccessConflict);
    BOOST_CHECK_THROW(out.scatter(std::vector<unsigned>(12)), AccessConflict);
  }
  CHECK_SAME(out.allGather(), std::vector<unsigned>(12, 7));
}

BOOST_AUTO_TEST_CASE(noRoomOnOneRankStopsAllOfThem, *boost::unit_test::precondition(withCopies)) {
  Shared out(12, 7U, world);
  const Shared in(12, 1U, world);
  if (isLast) context.setMemoryLimit(4);
  for (const auto& write : kWriters) BOOST_CHECK_THROW(write(out, in), mirrored::OutOfMemory);
  CHECK_SAME(out.allGather(), std::vector<unsigned>(12, 7));
}

BOOST_AUTO_TEST_CASE(noRoomForTheHalosStopsAllRanksBeforeTheInterior,
                     *boost::unit_test::precondition(withSeveralRanks)) {
  const Communicator small(MPI_COMM_WORLD, Context("emulated:1"));
  const Shared in(3000, 1U, small);
  Shared out(3000, 7U, small);
  if (isLast) small.context().setMemoryLimit(300 * sizeof(unsigned));
  BOOST_CHECK_THROW(hashValues(out, in, 100), mirrored::OutOfMemory);
  CHECK_SAME(out.allGather(), std::vector<unsigned>(3000, 7));
}

BOOST_AUTO_TEST_CASE(outOfMemoryOnAnyRankMeansThatNoBlockHasChanged) {
  for (const auto& write : kWriters) {
    for (std::size_t nth = 1, failures = 1; failures != 0; ++nth) {
      const Communicator fragile(MPI_COMM_WORLD, Context("emulated:2"));
      const mirrored::Emulator emulator(fragile.context());
      const Shared in(30, 1U, fragile);
      Shared out(30, 7U, fragile);
      out.local().distribute(Distribution::weighted({1, 1}));
      if (isLast) emulator.failFrom(Fault::allocation, nth);
      const bool refused = throwsAnywhere<mirrored::OutOfMemory>([&] { write(out, in); });
      emulator.stopFailing();
      throwsAnywhere([&] { static_cast<void>(in.allGather()); });
      if (refused) CHECK_SAME(out.allGather(), std::vector<unsigned>(30, 7));
      failures = emulator.failures();
      MPI_Bcast(&failures, sizeof(failures), MPI_BYTE, ranks - 1, MPI_COMM_WORLD);
    }
  }
}

BOOST_AUTO_TEST_CASE(aFailingDeviceHangsNoRankAndNeverGoesUnnoticed) {
  const Communicator fragile(MPI_COMM_WORLD, Context("emulated:1"));
  const mirrored::Emulator emulator(fragile.context());
  for (const auto& write : kWriters) {
    const auto run = [&](const std::function<void()>& arm) {
      Shared out(300, fragile);
      Shared in(300, fragile);
      copyValues(in, scattered(counting<unsigned>(300), fragile));
      arm();
      const bool failed = throwsAnywhere([&] { write(out, in); });
      emulator.stopFailing();
      // A failure that only some ranks saw stops the next call on all.
      if (failed) throwsAnywhere([&] { static_cast<void>(in.allGather()); });
      if (failed) write(out, in);
      return std::pair(failed, out.allGather());
    };
    const auto expected = run([] {}).second;
    for (const Fault fault : {Fault::copy, Fault::launch}) {
      for (std::size_t nth = 1;; ++nth) {
        const auto [failed, values] = run([&] {
          if (isLast) emulator.failOnce(fault, nth);
        });
        BOOST_CHECK(values == expected);
        BOOST_CHECK(failed || fault == Fault::copy || nth > 1);
        if (!failed) break;
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(aFailureThatOneRankSwallowsStopsTheNextCall,
                     *boost::unit_test::precondition(withSeveralRanks)) {
  const Communicator fragile(MPI_COMM_WORLD, Context("emulated:1"));
  Shared out(12, fragile);
  const Shared in(12, 1U, fragile);
  if (isLast) mirrored::Emulator(fragile.context()).failOnce(Fault::launch, 1);
  BOOST_CHECK(throwsAnywhere([&] { copyValues(out, in); }));
  BOOST_CHECK_EXCEPTION(static_cast<void>(mirrored::reduce(out)), mirrored::DeviceError,
                        says("failed in the call before"));
  copyValues(out, in);
  BOOST_CHECK_EQUAL(mirrored::reduce(out), 12U);
}

BOOST_AUTO_TEST_SUITE_END()
