#pragma once

#include "mirrored/algorithms/cpu/sort.hpp"
#include "mirrored/algorithms/sorting.hpp"
#include "mirrored/skeletons/divisor.hpp"
#include "mirrored/skeletons/inputs/integers.hpp"
#ifdef __CUDACC__
#include "mirrored/algorithms/cuda/merge.cuh"
#include "mirrored/algorithms/cuda/sort.cuh"
#endif

// The kernels behind `SortSteps`.

namespace mirrored::detail {

/// Gives each record its own place.
struct NumberRecords {
  Place* places;

  template <class Op>
  MIRRORED_FN void operator()(const Op& /*op*/, std::size_t i) const {
    places[i] = static_cast<Place>(i);
  }
};

/// Where the elements of a column are and go.
struct ColumnMove {
  const std::byte* from = nullptr;
  std::byte* to = nullptr;

  [[nodiscard]] std::uintptr_t addressBits() const {
    return reinterpret_cast<std::uintptr_t>(from) | reinterpret_cast<std::uintptr_t>(to);
  }
};

/// Copies one word of a column, from the record that `places` names, or with none from its own. A
/// second column of the same width shares the look at the places.
template <Trivial Word>
struct MoveWord {
  ColumnMove first;
  ColumnMove second;
  const Place* places;
  std::size_t width;
  Divisor byWidth{width};

  template <class Op>
  MIRRORED_FN void operator()(const Op& /*op*/, std::size_t i) const {
    const std::size_t record = byWidth.into(i);
    const std::size_t k = places == nullptr ? i : (places[record] - record) * width + i;
    const Word word = reinterpret_cast<const Word*>(first.from)[k];
    if (second.from != nullptr)
      reinterpret_cast<Word*>(second.to)[i] = reinterpret_cast<const Word*>(second.from)[k];
    reinterpret_cast<Word*>(first.to)[i] = word;
  }
};

/// Finds the place of one sample in the stable merge of some runs.
template <Trivial Key, class Less>
struct PlaceSample {
  const Key* keys;
  Span<const std::size_t> ends;
  Place* places;
  Less less;

  template <class Op>
  MIRRORED_FN void operator()(const Op& /*op*/, std::size_t i) const {
    std::size_t place = 0;
    Range run;
    for (const std::size_t end : ends) {
      run = {run.end, end};
      const auto follows = [&](std::size_t k) {
        return k < i ? less(keys[i], keys[k]) : !less(keys[k], keys[i]);
      };
      place += (run.contains({i, i + 1}) ? i : firstWhere(run, follows)) - run.begin;
    }
    places[i] = static_cast<Place>(place);
  }
};

/// What is to be known of the bits of some floats. Their digits are their bits only if none is
/// negative.
template <std::floating_point Key>
struct SurveyFloats {
  using Word = Unsigned<sizeof(Key)>;
  struct Bits {
    Word set;   ///< In any.
    Word most;  ///< Without the sign.
  };

  MIRRORED_FN Bits operator()(Key key) const {
    const Word bits = bitCast<Word>(key);
    return {bits, bits & (~Word{0} >> 1U)};
  }
  MIRRORED_FN Bits operator()(const Bits& a, const Bits& b) const {
    return {a.set | b.set, greater(a.most, b.most)};
  }
  static KeyHints hintsOf(const Bits& all) {
    const bool hasSign = all.set >> (8 * sizeof(Key) - 1) != 0;
    return {hasSign ? KeyHints().varying : all.set,
            all.most > bitCast<Word>(std::numeric_limits<Key>::infinity())};
  }
};

/// The same for integers.
template <std::integral Key>
struct SurveyIntegers {
  using Word = Unsigned<greater(sizeof(Key), sizeof(std::uint32_t))>;
  struct Bits {
    Word set;    ///< In any.
    Word clear;  ///< In any.
    Word least;
    Word most;
  };

