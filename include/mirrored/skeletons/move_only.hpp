#pragma once

#include "mirrored/skeletons/values.hpp"

// Kernels copy accumulators freely, so they hold one that can only be moved as its bytes.

namespace mirrored::detail {

template <MoveOnly T>
class BytesOf;

template <class T>
struct OriginalOf : std::type_identity<T> {};
template <MoveOnly T>
struct OriginalOf<BytesOf<T>> : std::type_identity<T> {};

/// The type that kernels hold in place of a `T`.
template <class T>
struct CopyableOf : std::type_identity<T> {};
template <MoveOnly T>
struct CopyableOf<T> : std::type_identity<BytesOf<T>> {};

template <class T>
using Copyable = typename CopyableOf<T>::type;
/// The inverse of `Copyable`.
template <class T>
using Original = typename OriginalOf<T>::type;

/// The value that `held` stands for.
template <std::destructible T>
MIRRORED_DETAIL_INLINE MIRRORED_FN decltype(auto) original(const T& held) {
  if constexpr (std::same_as<T, Original<T>>) {
    return held;
  } else {
    return bitCast<Original<T>>(held);
  }
}

/// `static_cast<To>(from)`, also of `BytesOf` a value. It leaves a move-only `from` as it is.
template <std::move_constructible To, class From>
MIRRORED_DETAIL_INLINE MIRRORED_FN To convertTo(From&& from) {
  using Bare = std::remove_cvref_t<From>;
  if constexpr (MoveOnly<Bare>) {
    return static_cast<To>(detail::copyOf(from));
  } else if constexpr (!std::same_as<Bare, Original<Bare>>) {
    return static_cast<To>(detail::original(from));
  } else {
    return static_cast<To>(std::forward<From>(from));
  }
}

/// A `T` that can be copied.
template <MoveOnly T>
class BytesOf {
 public:
  template <std::destructible From>
  MIRRORED_DETAIL_INLINE MIRRORED_FN explicit BytesOf(const From& from) {
    const T value = detail::convertTo<T>(from);
    memcpy(bytes_, static_cast<const void*>(std::addressof(value)), sizeof(T));
  }

 private:
  alignas(T) std::byte bytes_[sizeof(T)];
};

/// An operator on `T`s, as one on their bytes.
template <MoveOnly T, class Op>
struct OnBytesOf {
  using Inner = Op;

  Op op;

  MIRRORED_DETAIL_INLINE MIRRORED_FN BytesOf<T> operator()(const BytesOf<T>& a,
                                                           const BytesOf<T>& b) const {
    const T left = detail::original(a);
    const T right = detail::original(b);
    return BytesOf<T>(op(left, right));
  }
};

/// An operator on `T`s, as one on `Copyable<T>`s.
template <class T, class Op>
auto onCopyable(Op op) {
  if constexpr (MoveOnly<T>) {
    return OnBytesOf<T, Op>{std::move(op)};
  } else {
    return op;
  }
}

template <class T, class Op>
using OnCopyable = decltype(detail::onCopyable<T>(std::declval<Op>()));

}  // namespace mirrored::detail
