#pragma once

#include "mirrored/algorithms/words.hpp"

// Floats are added as integers, which is exact, and so the same in any order. The exponents that
// occur are cut into bands, each of which has a plane. A value's digits are shifted to their place
// in its band, and the word has room above them for all the values. Reading carries from plane to
// plane, and rounds once. No step uses floating-point arithmetic, so no compiler flag changes a
// bit.

namespace mirrored::detail {

/// The magnitudes of some floats, by their leading 32 bits. Two members are shifted so that what
/// they leave out wraps round to the far end.
struct Magnitudes {
  std::uint32_t belowLeast;  ///< One less than the least that is not zero.
  std::int32_t mostFinite;   ///< The most that is finite, with one added to its exponent.
  std::uint32_t most;        ///< Of all, infinities and NaNs too.
};

/// The code of `float` or `double` under `Plus`.
template <OneOf<float, double> T>
class ExactSum {
 public:
  using Word = std::uint64_t;
  static constexpr bool kTakesMax = false;
  static constexpr std::size_t kParts = std::same_as<T, float> ? 1 : 2;
  /// Beyond this, the bands would be too narrow.
  static constexpr std::size_t kMostValues = std::size_t{1} << 33;

  /// Makes `Magnitudes` of a value, and of two such.
  struct Survey {
    template <std::copy_constructible Value>
    MIRRORED_FN Magnitudes operator()(const Value& value) const {
      const Bits bits = bitCast<Bits>(static_cast<T>(value)) & ~kSign;
      const auto lead = static_cast<std::uint32_t>(bits >> kTrailingBits);
      return {static_cast<std::uint32_t>((bits - 1) >> kTrailingBits),
              static_cast<std::int32_t>(lead + kLeadUnit), lead};
    }
    MIRRORED_FN Magnitudes operator()(const Magnitudes& a, const Magnitudes& b) const {
      return {lesser(a.belowLeast, b.belowLeast), greater(a.mostFinite, b.mostFinite),
              greater(a.most, b.most)};
    }
  };

  ExactSum() = default;
  /// For up to `count` values in each bin. The bands end at the top, so that most values share one.
  ExactSum(const Magnitudes& seen, std::size_t count)
      : band_(std::min(64 - kPartDigits - static_cast<unsigned>(std::bit_width(count - 1)),
                       kWidestBand)),
        overBand_(static_cast<unsigned>(ceilDiv(1U << 16U, band_))),
        hasOthers_(seen.most / kLeadUnit == kOtherExponent) {
    const unsigned most =
        std::max(static_cast<unsigned>(std::max(seen.mostFinite, 0)) / kLeadUnit, 2U) - 1;
    const unsigned top = most + (kParts - 1) * kPartDigits;
    bands_ = (top - std::clamp(seen.belowLeast / kLeadUnit, 1U, most)) / band_ + 1;
    base_ = static_cast<int>(top + 1) - static_cast<int>(bands_ * band_);
  }

  /// The bands; then, if there are any such values, counts of +∞, −∞ and NaN.
  [[nodiscard]] std::size_t planeCount() const { return bands_ + (hasOthers_ ? 3 : 0); }

  /// A computed value may have been rounded otherwise in the survey, and so lie just outside the
  /// bands. The nearest one then takes it.
  template <std::size_t K>
  [[nodiscard]] MIRRORED_DETAIL_INLINE MIRRORED_FN Addend<Word> part(T value) const {
    const Split split(value);
    if (split.exponent == kOtherExponent && hasOthers_) [[unlikely]]
      return {bands_ + (split.digits != kLeadingOne ? 2U : split.isNegative ? 1U : 0U), K == 0};
    auto digits =
        static_cast<std::uint32_t>(split.digits >> (K * kPartDigits)) & ((1U << kPartDigits) - 1);
    const int height = static_cast<int>(split.exponent + K * kPartDigits) - base_;
    digits >>= lesser(greater(-height, 0), 31);
    const auto above = static_cast<unsigned>(greater(height, 0));
    const unsigned plane = lesser(above * overBand_ >> 16U, bands_ - 1);
    const Word word = Word{digits} << lesser(above - plane * band_, 63U);
    return {plane, split.isNegative ? 0 - word : word};
  }

