#include "trace/waste_finder.hpp"

#include <string_view>
#include <utility>

namespace mirrored::detail {

WasteFinder::WasteFinder(const Tracer& tracer, const Label& label, std::size_t elementSize)
    : tracer_(tracer),
      label_(label),
      elementSize_(elementSize),
      pieceLength_(ceilDiv(std::size_t{64} << 10, elementSize)) {}

void WasteFinder::noteMarked(const std::byte* host, Range range, Waste culprit) {
  for (Range rest = piecesWithin(range); !rest.empty(); ++rest.begin) {
    pieces_[rest.begin] = {hashOf(host, rest.begin), culprit};
  }
}

void WasteFinder::noteShift(const std::byte* host, std::size_t first) {
  for (auto& [number, piece] : pieces_) {
    piece.culprit = Waste::shiftedOnHost;
    if (number >= first / pieceLength_ && !piece.hasOnlyMoved)
      piece.hasOnlyMoved = piece.hash == hashOf(host, number);
  }
}

void WasteFinder::forget(Range range) {
  pieces_.erase(pieces_.lower_bound(range.begin / pieceLength_),
                pieces_.lower_bound(ceilDiv(range.end, pieceLength_)));
  evicted_.assign(range, {});
}

void WasteFinder::noteUpload(const std::byte* host, const Transfer& upload) {
  std::map<Waste, std::size_t> elements;
  for (const Range range : upload.ranges) {
    const Range within = piecesWithin(range);
    const auto end = pieces_.lower_bound(within.end);
    for (auto piece = pieces_.lower_bound(within.begin); piece != end; ++piece) {
      const auto [hash, culprit, hasOnlyMoved] = piece->second;
      if (hasOnlyMoved || hash == hashOf(host, piece->first)) elements[culprit] += pieceLength_;
    }
    evicted_.forEach(range, [&](Range run, Holders devices) {
      if (devices.has(upload.to)) elements[Waste::evicted] += run.size();
    });
    forget(range);
  }
  for (const auto& [waste, count] : elements)
    tracer_.noteWaste(label_, waste, count * elementSize_);
}

void WasteFinder::noteSentWhole(Range range, std::size_t sent) {
  constexpr std::size_t kLeastBytes = std::size_t{16} << 10;  // no better input saves on less
  if (range.size() * elementSize_ < kLeastBytes || 2 * sent < range.size()) return;
  if (std::exchange(wasSentWhole_, true))
    tracer_.noteWaste(label_, Waste::sentWhole, sent * elementSize_);
}

std::size_t WasteFinder::hashOf(const std::byte* host, std::size_t piece) const {
  const std::size_t bytes = pieceLength_ * elementSize_;
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(host) + piece * bytes, bytes});
}

Range WasteFinder::piecesWithin(Range range) const {
  const std::size_t first = ceilDiv(range.begin, pieceLength_);
  return {first, std::max(first, range.end / pieceLength_)};
}

}  // namespace mirrored::detail
