#pragma once

#include <algorithm>
#include <vector>

#include "coherence/holders.hpp"
#include "coherence/range_map.hpp"

namespace mirrored::detail {

/// Where each element is current. No element is without a holder.
using Validity = RangeMap<Holders>;

/// A `Validity` that enters the host's writes only when it is next looked at. Scattered writes
/// then go in sorted, which spares each of them a search.
class LazyValidity {
 public:
  explicit LazyValidity(Holders everywhere) : validity_(everywhere) {}

  void noteHostWrite(Range range) {
    if (hostWrites_.size() == kMaxNoted) settled();
    hostWrites_.push_back(range);
  }

  Validity& settled() {
    std::ranges::sort(hostWrites_, {}, &Range::begin);
    for (const Range range : hostWrites_) validity_.assign(range, Holders::only(kHost));
    if (!hostWrites_.empty()) hostWrites_ = std::vector<Range>();
    return validity_;
  }

 private:
  static constexpr std::size_t kMaxNoted = 4096;

  Validity validity_;
  std::vector<Range> hostWrites_;
};

}  // namespace mirrored::detail