  MIRRORED_FN Bits operator()(Key key) const {
    const Word bits = bitCast<Unsigned<sizeof(Key)>>(key);
    return {bits, ~bits, bits, bits};
  }
  MIRRORED_FN Bits operator()(const Bits& a, const Bits& b) const {
    return {a.set | b.set, a.clear | b.clear, lesser(a.least, b.least), greater(a.most, b.most)};
  }
  static KeyHints hintsOf(const Bits& all) {
    return {.varying = all.set & all.clear,
            .bounds = {toIndex(static_cast<Key>(all.least)), toIndex(static_cast<Key>(all.most))}};
  }
};

inline namespace MIRRORED_DETAIL_COMPILER {

/// Sorts or merges records with keys of type `T`. With `Permutes`, the payload is their places.
template <Trivial T, Trivial Payload, bool Permutes, class Less>
struct OrderKernel {
  static constexpr bool kByDigits = SortsByDigits<T, Less>;
  static constexpr bool kMayCompare = !kByDigits || std::floating_point<T>;
  using Key = std::conditional_t<kByDigits, T, OpaqueOf<T>>;
  using Both = Pairs<Key, Payload>;

  AsElements<T, Less> less;
  Ordering ordering;

  [[nodiscard]] UserCode userCode() const { return userCodeOf<T>(std::tie(), less.less); }

  void operator()(const Launch& launch) const {
    Spare spare(launch.operands[0], ordering.count, sizeof(T));
    Both in{reinterpret_cast<Key*>(inputOf(launch, 0)), nullptr};
    Both out{reinterpret_cast<Key*>(outputOf(launch, 0)), nullptr};
    if constexpr (Permutes) {
      out.payload = spare.take<Payload>();
      in.payload = in.keys == out.keys ? out.payload : spare.take<Payload>();
      forEachStep<int, kLightSteps>(launch, ordering.count, Identity(),
                                    NumberRecords{reinterpret_cast<Place*>(in.payload)});
    } else if constexpr (Both::kHasPayload) {
      in.payload = reinterpret_cast<Payload*>(inputOf(launch, 1));
      out.payload = reinterpret_cast<Payload*>(outputOf(launch, 1));
    }
    order(launch, in, out, spare);
    if constexpr (Permutes)
      permuteValues(launch, reinterpret_cast<Place*>(out.payload), spare.rest().data());
  }

 private:
  static std::byte* outputOf(const Launch& launch, std::size_t column) {
    return launch.operands[2 + 2 * column].data;
  }
  static std::byte* inputOf(const Launch& launch, std::size_t column) {
    const Placed* const both = launch.operands + 1 + 2 * column;
    if (both[0].data != nullptr) return both[0].data;
    return both[1].old != nullptr ? both[1].old : both[1].data;
  }
  static Both takeFrom(Spare& spare) {
    return {spare.take<Key>(), Both::kHasPayload ? spare.take<Payload>() : nullptr};
  }
  [[nodiscard]] Range bits() const { return ordering.hints.bitsIn(sizeof(T)); }

  void order([[maybe_unused]] const Launch& launch, const Both& in, const Both& out,
             Spare spare) const {
#ifdef __CUDACC__
    if (launch.gpu != nullptr) return orderOn(*launch.gpu, in, out, spare);
#endif
    const Both other = takeFrom(spare);
    if (!ordering.ends.empty()) {
      return merge(in, out, other, cpu::CopyPairs{ordering.count},
                   [&](const auto&... runs) { cpu::mergeTwo(runs..., less); });
    }
    if constexpr (kByDigits) {
      if (!ordering.hints.hasNan)
        return cpu::sortByDigits<Descends<Less, T>>(in, out, other, ordering.count, bits());
    }
    if constexpr (kMayCompare) cpu::sortByComparing(in, out, other, ordering.count, less);
  }

#ifdef __CUDACC__
  void orderOn(Gpu& gpu, const Both& in, const Both& out, Spare spare) const {
    const auto count = static_cast<Place>(ordering.count);
    if constexpr (sizeof(T) <= cuda::kMostMergedBytes) {
      const auto mergeTwo = [&](const Both& from, const Both& to, std::size_t middle,
                                std::size_t end) {
        cuda::mergeTwo(gpu, from, to, static_cast<Place>(middle), static_cast<Place>(end), less);
      };
      if (!ordering.ends.empty())
        return merge(in, out, takeFrom(spare), cuda::CopyPairs{gpu, count}, mergeTwo);
    }
    // Runs of larger keys are merged by sorting them again.
    if constexpr (kByDigits) {
      if (!ordering.hints.hasNan)
        return cuda::sortByDigits<Descends<Less, T>>(gpu, in, out, spare, count, bits());
    }
    if constexpr (kMayCompare) cuda::sortByComparing(gpu, in, out, spare, count, less);
  }
#endif

  /// Each pass merges neighbours, and so halves the runs.
  template <class Copy, class MergeTwo>
  void merge(const Both& in, const Both& out, const Both& other, const Copy& copy,
             const MergeTwo& mergeTwo) const {
    const std::size_t runs = ordering.ends.size();
    const auto startOf = [&](std::size_t run) {
      return run == 0 ? 0 : ordering.ends[std::min(run, runs) - 1];
    };
    alternate(in, out, other, std::bit_width(runs - 1), copy,
              [&](std::size_t pass, const Both& from, const Both& to) {
                const std::size_t step = std::size_t{1} << pass;
                for (std::size_t run = 0; run < runs; run += 2 * step) {
                  const std::size_t first = startOf(run);
                  mergeTwo(from.from(first), to.from(first), startOf(run + step) - first,
                           startOf(run + 2 * step) - first);
                }
              });
  }

  void permuteValues(const Launch& launch, const Place* places, std::byte* spare) const {
    const std::vector<std::size_t>& bytes = ordering.columnBytes;
    const auto moveOf = [&](std::size_t k) {
      return ColumnMove{inputOf(launch, k), outputOf(launch, k)};
    };
    const auto isInPlace = [&](std::size_t k) { return inputOf(launch, k) == outputOf(launch, k); };
    for (std::size_t k = 1; k < bytes.size(); ++k) {
      if (isInPlace(k)) {
        move(launch, {inputOf(launch, k), spare}, {}, places, bytes[k]);
        move(launch, {spare, outputOf(launch, k)}, {}, nullptr, bytes[k]);
      } else if (k + 1 < bytes.size() && bytes[k + 1] == bytes[k] && !isInPlace(k + 1)) {
        move(launch, moveOf(k), moveOf(k + 1), places, bytes[k]);
        ++k;
      } else {
        move(launch, moveOf(k), {}, places, bytes[k]);
      }
    }
  }

  /// In the widest words that the addresses allow.
  void move(const Launch& launch, ColumnMove first, ColumnMove second, const Place* places,
            std::size_t bytes) const {
    const std::uintptr_t all = bytes | first.addressBits() | second.addressBits();
    const auto tryWords = [&]<std::size_t Size>(std::integral_constant<std::size_t, Size>) {
      using Word = Opaque<Size, Size>;
      if (all % Size != 0) return false;
      forEachStep<int, Size == 16 ? 2 : kLightSteps>(
          launch, ordering.count * (bytes / Size), Identity(),
          MoveWord<Word>{first, second, places, bytes / Size});
      return true;
    };
    if (bytes == 0 || tryWords(std::integral_constant<std::size_t, 16>())) return;
    if (!tryWords(std::integral_constant<std::size_t, 4>()))
      tryWords(std::integral_constant<std::size_t, 1>());
  }
};

template <Trivial T, class Less>
struct PlaceSamplesKernel {
  AsElements<T, Less> less;

  [[nodiscard]] UserCode userCode() const { return userCodeOf<T>(std::tie(), less.less); }

  void operator()(const Launch& launch) const {
    const Placed* const all = launch.operands;
    forEachStep<int>(launch, all[0].items.size(), Identity(),
                     PlaceSample<OpaqueOf<T>, AsElements<T, Less>>{
                         reinterpret_cast<const OpaqueOf<T>*>(all[0].data),
                         {reinterpret_cast<const std::size_t*>(all[1].data), all[1].items.size()},
                         reinterpret_cast<Place*>(all[2].data),
                         less});
  }
};

/// `SortSteps::survey`.
template <std::semiregular Survey, Number Key>
KeyHints surveyKeys(const Job& job) {
  return Survey::hintsOf(reduceJob<typename Survey::Bits, Survey>(job, Elements<Key>()));
}

/// Whether values of this type go through a sort with their keys.
template <class T>
concept RidesAlong = (sizeof(T) == 4 || sizeof(T) == 8) && alignof(T) == sizeof(T);

/// The steps for keys of type `T`. `Value` is the type of the only other column, if that has one
/// element for each key; `NoPayload` if there is none; and otherwise `void`.
template <Trivial T, class Value, class Less>
SortSteps sortStepsFor(const Less& less) {
  const auto stepsWith = [&]<class Payload, bool Permutes>(std::type_identity<Payload>,
                                                           std::bool_constant<Permutes>) {
    return SortSteps{
        .order =
            [less](const Job& job, const Ordering& ordering) {
              runMap(job, OrderKernel<T, Payload, Permutes, Less>{{less}, ordering});
            },
        .place = [less](const Job& job) { runMap(job, PlaceSamplesKernel<T, Less>{{less}}); },
        .hasFloatKeys = std::floating_point<T>,
        .permutes = Permutes,
        .descends = Descends<Less, T>};
  };
  SortSteps steps;
  if constexpr (std::same_as<Value, NoPayload>) {
    steps = stepsWith(std::type_identity<NoPayload>(), std::false_type());
  } else if constexpr (RidesAlong<Value>) {
    steps = stepsWith(std::type_identity<OpaqueOf<Value>>(), std::false_type());
  } else {
    steps = stepsWith(std::type_identity<OpaqueOf<Place>>(), std::true_type());
  }
  if constexpr (SortsByDigits<T, Less> && std::floating_point<T>) {
    steps.survey = surveyKeys<SurveyFloats<T>, T>;
  } else if constexpr (SortsByDigits<T, Less>) {
    steps.survey = surveyKeys<SurveyIntegers<T>, T>;
  }
  return steps;
}

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace mirrored::detail
