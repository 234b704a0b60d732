#pragma once

#include <memory>
#include <span>

#include "mirrored/runtime/job.hpp"
#include "mirrored/skeletons/compiler.hpp"
#include "mirrored/skeletons/probes.hpp"
#include "mirrored/skeletons/sources.hpp"

#ifdef __CUDACC__
#include <complex>
#endif

// What the runtime must know of a user's functions, to choose where they run. nvcc compiles the
// arithmetic of libstdc++'s std::complex for a GPU without a word, and leaves it out. So a
// skeleton looks for that type in all the types of its call.

namespace mirrored::detail {
inline namespace MIRRORED_DETAIL_COMPILER {

#ifdef __CUDACC__
/// Whether `T` is a `std::complex` or a pointer to one, or has one within `Depth` levels of
/// template arguments, members of aggregates and captures of lambdas.
template <class T, int Depth = 4>
constexpr bool holdsStdComplex();

template <class T, int Depth>
inline constexpr bool kInArguments = false;
template <template <class...> class Template, class... T, int Depth>
inline constexpr bool kInArguments<Template<T...>, Depth> = (holdsStdComplex<T, Depth>() || ...);
// Such as std::array.
template <template <class, auto, auto...> class Template, class T, auto N, auto... More, int Depth>
inline constexpr bool kInArguments<Template<T, N, More...>, Depth> = holdsStdComplex<T, Depth>();
// The class that nvcc gives the host's compiler in place of a MIRRORED_FN lambda.
template <template <bool, bool, bool, class...> class Lambda, bool A, bool B, bool C,
          class... Captures, int Depth>
inline constexpr bool kInArguments<Lambda<A, B, C, Captures...>, Depth> =
    (holdsStdComplex<Captures, Depth>() || ...);

/// A probe for any member. With a `Depth`, it is an error to use it for one that holds a
/// `std::complex`.
template <int Depth = 0>
struct MemberProbe {
  template <class T>
    requires(!holdsStdComplex<T, Depth>())
  operator T() const;

  template <class T>
    requires(holdsStdComplex<T, Depth>())
  operator T() const = delete;
};

inline constexpr std::size_t kMostMembers = 64;

/// Whether one of an aggregate's members holds a `std::complex`, given that it has at most `Count`.
template <class T, int Depth, std::size_t Count = lesser(sizeof(T), kMostMembers)>
constexpr bool inMembers() {
  if constexpr (Count == 0) {
    return false;
  } else if constexpr (kTakesProbes<T, MemberProbe<>, Count>) {
    return !kTakesProbes<T, MemberProbe<Depth>, Count>;
  } else {
    return inMembers<T, Depth, Count - 1>();
  }
}

template <class T>
inline constexpr bool kPointsToStdComplex = false;
template <std::floating_point T>
inline constexpr bool kPointsToStdComplex<std::complex<T>*> = true;
template <std::floating_point T>
inline constexpr bool kPointsToStdComplex<const std::complex<T>*> = true;

template <class T>
concept CompleteClass = std::is_class_v<T> && requires { sizeof(T); };

template <std::floating_point T>
void takeStdComplex(const std::complex<T>*);

template <class T, int Depth>
constexpr bool holdsStdComplex() {
  using Bare = std::remove_cv_t<std::remove_all_extents_t<std::remove_reference_t<T>>>;
  if constexpr (Depth == 0 || !CompleteClass<Bare>) {
    return Depth != 0 && kPointsToStdComplex<Bare>;
  } else if constexpr (kInArguments<Bare, Depth - 1> ||
                       requires(Bare* value) { takeStdComplex(value); }) {
    return true;
  } else if constexpr (std::is_aggregate_v<Bare> && sizeof(Bare) >= sizeof(std::complex<float>)) {
    return inMembers<Bare, Depth - 1>();
  } else {
    return false;
  }
}
#else
template <class T>
constexpr bool holdsStdComplex() {
  return false;
}
#endif

template <std::copy_constructible F>
void addFunction(UserCode& code, const F& function) {
  code.objects.push_back(std::as_bytes(std::span(std::addressof(function), 1)));
  code.usesStdComplex = code.usesStdComplex || holdsStdComplex<F>();
}

/// Adds the functions and value types of a source, and of the `parts()` that it is made of.
template <Source S>
void addSource(UserCode& code, const S& source) {
  code.usesStdComplex = code.usesStdComplex || holdsStdComplex<ArgumentOf<S>>();
  if constexpr (requires { source.f; }) addFunction(code, source.f);
  if constexpr (requires { source.parts(); })
    std::apply([&](const auto&... part) { (addSource(code, part), ...); }, source.parts());
}

/// Describes a kernel's sources, function and operator, which work on values of the types `Values`.
template <class... Values, class... Sources, std::copy_constructible... Functions>
UserCode userCodeOf(const std::tuple<Sources...>& sources, const Functions&... functions) {
  UserCode code;
  code.usesStdComplex = (holdsStdComplex<Values>() || ...);
  (addFunction(code, functions), ...);
  std::apply([&](const auto&... source) { (addSource(code, source), ...); }, sources);
  return code;
}

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace mirrored::detail
