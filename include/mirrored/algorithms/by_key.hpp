#pragma once

#include "mirrored/algorithms/comparison.hpp"
#include "mirrored/algorithms/runs.hpp"

namespace mirrored {

namespace detail {

/// The combination of some consecutive values, back to the start of a run if there is one among
/// them.
template <Trivial T>
struct SinceStart {
  Copyable<T> value;
  Unsigned<lesser<std::size_t>(alignof(T), 4)> hasStart;

  MIRRORED_FN operator T() const { return detail::convertTo<T>(value); }
};

}  // namespace detail

/// @cond
template <class T>
inline constexpr bool kCopiesAsBytes<detail::SinceStart<T>> = true;
/// @endcond

namespace detail {

template <Trivial T>
struct MarkStart {
  template <std::move_constructible Value>
  MIRRORED_FN SinceStart<T> operator()(const Value& value, bool isStart) const {
    return {static_cast<Copyable<T>>(value), isStart};
  }
};

/// An operator that starts afresh with each run.
template <Trivial T, std::copy_constructible Op>
struct Restarting {
  Op op;

  MIRRORED_DETAIL_INLINE MIRRORED_FN SinceStart<T> operator()(const SinceStart<T>& a,
                                                              const SinceStart<T>& b) const {
    if (b.hasStart != 0) return b;
    return {static_cast<Copyable<T>>(op(a.value, b.value)), a.hasStart};
  }
};

inline namespace MIRRORED_DETAIL_COMPILER {

/// Throws `std::invalid_argument` if an input reads a distributed container.
template <Input... Inputs>
void checkLocal(const char* name, const Inputs&... in) {
  Operands<kOperandsOf<SourceOf<Inputs>...>> list;
  addInputs(list, 0, in...);
  refuseShared({name, list.from(), kHasGpuCode});
}

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace detail

inline namespace MIRRORED_DETAIL_COMPILER {

/// Keeps only the first of each run of equal elements, and returns the new size. `equal` is given
/// neighbours. Otherwise as `removeIf`.
template <detail::Element T, class Equal = detail::Equal>
std::size_t unique(MirroredVector<T>& v, Equal equal = {}) {
  if constexpr (detail::kMayUseMemcmp<T> &&
                detail::OneOf<Equal, std::equal_to<>, std::equal_to<T>, std::ranges::equal_to>) {
    mirrored::unique(v);
  } else if constexpr (detail::checkOrder<Equal, T, T>()) {
    detail::select<true, false>(
        "unique", v, detail::Identity(), v,
        detail::AfterPreviousInput<MirroredVector<T>, Equal>{"unique", v, std::move(equal), false});
  }
  return v.size();
}

/// Replaces the contents of both vectors by one result for each run of equal `keys`, and blocks to
/// return their number: the run's first key, and its `values` combined in the type of `outValues`.
///
/// A result has the bits that `reduce` would give for its run alone. It stays on the device where
/// the run began. The outputs may be the inputs. `OutOfMemory` leaves both as they were; the other
/// errors are those of `map`.
template <detail::Element Key, detail::Element T, detail::LocalInput Keys,
          detail::LocalInput Values, class Op = Plus>
std::size_t reduceByKey(MirroredVector<Key>& outKeys, MirroredVector<T>& outValues,
                        const Keys& keys, const Values& values, Op op = {}) {
  using namespace detail;
  constexpr bool kConverts = std::is_convertible_v<ItemOf<Keys>, Key>;
  static_assert(kConverts, "mirrored: the keys must convert to the elements of the first output");
  if constexpr (kConverts && checkOrder<Equal, ItemOf<Keys>, ItemOf<Keys>>() &&
                AccumulatorCheck<T, Op, ItemOf<Values>>::value) {
    Operands<kOperandsOf<SourceOf<Keys>, SourceOf<Values>>> list;
    Storage& keyStorage = ownStorageOf(outKeys);
    Storage& valueStorage = ownStorageOf(outValues);
    const auto sources = addInputs(list, 0, keys, values);
    const auto combine = onCopyable<T>(std::move(op));
    runKeyedReduction({"reduceByKey", list.from(), kHasGpuCode}, keyStorage, valueStorage,
                      runStepsFor<Key, Copyable<T>>("reduceByKey", combine, keys, values, sources));
  }
  return outKeys.size();
}

/// Queues an `inclusiveScan` of `values` that starts afresh with each run of equal `keys`. `out`
/// may be `values`.
template <detail::Writable Out, detail::LocalInput Keys, detail::LocalInput Values, class Op = Plus>
  requires(!detail::SharedContainer<std::remove_cvref_t<Out>>)
void inclusiveScanByKey(Out&& out, const Keys& keys, const Values& values, Op op = {}) {
  using namespace detail;
  using T = ValueOf<Out>;
  if constexpr (checkOrder<Equal, ItemOf<Keys>, ItemOf<Keys>>() &&
                AccumulatorCheck<T, Op, ItemOf<Values>>::value) {
    const char* const name = "inclusiveScanByKey";
    checkLocal(name, keys, values);
    const auto marked =
        mapped(MarkStart<T>(), values, AfterPreviousInput<Keys, Equal>{name, keys, {}, false});
    writeUnboxed(name, out, [&](const auto& dense) {
      scan<false>(name, dense, marked, Prefix<SinceStart<T>>(),
                  Restarting<T, OnCopyable<T, Op>>{onCopyable<T>(op)});
    });
  }
}

/// @cond
MIRRORED_DETAIL_USAGE(unique, (vector, equal));
MIRRORED_DETAIL_USAGE(reduceByKey, (keyVector, valueVector, keys, values, op));
MIRRORED_DETAIL_USAGE(inclusiveScanByKey, (out, keys, values, op));
/// @endcond

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace mirrored
