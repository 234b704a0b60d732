#pragma once

// What the benchmarks of sorts and of keyed work share.

#include <cmath>
#include <limits>

#include <mirrored/algorithms.hpp>

#include "gpu.cuh"

namespace bench {

using Keys = mirrored::MirroredVector<unsigned>;

/// A number below `bound` for each index.
struct RandomKey {
  std::uint64_t seed;
  std::uint64_t bound = std::uint64_t{1} << 32;

  MIRRORED_FN unsigned operator()(std::size_t i) const {
    return static_cast<unsigned>(bound * RandomBits{seed}(i) >> 32U);
  }
};

/// Sets each `values[i]` to `make(i)`, and waits for that.
template <class Container, std::invocable<std::size_t> Make>
void regenerate(Container& values, Make make) {
  mirrored::map(values, make, mirrored::indices(values.size()));
  values.context().synchronize();
}

template <std::invocable<std::size_t> Make>
auto generated(std::size_t count, Make make, const mirrored::Context& context = gpu()) {
  mirrored::MirroredVector<std::invoke_result_t<Make, std::size_t>> values(count, context);
  regenerate(values, make);
  return values;
}

/// A call of CUB's, with the scratch memory that it asks for.
class CubCall {
 public:
  using Queue = std::function<cudaError_t(void* scratch, std::size_t& bytes)>;

  explicit CubCall(Queue queue) : queue_(std::move(queue)), scratch_(bytesFor(queue_)) {}

  void operator()() const {
    std::size_t bytes = scratch_.bytes();
    finish(queue_(scratch_.begin(), bytes));
  }

 private:
  static std::size_t bytesFor(const Queue& queue) {
    std::size_t bytes = 0;
    check(queue(nullptr, bytes));
    return bytes;
  }

  Queue queue_;
  Raw<char> scratch_;
};

template <std::floating_point T, std::floating_point Reference>
struct Strays {
  static constexpr double kShare = 1000 * std::numeric_limits<T>::epsilon();

  const T* sums;
  const Reference* expected;

  MIRRORED_FN bool operator()(std::size_t i) const {
    return !(std::abs(sums[i] - expected[i]) <= kShare * expected[i]);
  }
};

/// Whether sums of terms that are not negative are those at `expected`, but for rounding.
template <class Container, std::floating_point Reference>
bool nearlyAgree(const Container& ours, const Reference* expected) {
  using T = typename Container::value_type;
  const auto view = ours.deviceRead();
  return sumOver(view.size(), Strays<T, Reference>{view.data(), expected}) == 0;
}

}  // namespace bench
