#include "halo_plan.hpp"

namespace mirrored::detail {
namespace {

Range blockOf(const HaloShape& shape, int rank) {
  return evenShare(shape.rows, static_cast<std::size_t>(rank),
                   static_cast<std::size_t>(shape.ranks));
}

int ownerOfRow(const HaloShape& shape, std::size_t row) {
  int first = 0;
  for (int last = shape.ranks - 1; first < last;) {
    const int middle = first + (last - first) / 2;
    blockOf(shape, middle).end <= row ? first = middle + 1 : last = middle;
  }
  return first;
}

/// The rows that a block needs: those after it, and on round the end to those before it.
struct Ghosts {
  Ghosts(const HaloShape& shape, Range block) {
    const Range halo = withHalo(block, shape.radius, shape.rows);
    const std::size_t outside = shape.rows - block.size();
    const std::size_t after = shape.wraps ? std::min(shape.radius, outside) : halo.end - block.end;
    const std::size_t before =
        shape.wraps ? std::min(shape.radius, outside - after) : block.begin - halo.begin;
    layout = {block.end, after, outside - after - before};
    // A window that wraps far enough comes back to the block itself.
    count = shape.wraps && shape.radius > outside ? shape.rows : after + before;
  }

  FarRows layout;
  std::size_t count;
};

std::vector<HaloMessage> receivesOf(const HaloShape& shape, const Ghosts& ghosts) {
  std::vector<HaloMessage> messages;
  const auto [start, gapAt, gap] = ghosts.layout;
  for (std::size_t place = 0; place < ghosts.count; place += messages.back().rows.size()) {
    const std::size_t row = (start + place + (place < gapAt ? 0 : gap)) % shape.rows;
    const std::size_t most = (place < gapAt && gap != 0 ? gapAt : ghosts.count) - place;
    const int owner = ownerOfRow(shape, row);
    messages.push_back({owner, blockOf(shape, owner).intersect({row, row + most}), place});
  }
  return messages;
}

// A rank needs rows of another exactly if that needs some of its own.
std::vector<HaloMessage> sendsOf(const HaloShape& shape, int rank,
                                 const std::vector<HaloMessage>& receives) {
  std::vector<int> peers;
  peers.reserve(receives.size());
  for (const HaloMessage& receive : receives) peers.push_back(receive.peer);
  std::ranges::sort(peers);
  peers.erase(std::unique(peers.begin(), peers.end()), peers.end());

  std::vector<HaloMessage> sends;
  for (const int peer : peers) {
    for (const HaloMessage& theirs : receivesOf(shape, Ghosts(shape, blockOf(shape, peer)))) {
      if (theirs.peer == rank) sends.push_back({peer, theirs.rows, 0});
    }
  }
  return sends;
}

// Whatever is sent reaches one end of the block or the other.
std::vector<Range> packAndPlace(Range block, std::vector<HaloMessage>& sends) {
  Range head{block.begin, block.begin};
  Range tail{block.end, block.end};
  for (const HaloMessage& send : sends) {
    Range& end = send.rows.begin == block.begin ? head : tail;
    end = end.hull(send.rows);
  }
  const std::size_t between = tail.begin - std::min(tail.begin, head.end);
  for (HaloMessage& send : sends) {
    send.place = send.rows.begin - block.begin - (send.rows.begin < head.end ? 0 : between);
  }
  return between == 0 ? std::vector{block} : std::vector{head, tail};
}

}  // namespace

HaloPlan::HaloPlan(const HaloShape& shape, int rank) {
  const Range block = blockOf(shape, rank);
  const Ghosts needed(shape, block);
  ghosts = needed.layout;
  received = needed.count;
  receives = receivesOf(shape, needed);
  sends = sendsOf(shape, rank, receives);
  packed = packAndPlace(block, sends);

  const std::size_t depth = std::min(shape.radius, block.size());
  const std::size_t top = shape.wraps || block.begin > 0 ? depth : 0;
  const std::size_t bottom = shape.wraps || block.end < shape.rows ? depth : 0;
  interior = top + bottom < block.size() ? Range{top, block.size() - bottom} : Range{};
}

}  // namespace mirrored::detail
