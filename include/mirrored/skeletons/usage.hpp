#pragma once

#include <cstddef>

namespace mirrored::detail {

/// Text, as a template's argument.
template <std::size_t N>
struct Usage {
  constexpr Usage(const char (&given)[N]) {
    for (std::size_t k = 0; k < N; ++k) text[k] = given[k];
  }
  char text[N]{};
};

/// nvcc shortens text in its messages, but not names.
struct OperandsAreMirroredVectorsGridsOrSpansAndOutputsAreNotConst;

}  // namespace mirrored::detail

/// Adds the worst match to a skeleton's overloads, so that a call that fits none of them is refused
/// with the right form, in place of a list of unmet constraints.
#define MIRRORED_DETAIL_USAGE(name, parameters)                                                  \
  template <::mirrored::detail::Usage = #parameters,                                             \
            class =                                                                              \
                ::mirrored::detail::OperandsAreMirroredVectorsGridsOrSpansAndOutputsAreNotConst> \
  void name(...) = delete
