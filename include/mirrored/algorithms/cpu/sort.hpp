#pragma once

#include <array>
#include <vector>

#include "mirrored/algorithms/order.hpp"
#include "mirrored/skeletons/cpu/basics.hpp"

namespace mirrored::detail::cpu {

/// Copies `count` pairs, on all threads.
struct CopyPairs {
  std::size_t count;

  template <Trivial Key, Trivial Payload>
  void operator()(const Pairs<Key, Payload>& from, const Pairs<Key, Payload>& to) const {
    forEachChunk(count, [&](std::size_t, Range chunk) {
      for (std::size_t i = chunk.begin; i < chunk.end; ++i) to.set(i, from, i);
    });
  }
};

/// Writes some `places` of the merge of two runs, which end at `middle` and `end`.
template <Trivial Key, Trivial Payload, class Less>
void mergeSome(const Pairs<Key, Payload>& from, const Pairs<Key, Payload>& to, std::size_t middle,
               std::size_t end, Range places, const Less& less) {
  std::size_t a = takenFromFirst(from.keys, middle, end, places.begin, less);
  std::size_t b = middle + (places.begin - a);
  for (std::size_t i = places.begin; i < places.end; ++i) {
    const bool takesSecond = b < end && (a == middle || less(from.keys[b], from.keys[a]));
    to.set(i, from, takesSecond ? b : a);
    b += takesSecond ? 1 : 0;
    a += takesSecond ? 0 : 1;
  }
}

/// Merges two runs, on all threads.
template <Trivial Key, Trivial Payload, class Less>
void mergeTwo(const Pairs<Key, Payload>& from, const Pairs<Key, Payload>& to, std::size_t middle,
              std::size_t end, const Less& less) {
  forEachChunk(end,
               [&](std::size_t, Range chunk) { mergeSome(from, to, middle, end, chunk, less); });
}

/// A stable merge sort, in each pass of which the threads share the output evenly.
template <Trivial Key, Trivial Payload, class Less>
void sortByComparing(const Pairs<Key, Payload>& in, const Pairs<Key, Payload>& out,
                     const Pairs<Key, Payload>& other, std::size_t count, const Less& less) {
  const auto pass = [&](std::size_t k, const auto& from, const auto& to) {
    const std::size_t length = std::size_t{2} << k;
    forEachChunk(count, [&](std::size_t, Range chunk) {
      for (std::size_t first = chunk.begin / length * length; first < chunk.end; first += length) {
        const std::size_t end = std::min(length, count - first);
        mergeSome(from.from(first), to.from(first), std::min(length / 2, end), end,
                  chunk.intersect({first, first + end}).countedFrom(first), less);
      }
    });
  };
  alternate(in, out, other, std::bit_width(count - 1), CopyPairs{count}, pass);
}

/// An unsigned integer that orders as a number does. Both zeros give the same.
template <Number Key>
Unsigned<sizeof(Key)> digitsOf(Key key) {
  using Digits = Unsigned<sizeof(Key)>;
  constexpr auto kSign = static_cast<Digits>(Digits{1} << (8 * sizeof(Key) - 1));
  const auto bits = std::bit_cast<Digits>(key);
  if constexpr (std::floating_point<Key>) {
    return bits > kSign ? ~bits : bits | kSign;
  } else {
    return std::is_signed_v<Key> ? bits ^ kSign : bits;
  }
}

/// A stable radix sort by some `bits` of the keys.
template <bool Descending, Number Key, Trivial Payload>
void sortByDigits(const Pairs<Key, Payload>& in, const Pairs<Key, Payload>& out,
                  const Pairs<Key, Payload>& other, std::size_t count, Range bits) {
  constexpr std::size_t kDigitBits = 8;
  using Counts = std::array<std::size_t, 1U << kDigitBits>;
  const std::size_t length = 8 * chunkLength(count);
  std::vector<Counts> places(ceilDiv(count, length));
  const auto pass = [&](std::size_t k, const auto& from, const auto& to) {
    const auto forEachDigit = [&, shift = bits.begin + k * kDigitBits](const auto& visit) {
      parallelFor(places.size(), [&](std::size_t chunk) {
        for (std::size_t i = chunk * length, end = std::min(count, i + length); i < end; ++i) {
          const auto digit = static_cast<std::uint8_t>(digitsOf(from.keys[i]) >> shift);
          visit(i, places[chunk][Descending ? 255U - digit : digit]);
        }
      });
    };
    std::ranges::fill(places, Counts{});
    forEachDigit([](std::size_t, std::size_t& seen) { ++seen; });
    for (std::size_t digit = 0, before = 0; digit < Counts().size(); ++digit) {
      for (Counts& ofChunk : places) before += std::exchange(ofChunk[digit], before);
    }
    forEachDigit([&](std::size_t i, std::size_t& place) { to.set(place++, from, i); });
  };
  alternate(in, out, other, ceilDiv(bits.size(), kDigitBits), CopyPairs{count}, pass);
}

}  // namespace mirrored::detail::cpu
