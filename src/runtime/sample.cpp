#include "runtime/sample.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>

#include "mirrored/device/errors.hpp"
#include "mirrored/device/message.hpp"
#include "mirrored/runtime/partition.hpp"

// A function that is wrong on a device is nearly always far off, and a false alarm stops a right
// program. So the allowances here are wide.

namespace mirrored::detail {
namespace {

constexpr std::size_t kRuns = 16;

// Of a value's own size. Even a double may have passed through the GPU's approximate sinf.
constexpr long double kRelativeError = 0x1p-11L;
constexpr long double kRelativeErrorOfShortFloats = 0x1p-5L;
// Of the size of its neighbours, for a function near one of its zeros.
constexpr long double kErrorBesideNeighbours = 0x1p-16L;
// Of how far another rounding moved it.
constexpr long double kSpreads = 16;
// Rounding can tip a comparison in the function, and so change a value by any amount.
constexpr std::size_t kValuesPerOutlier = 64;

bool isSame(long double a, long double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

long double distance(long double a, long double b) {
  if (isSame(a, b)) return 0;
  return std::isnan(a - b) ? HUGE_VALL : std::abs(a - b);
}

/// The value that nine tenths of `values` do not exceed.
long double upperDecile(std::vector<long double> values) {
  if (values.empty()) return 0;
  const auto decile = values.begin() + std::ssize(values) * 9 / 10;
  std::ranges::nth_element(values, decile);
  return *decile;
}

}  // namespace

std::vector<Range> spreadRuns(Range all, std::size_t length, std::size_t turn) {
  if (all.size() <= kRuns * length) return {all};
  std::vector<Range> runs;
  const Partition stretches = Partition::even(all.size(), kRuns);
  for (std::size_t k = 0; k < kRuns; ++k) {
    const Range stretch = stretches.part(static_cast<int>(k)).shifted(all.begin);
    const std::size_t slack = stretch.size() - length;
    const std::size_t offset = k == 0 ? 0 : k + 1 == kRuns ? slack : turn * length % (slack + 1);
    runs.push_back(Range{0, length}.shifted(stretch.begin + offset));
  }
  return runs;
}

std::byte* Sample::add(std::size_t first, std::size_t count, const std::byte* values,
                       bool isExact) {
  std::byte* const actual = actual_.emplace_back(count * format_.valueBytes()).data();
  for (std::size_t k = 0; k < count * format_.count; ++k) {
    const std::size_t offset = k * format_.scalarBytes;
    scalars_.push_back(
        {first + k / format_.count, format_.read(values + offset), 0, actual + offset});
  }
  isExact_ = isExact_ && isExact;
  return actual;
}

void Sample::noteOtherRounding(std::size_t skipped, std::size_t count, const std::byte* values) {
  for (std::size_t k = 0; k < count * format_.count; ++k) {
    Scalar& scalar = scalars_[skipped * format_.count + k];
    scalar.spread = std::max(
        scalar.spread, distance(format_.read(values + k * format_.scalarBytes), scalar.expected));
  }
  hasOtherRounding_ = true;
}

void Sample::wait() {
  InlineStream thisThread;
  arrival.orderBefore(thisThread, kEverything, Access::read);
}

// Another rounding may by chance leave a noisy value as it is, so its neighbours vouch for it.
std::vector<long double> Sample::noiseFloors() const {
  std::vector<long double> floors;
  for (std::size_t part = 0; part < format_.count; ++part) {
    std::vector<long double> sizes;
    std::vector<long double> spreads;
    for (std::size_t k = part; k < scalars_.size(); k += format_.count) {
      if (std::isfinite(scalars_[k].expected)) sizes.push_back(std::abs(scalars_[k].expected));
      if (std::isfinite(scalars_[k].spread)) spreads.push_back(scalars_[k].spread);
    }
    floors.push_back(kErrorBesideNeighbours * upperDecile(sizes) + kSpreads * upperDecile(spreads));
  }
  return floors;
}

bool Sample::agrees(const Scalar& scalar, long double floor) const {
  const long double difference = distance(format_.read(scalar.actual), scalar.expected);
  if (format_.isInteger && isExact_) return difference == 0;
  // Equal products cancel in any rounding, but not where a GPU fuses one with the subtraction.
  if (hasOtherRounding_ && !isExact_ && scalar.expected == 0 && std::isfinite(difference))
    return true;
  const bool isShortFloat = !format_.isInteger && format_.scalarBytes < sizeof(float);
  const long double size = std::isfinite(scalar.expected) ? std::abs(scalar.expected) : 0;
  return difference <= floor + kSpreads * scalar.spread +
                           size * (isShortFloat ? kRelativeErrorOfShortFloats : kRelativeError);
}

std::vector<const Sample::Scalar*> Sample::differences() const {
  const std::vector<long double> floors = noiseFloors();
  std::vector<const Scalar*> wrong;
  for (std::size_t k = 0; k < scalars_.size(); ++k) {
    if (agrees(scalars_[k], floors[k % format_.count])) continue;
    if (wrong.empty() || wrong.back()->index != scalars_[k].index) wrong.push_back(&scalars_[k]);
  }
  if (!isExact_ && wrong.size() <= size() / kValuesPerOutlier) wrong.clear();
  return wrong;
}

void Sample::check() const {
  const std::vector<const Scalar*> wrong = differences();
  if (wrong.empty()) return;
  const Scalar& first = *wrong.front();
  throw WrongResult(message(
      operation_, "MIRRORED_VERIFY: at index ", first.index, " the device gave ",
      std::setprecision(format_.isInteger ? 20 : 9), format_.read(first.actual),
      " where the host computes ", first.expected, " (", wrong.size(), " of ", size(),
      " sampled values differ). Look in the function for std::complex, a call of something that "
      "lacks MIRRORED_FN, or a captured this, reference or pointer"));
}

}  // namespace mirrored::detail
