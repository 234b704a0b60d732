#pragma once

#include <bit>
#include <climits>
#include <cmath>
#include <mirrored/algorithms.hpp>

#include "affine.hpp"
#include "spread.hpp"

// Inputs and serial models for the tests of algorithms. Each new type costs a set of GPU kernels.
namespace keyed {

using mirrored::MirroredGrid;
using mirrored::Plus;
using Floats = MirroredVector<float>;
using Maps = MirroredVector<Affine>;

inline constexpr std::size_t kKiB = 1024;
inline constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

/// Enough elements for many blocks on a GPU, or for all threads elsewhere.
inline std::size_t many() { return Context::global().isCuda() ? 3'000'017 : 400'009; }

enum class Shape : std::uint8_t { uniform, oneHot, skewed, allEqual, rising, falling };
inline constexpr std::array kShapes{Shape::uniform,  Shape::oneHot, Shape::skewed,
                                    Shape::allEqual, Shape::rising, Shape::falling};

/// Numbers from 0 that are below `bound`.
inline std::vector<int> keysOf(Chance& chance, Shape shape, std::size_t count, std::size_t bound) {
  const std::size_t hot = chance.below(bound);
  const auto keyAt = [&](std::size_t i) {
    if (shape == Shape::rising) return i * bound / count;
    if (shape == Shape::falling) return bound - 1 - i * bound / count;
    if (shape == Shape::allEqual || (shape == Shape::oneHot && chance.below(10) != 0)) return hot;
    const std::size_t halvings = shape == Shape::skewed ? chance.below(16) : 0;
    return chance.below(bound) >> halvings;
  };
  std::vector<int> keys(count);
  for (std::size_t i = 0; i < count; ++i) keys[i] = static_cast<int>(keyAt(i));
  return keys;
}

/// Rising keys, in runs of about the lengths at which a GPU changes its ways, in any order.
inline std::vector<int> awkwardRuns(Chance& chance) {
  std::vector<std::size_t> lengths(200, 1);
  for (const std::size_t length : {2U, 32U, 64U, 448U, 896U, 1792U}) {
    for (std::size_t k = 0; k < 9; ++k) lengths.push_back(length - 1 + k % 3);
  }
  std::ranges::shuffle(lengths, chance.random);
  lengths.insert(lengths.begin(),
                 {896, 448, 448, 895, 2, 447, 448, 64, 32, 32});  // at tiles' edges
  std::vector<int> keys;
  for (std::size_t k = 0; k < lengths.size(); ++k)
    keys.insert(keys.end(), lengths[k], static_cast<int>(k));
  return keys;
}

/// Some bits of a multiple of the index, plus a constant.
struct Pattern {
  std::size_t factor = 1;
  std::size_t shift = 0;
  std::size_t mask = INT_MAX;
  int plus = 0;

  MIRRORED_FN int operator()(std::size_t i) const {
    return static_cast<int>((i * factor >> shift) & mask) + plus;
  }
  [[nodiscard]] auto computed(std::size_t count) const {
    return mirrored::mapped(*this, mirrored::indices(count));
  }
  [[nodiscard]] std::vector<int> stored(std::size_t count) const {
    std::vector<int> values(count);
    for (std::size_t i = 0; i < count; ++i) values[i] = (*this)(i);
    return values;
  }
};

inline Pattern constant(int value) { return {.mask = 0, .plus = value}; }
/// Numbers in no order, below a power of two.
inline Pattern hashedBelow(std::size_t bound) { return {0x9E3779B97F4A7C15, 33, bound - 1}; }

/// Many numbers are equivalent under it.
struct ByLastDigits {
  MIRRORED_FN bool operator()(int a, int b) const { return a % 1000 > b % 1000; }
};

/// For tests of what CUB's merge sort does not survive.
inline boost::test_tools::assertion_result offGpus(boost::unit_test::test_unit_id /*test*/) {
  return !Context::global().isCuda();
}

/// Comparators that are no strict weak order.
struct Disorder {
  static constexpr int kKinds = 4;
  int kind;

  MIRRORED_FN bool operator()(int a, int b) const {
    if (kind == 0) return a <= b;
    if (kind == 1) return (a + 1) % 3 == b % 3;
    return kind == 2 || (a ^ (b >> 2)) % 2 == 0;
  }
};

/// A sum that the library cannot know for one.
struct OwnSum {
  MIRRORED_FN float operator()(float a, float b) const { return a + b; }
};

template <class Less = std::less<>>
struct NansLast {
  template <class T>
  bool operator()(T a, T b) const {
    return !std::isnan(a) && (std::isnan(b) || Less{}(a, b));
  }
};

/// A vector of these values, with any distribution, that are anywhere.
template <class T>
MirroredVector<T> placed(Chance& chance, const std::vector<T>& values) {
  MirroredVector<T> vector(values);
  chance.scatter(vector);
  return vector;
}

template <class T>
MirroredGrid<T> gridOf(const std::vector<T>& values, std::size_t rows, std::size_t width) {
  MirroredGrid<T> grid({rows, width});
  std::ranges::copy(values, grid.hostWrite().begin());
  return grid;
}

/// A vector of these values that only the devices have.
inline Ints onDevices(const std::vector<int>& values, const Context& context) {
  Ints vector(values, context);
  deviceAdd(vector, 0);
  return vector;
}

/// Sets a memory limit while it lives.
struct Limited {
  explicit Limited(std::size_t bytes) { Context::global().setMemoryLimit(bytes); }
  Limited(const Limited&) = delete;
  Limited& operator=(const Limited&) = delete;
  ~Limited() { Context::global().setMemoryLimit(SIZE_MAX); }
};

/// Everything that has moved since the counters were reset, with partial results. Resets them.
inline std::size_t takeAllBytes(const Context& context) {
  std::size_t bytes = 0;
  for (const mirrored::Stats& stats : {context.stats(), context.partialResultStats()})
    bytes += stats.toDevice.bytes + stats.toHost.bytes + stats.betweenDevices.bytes;
  context.resetStats();
  return bytes;
}

template <class Values>
auto bitsOf(const Values& values) {
  using T = typename Values::value_type;
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  std::vector<Bits> bits;
  bits.reserve(values.size());
  for (const T value : values) bits.push_back(std::bit_cast<Bits>(value));
  return bits;
}

/// Floats whose sums depend on the grouping.
inline std::vector<float> roughFloats(Chance& chance, std::size_t count) {
  std::vector<float> values = chance.values<float>(count, 1U << 24U);
  for (float& x : values) x = (x - 8e6F) / 3;
  return values;
}

/// Where each element of the stably sorted keys comes from.
template <class T, class Less = std::less<>>
std::vector<int> stableOrder(const std::vector<T>& keys, Less less = {}) {
  std::vector<int> order = counting(keys.size());
  std::ranges::stable_sort(order, less, [&](int i) { return keys[static_cast<std::size_t>(i)]; });
  return order;
}

/// Folds rows of `width` values into the rows of `out` that the index names.
template <class T, class Op>
std::vector<T> serialScatter(std::vector<T> out, const std::vector<int>& index,
                             const std::vector<T>& values, Op op, std::size_t width = 1) {
  for (std::size_t i = 0; i < index.size(); ++i) {
    for (std::size_t x = 0; x < width; ++x) {
      T& target = out[static_cast<std::size_t>(index[i]) * width + x];
      target = op(target, values[i * width + x]);
    }
  }
  return out;
}

struct TakeLast {
  template <class T>
  T operator()(const T& /*old*/, const T& value) const {
    return value;
  }
};

inline std::vector<int> serialHistogram(std::size_t bins, const std::vector<int>& index) {
  return serialScatter(std::vector<int>(bins), index, std::vector<int>(index.size(), 1), Plus{});
}

}  // namespace keyed
