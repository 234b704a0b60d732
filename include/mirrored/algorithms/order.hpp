#pragma once

#include <functional>

#include "mirrored/skeletons/compare.hpp"
#include "mirrored/skeletons/operators.hpp"

// How keys are compared, and how a sort holds keys and values of any type.

namespace mirrored::detail {

template <std::move_constructible T>
MIRRORED_FN constexpr bool isNan([[maybe_unused]] const T& value) {
  if constexpr (std::floating_point<T>) {
    return __builtin_isnan(value);
  } else if constexpr (ShortFloat<T>) {
    return __builtin_isnan(static_cast<float>(value));
  } else {
    return false;
  }
}

/// The order of `operator<`, with NaNs last, and with negative integers below unsigned ones.
struct Ascending {
  template <std::move_constructible A, std::move_constructible B>
  MIRRORED_FN constexpr bool operator()(const A& a, const B& b) const {
    if constexpr (std::signed_integral<A> && std::unsigned_integral<B>) {
      return a < 0 || static_cast<std::make_unsigned_t<A>>(a) < b;
    } else if constexpr (std::unsigned_integral<A> && std::signed_integral<B>) {
      return b > 0 && a < static_cast<std::make_unsigned_t<B>>(b);
    } else {
      return detail::isLess(a, b) || (isNan(b) && !isNan(a));
    }
  }
};

/// `operator==`.
struct Equal {
  template <std::move_constructible T>
  MIRRORED_FN constexpr bool operator()(const T& a, const T& b) const {
    return detail::isEqual(a, b);
  }
};

/// The unsigned integer of a size.
template <std::size_t Bytes>
  requires(std::has_single_bit(Bytes) && Bytes <= 8)
using Unsigned =
    std::tuple_element_t<std::countr_zero(Bytes),
                         std::tuple<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>>;

/// The bytes of an element, which unlike the element itself can always be made and assigned.
template <std::size_t Bytes, std::size_t Alignment>
  requires(Bytes % Alignment == 0)
struct [[gnu::may_alias]] alignas(Alignment) Opaque {
  static constexpr std::size_t kWordBytes = lesser<std::size_t>(Alignment, 8);

  Unsigned<kWordBytes> words[Bytes / kWordBytes];
};

template <Trivial T>
using OpaqueOf = Opaque<sizeof(T), alignof(T)>;

template <class Less, class T>
concept Descends = OneOf<Less, std::greater<>, std::greater<T>, std::ranges::greater>;

/// Whether `Less` is the standard library's name for `<` or `>`.
template <class Less, class T>
concept StandardOrder =
    OneOf<Less, std::less<>, std::less<T>, std::ranges::less> || Descends<Less, T>;

/// Whether `T`s come in the order of their digits, unless there is a NaN.
template <class T, class Less>
concept SortsByDigits =
    ((std::integral<T> && !std::same_as<T, bool> && sizeof(T) <= 8) || OneOf<T, float, double>) &&
    (std::same_as<Less, Ascending> || StandardOrder<Less, T>);

/// `less(a, b)`. The standard orders are none where there is a NaN, so under them too it comes
/// last.
template <std::copy_constructible Less, std::move_constructible A, std::move_constructible B>
MIRRORED_DETAIL_INLINE MIRRORED_FN bool precedes(const Less& less, const A& a, const B& b) {
  if constexpr (StandardOrder<Less, A> && std::same_as<A, B> && kMayUseMemcmp<A>) {
    return Descends<Less, A> ? detail::isLess(b, a) : detail::isLess(a, b);
  } else {
    return static_cast<bool>(less(a, b)) || (StandardOrder<Less, A> && isNan(b) && !isNan(a));
  }
}

/// Compares the `T`s that keys hold.
template <Trivial T, std::copy_constructible Less>
struct AsElements {
  Less less;

  template <Trivial Key>
  MIRRORED_DETAIL_INLINE MIRRORED_FN bool operator()(const Key& a, const Key& b) const {
    return precedes(less, bitCast<T>(a), bitCast<T>(b));
  }
};

/// Stands for the values of a sort that has none.
struct NoPayload {};

/// Keys, and the one array that a kernel moves with them.
template <Trivial Key, Trivial Payload>
struct Pairs {
  static constexpr bool kHasPayload = !std::same_as<Payload, NoPayload>;

  Key* keys;
  Payload* payload;

  /// Those from `first` on.
  [[nodiscard]] MIRRORED_FN Pairs from(std::size_t first) const {
    return {keys + first, kHasPayload ? payload + first : payload};
  }
  MIRRORED_DETAIL_INLINE MIRRORED_FN void set(std::size_t i, const Pairs& source,
                                              std::size_t k) const {
    keys[i] = source.keys[k];
    if constexpr (kHasPayload) payload[i] = source.payload[k];
  }
};

/// How many of the first `taken` keys of a stable merge come from the first of two sorted runs,
/// which lie one after the other.
template <std::unsigned_integral Index, Trivial Key, class Less>
MIRRORED_DETAIL_INLINE MIRRORED_FN Index takenFromFirst(const Key* keys, Index middle, Index end,
                                                        Index taken, const Less& less) {
  Index low = taken - lesser(taken, end - middle);
  for (Index high = lesser(taken, middle); low < high;) {
    const Index i = low + (high - low) / 2;
    less(keys[middle + (taken - 1 - i)], keys[i]) ? high = i : low = i + 1;
  }
  return low;
}

/// Has `pass(k, from, to)` move pairs between `out` and `other` so that they end in `out`. `in` is
/// only read, unless it is `out`.
template <Trivial Key, Trivial Payload, class Copy, class Pass>
void alternate(Pairs<Key, Payload> in, const Pairs<Key, Payload>& out,
               const Pairs<Key, Payload>& other, std::size_t passes, const Copy& copy,
               const Pass& pass) {
  if (passes == 0 && in.keys != out.keys) copy(in, out);
  if (passes % 2 != 0 && in.keys == out.keys) copy(out, in = other);
  for (std::size_t k = 0; k < passes; ++k) {
    const Pairs<Key, Payload>& to = (passes - k) % 2 != 0 ? out : other;
    pass(k, std::exchange(in, to), to);
  }
}

}  // namespace mirrored::detail
