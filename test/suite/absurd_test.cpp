// What cannot be meant is refused at once, with the number in the message.

#include <cmath>
#include <mirrored/mirrored.hpp>

#include "buffers.hpp"

BOOST_FIXTURE_TEST_SUITE(absurd, Fresh)

BOOST_AUTO_TEST_CASE(sizes) {
  const Ints few{1, 2, 3};
  for (const std::size_t size : {SIZE_MAX, SIZE_MAX / 4 + 1, std::size_t{1} << 50}) {
    const auto namesIt = says(std::to_string(size));
    BOOST_CHECK_EXCEPTION(static_cast<void>(Ints(size, context)), std::length_error, namesIt);
    BOOST_CHECK_EXCEPTION(Ints(size, 1), std::length_error, namesIt);
    BOOST_CHECK_EXCEPTION(mirrored::MirroredGrid<int>({size, 0}), std::length_error, namesIt);
    BOOST_CHECK_EXCEPTION(mirrored::MirroredGrid<int>({2, size}), std::length_error, namesIt);
    BOOST_CHECK_EXCEPTION(mirrored::MirroredSpan(few.data(), size), std::length_error, namesIt);
    BOOST_CHECK_EXCEPTION(mirrored::TextureArray<float>({.width = size}), std::length_error,
                          namesIt);
    BOOST_CHECK_EXCEPTION(static_cast<void>(few.slice(2, size)), std::out_of_range, namesIt);
    BOOST_CHECK_EXCEPTION(static_cast<void>(mirrored::reduce(mirrored::indices(size))),
                          std::length_error, namesIt);
    BOOST_CHECK_EXCEPTION(DeviceMemory{size}, OutOfMemory, namesIt);
  }
  BOOST_CHECK_EQUAL(deviceSum(few), 6);
}

BOOST_AUTO_TEST_CASE(radii) {
  const Ints in{1, 2, 3};
  Ints out(3);
  const auto left = [] MIRRORED_FN(mirrored::Window<int> w) { return w[-1]; };
  for (const std::ptrdiff_t radius :
       {PTRDIFF_MIN, std::ptrdiff_t{-1}, std::ptrdiff_t{1} << 50, PTRDIFF_MAX}) {
    BOOST_CHECK_EXCEPTION(mirrored::stencil(out, left, in, radius, mirrored::Edge::wrap()),
                          std::invalid_argument, says(std::to_string(radius)));
  }
  out.distribute(uneven());
  mirrored::stencil(out, left, in, std::ptrdiff_t{1} << 40,
                    mirrored::Edge::wrap());  // costs nothing
  CHECK_VALUES(out, 3, 1, 2);
}

BOOST_AUTO_TEST_CASE(weights) {
  const std::vector<std::vector<double>> bad{
      {}, {0, 0}, {1, -1, 1}, {1, std::nan("")}, {HUGE_VAL}, {1e308, 1e308}};
  for (const auto& weights : bad) {
    BOOST_CHECK_EXCEPTION(Distribution::weighted(weights), std::invalid_argument,
                          says("weights must"));
  }
  Ints v(counting(100));
  std::vector<double> lopsided(static_cast<std::size_t>(devices), 5e-324);
  lopsided.back() = 1e308;
  v.distribute(Distribution::weighted(lopsided));
  BOOST_CHECK_EQUAL(deviceSum(v), 4950);
}

BOOST_AUTO_TEST_CASE(aLimitOfNothing, *boost::unit_test::precondition(withCopies)) {
  const Ints v(kShared, 1);
  context.setMemoryLimit(0);
  BOOST_CHECK_EXCEPTION(deviceSum(v), OutOfMemory, says("at most 0 can be had"));
}

BOOST_AUTO_TEST_SUITE_END()
