#include <mirrored/mpi.hpp>

#include "world.hpp"

namespace {

/// Few of them make a long message.
struct Page {
  std::uint64_t words[32];
};

constexpr std::size_t kPagesPast2GiB = (std::size_t{1} << 31) / sizeof(Page) + 5;

struct Numbered {
  MIRRORED_FN Page operator()(std::size_t i) const {
    Page page{};
    page.words[31] = i;
    return page;
  }
};

struct FromTheOtherRow {
  MIRRORED_FN std::uint64_t operator()(mirrored::Window<Page> w) const { return w(1, 0).words[31]; }
};

}  // namespace

// These need 14 GiB with two ranks, and run only if they are named.
BOOST_FIXTURE_TEST_SUITE(pastTwoGiB, World, *boost::unit_test::disabled())

BOOST_AUTO_TEST_CASE(blocksAreScatteredAndGathered) {
  DistributedVector<Page> v(2 * kPagesPast2GiB, world);
  mirrored::map(v, Numbered{}, mirrored::indices(v.size()));
  MirroredVector<Page> all = v.allGather();
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < all.size(); i += 1001) wrong += all.get(i).words[31] == i ? 0 : 1;
  BOOST_CHECK_EQUAL(wrong, 0U);
  all.update(all.size() - 1, [](Page& page) { page.words[31] = 7; });
  v.scatter(all);
  BOOST_CHECK_EQUAL(v.local().get(v.local().size() - 1).words[31],
                    isLast ? 7 : v.offset(rank + 1) - 1);
}

BOOST_AUTO_TEST_CASE(aHaloTravels) {
  DistributedGrid<Page> in({2, kPagesPast2GiB}, world);
  DistributedGrid<std::uint64_t> out(in.extents(), world);
  mirrored::map(in, Numbered{}, mirrored::indices(in.size()));
  mirrored::stencil(out, FromTheOtherRow{}, in, 1, mirrored::Edge::clamp());
  BOOST_CHECK_EQUAL(wire().bytes, kPagesPast2GiB * sizeof(Page));
  BOOST_CHECK_EQUAL(mirrored::reduce(out), kPagesPast2GiB * (3 * kPagesPast2GiB - 1));
}

BOOST_AUTO_TEST_SUITE_END()
