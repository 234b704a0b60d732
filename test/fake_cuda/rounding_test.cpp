// MIRRORED_VERIFY on a card that rounds otherwise than the host.

#include <cmath>
#include <mirrored/skeletons/map.hpp>

#include "miscompiled.hpp"
#include "support.hpp"

namespace {

/// Two differences that are 0 but for rounding, of which only the device's are fused.
struct Residuals {
  MIRRORED_FN static float subtractProduct(float from, float a, float b) {
    const volatile float product = a * b;
    return isRecomputed() ? from - product : std::fma(-a, b, from);
  }

  MIRRORED_FN std::tuple<float, float> operator()(std::size_t i) const {
    const float x = 1000.1F + 0.37F * static_cast<float>(i);
    return {subtractProduct(x * x, x, x), subtractProduct(1e9F, x, 1e9F / x)};
  }
};

}  // namespace

BOOST_AUTO_TEST_SUITE(rounding)

BOOST_AUTO_TEST_CASE(roundingIsNoDifferenceEvenWhereItIsAllThatIsLeft) {
  const Context context = contextWith("MIRRORED_VERIFY", "1", "cuda:all");
  MirroredVector<float> ofEqualProducts(kShared, context);
  MirroredVector<float> ofAQuotient(kShared, context);
  mirrored::map(mirrored::tie(ofEqualProducts, ofAQuotient), Residuals{},
                mirrored::indices(kShared));
  BOOST_CHECK_GT(std::ranges::max(ofEqualProducts.hostRead()), 10);
  BOOST_CHECK_GT(std::ranges::max(ofAQuotient.hostRead()), 10);
}

BOOST_AUTO_TEST_CASE(moreThanRoundingIsReportedByTheCall) {
  MirroredVector<float> v(kShared, contextWith("MIRRORED_VERIFY", "1", "cuda:all"));
  const auto offByOnePercent = [](std::size_t i) {
    return std::sqrt(static_cast<float>(i + 2)) * (isRecomputed() ? 1 : 1.01F);
  };
  BOOST_CHECK_THROW(mirrored::map(v, offByOnePercent, mirrored::indices(kShared)),
                    mirrored::WrongResult);
}

BOOST_AUTO_TEST_SUITE_END()