  /// Gives nothing for a sum of zero, which leaves even the sign of a bin as it is.
  [[nodiscard]] MIRRORED_FN Prefix<T> read(const Word* words, std::size_t planeLength) const {
    const auto plane = [&](unsigned k) {
      return static_cast<std::int64_t>(words[k * planeLength]);
    };
    if (hasOthers_) {
      const bool isNegative = plane(bands_ + 1) != 0;
      const bool isNan = plane(bands_ + 2) != 0 || (isNegative && plane(bands_) != 0);
      if (isNan) return withSign(false, kInfinity | kLeadingOne / 2);
      if (isNegative || plane(bands_) != 0) return withSign(isNegative, kInfinity);
    }
    std::int64_t carry = 0;
    for (unsigned k = 0; k < bands_; ++k) carry = (carry + plane(k)) >> band_;
    const bool isNegative = carry < 0;
    Leading sum;
    carry = 0;
    for (unsigned k = 0; k < bands_ || carry > 0; ++k, carry >>= band_) {
      if (k < bands_) carry += isNegative ? -plane(k) : plane(k);
      sum.prepend(static_cast<Word>(carry) & ((Word{1} << band_) - 1), k * band_);
    }
    return sum.digits == 0 ? Prefix<T>() : withSign(isNegative, rounded(sum));
  }

 private:
  using Bits = Unsigned<sizeof(T)>;
  static constexpr int kDigits = std::numeric_limits<T>::digits;
  static constexpr unsigned kPartDigits = ceilDiv(kDigits, kParts);
  // A double's two parts must not share a word.
  static constexpr unsigned kWidestBand = 27;
  static constexpr Bits kLeadingOne = Bits{1} << (kDigits - 1);
  static constexpr unsigned kOtherExponent = 2 * std::numeric_limits<T>::max_exponent - 1;
  static constexpr Bits kInfinity = kOtherExponent * kLeadingOne;
  static constexpr Bits kSign = kInfinity + kLeadingOne;
  static constexpr unsigned kTrailingBits = 8 * sizeof(T) - 32;
  static constexpr std::uint32_t kLeadUnit = kLeadingOne >> kTrailingBits;  // of the exponent

  /// A value is its digits times 2 to the power of its exponent, in a unit that is the same for
  /// all. The exponent is as it is stored, except that a denormal has 1.
  struct Split {
    MIRRORED_DETAIL_INLINE MIRRORED_FN explicit Split(T value) {
      const auto bits = bitCast<Bits>(value);
      const auto stored = static_cast<unsigned>((bits & kInfinity) / kLeadingOne);
      digits = bits % kLeadingOne | (stored == 0 ? 0 : kLeadingOne);
      exponent = greater(stored, 1U);
      isNegative = bits >= kSign;
    }

    Bits digits;
    unsigned exponent;
    bool isNegative;
  };

  /// The leading digits of a long integer. The last is set if any that has been dropped was.
  struct Leading {
    static constexpr unsigned kKept = 96;

    __uint128_t digits = 0;
    unsigned dropped = 0;

    MIRRORED_FN void prepend(Word higher, unsigned position) {
      if (higher == 0) return;
      if (position > dropped + kKept) {
        const __uint128_t kept = digits >> lesser(position - kKept - dropped, 127U);
        digits = kept | ((kept << lesser(position - kKept - dropped, 127U)) != digits ? 1U : 0U);
        dropped = position - kKept;
      }
      digits |= __uint128_t{higher} << (position - dropped);
    }
  };

  /// The bits of the nearest float, or of the even one of two.
  [[nodiscard]] MIRRORED_FN Bits rounded(const Leading& sum) const {
    const auto high = static_cast<Word>(sum.digits >> 64U);
    const int length = high != 0 ? 64 + widthOf(high) : widthOf(static_cast<Word>(sum.digits));
    const int unit = base_ + static_cast<int>(sum.dropped);
    const int exponent = greater(unit + length - kDigits, 1);
    if (exponent >= static_cast<int>(kOtherExponent)) return kInfinity;
    const int surplus = exponent - unit;
    __uint128_t digits = sum.digits << greater(-surplus, 0);
    if (surplus > 0)
      digits =
          (digits + (__uint128_t{1} << (surplus - 1)) - 1 + (digits >> surplus & 1U)) >> surplus;
    return static_cast<Bits>(exponent - 1) * kLeadingOne + static_cast<Bits>(digits);
  }

  MIRRORED_FN static int widthOf(Word word) {
#ifdef __CUDA_ARCH__
    return 64 - __clzll(static_cast<long long>(word));
#else
    return static_cast<int>(std::bit_width(word));
#endif
  }
  MIRRORED_FN static Prefix<T> withSign(bool isNegative, Bits bits) {
    return Prefix<T>::of(bitCast<T>(isNegative ? bits | kSign : bits));
  }

  unsigned band_ = 1;      // the exponents in one
  unsigned overBand_ = 0;  // 2^16 / band_, rounded up
  bool hasOthers_ = false;
  unsigned bands_ = 0;
  int base_ = 0;  // the lowest exponent of the first
};

}  // namespace mirrored::detail
