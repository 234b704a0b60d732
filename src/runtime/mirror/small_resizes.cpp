#include "runtime/mirror/small_resizes.hpp"

#include <cstring>

#include "coherence/range_list.hpp"
#include "mirrored/runtime/resizing.hpp"

namespace mirrored::detail {
bool areZeros(const void* memory, std::size_t bytes) {
  const auto* const first = static_cast<const std::byte*>(memory);
  return *first == std::byte{} && std::memcmp(first, first + 1, bytes - 1) == 0;
}

std::vector<Range> SmallResizes::takeZeros(const Storage& storage, const Validity& validity,
                                           Range range) {
  added_ = added_.intersect({0, storage.size});
  const Range searched = added_.intersect(range);
  const std::size_t blockLength = std::size_t{1} << blockShift(storage.elementSize);
  std::vector<Range> zeros;
  validity.forEach(searched, [&](Range run, Holders holders) {
    while (holders == Holders::only(kHost) && !run.empty()) {
      const Range piece{run.begin, std::min(run.end, roundUp(run.begin + 1, blockLength))};
      const Range bytes = piece.scaled(storage.elementSize);
      if (areZeros(storage.host + bytes.begin, bytes.size())) appendRange(zeros, piece);
      run.begin = piece.end;
    }
  });
  if (searched.begin == added_.begin) added_.begin = searched.end;
  return zeros;
}

}  // namespace mirrored::detail
