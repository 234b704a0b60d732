#include "runtime/mirror/small_resizes.hpp"

#include <cstring>

#include "coherence/range_list.hpp"

namespace mirrored::detail {
namespace {

bool areZeros(const std::byte* host, Range bytes) {
  const std::byte* const first = host + bytes.begin;
  return *first == std::byte{} && std::memcmp(first, first + 1, bytes.size() - 1) == 0;
}

}  // namespace

std::vector<Range> SmallResizes::takeZeros(const Storage& storage, const Validity& validity,
                                           Range range) {
  added_ = added_.intersect({0, storage.size});
  const Range searched = added_.intersect(range);
  const std::size_t blockLength = std::size_t{1} << blockShift(storage.elementSize);
  std::vector<Range> zeros;
  validity.forEach(searched, [&](Range run, Holders holders) {
    while (holders == Holders::only(kHost) && !run.empty()) {
      const Range piece{run.begin, std::min(run.end, roundUp(run.begin + 1, blockLength))};
      if (areZeros(storage.host, piece.scaled(storage.elementSize))) appendRange(zeros, piece);
      run.begin = piece.end;
    }
  });
  if (searched.begin == added_.begin) added_.begin = searched.end;
  return zeros;
}

}  // namespace mirrored::detail
