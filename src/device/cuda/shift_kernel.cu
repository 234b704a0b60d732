#include "device/cuda/shift_kernel.hpp"

#include "mirrored/device/kernel_call.cuh"

// Moves memory onto itself in one pass. Words are numbered from the end towards which they move,
// and each block has a stripe of them. The first words that it writes land on the *border* of the
// stripe before: the last ones that are read there. So a first kernel puts all the borders aside.

namespace mirrored::detail {
namespace {

constexpr std::size_t kTileBytes = std::size_t{8} << 10;
constexpr std::size_t kLineBytes = 128;
static_assert(kMostShiftBytes + kLineBytes <= kTileBytes);

/// The words of a shift.
template <class Word>
  requires std::is_trivial_v<Word>
struct ShiftedWords {
  Word* to;  ///< Where word 0 would go.
  std::ptrdiff_t step;
  Range moved;  ///< It begins so that tiles are written in whole lines.
  std::size_t distance;
  std::size_t stripeLength;
  Word* borders;

  [[nodiscard]] __device__ Word& at(std::size_t word) const {
    return to[static_cast<std::ptrdiff_t>(word) * step];
  }
};

template <class Word>
  requires std::is_trivial_v<Word>
__global__ void __launch_bounds__(cuda::kThreads)
    bordersKernel(ShiftedWords<Word> words, unsigned count) {
  cuda::awaitEarlierWorkAndAdmitNext();
  const unsigned k = blockIdx.x * cuda::kThreads + threadIdx.x;
  const auto distance = static_cast<unsigned>(words.distance);
  if (k < count)
    words.borders[k] = words.at((k / distance + 1) * words.stripeLength + k % distance);
}

template <class Word>
  requires std::is_trivial_v<Word>
__global__ void __launch_bounds__(cuda::kThreads) shiftKernel(ShiftedWords<Word> words) {
  cuda::awaitEarlierWorkAndAdmitNext();
  constexpr unsigned kEach = kTileBytes / sizeof(Word) / cuda::kThreads;
  const std::size_t first = blockIdx.x * words.stripeLength;
  const std::size_t end = std::min(first + words.stripeLength, words.moved.end);
  const bool hasBorder = end != words.moved.end;
  const Word* const border = words.borders + blockIdx.x * words.distance;
  for (std::size_t tile = first; tile < end; tile += std::size_t{kEach} * cuda::kThreads) {
    const auto forEachOwn = [&](const auto& visit) {
#pragma unroll
      for (unsigned k = 0; k < kEach; ++k) {
        const std::size_t word = tile + std::size_t{k} * cuda::kThreads + threadIdx.x;
        if (word >= words.moved.begin && word < end) visit(k, word);
      }
    };
    Word own[kEach] = {};
    forEachOwn([&](unsigned k, std::size_t word) {
      const std::size_t from = word + words.distance;
      own[k] = *(hasBorder && from >= end ? border + (from - end) : &words.at(from));
    });
    __syncthreads();
    forEachOwn([&](unsigned k, std::size_t word) { words.at(word) = own[k]; });
  }
}

template <class Word>
  requires std::is_trivial_v<Word>
void submitInWords(Backend& device, const Copy& copy, std::byte* scratch) {
  const bool movesUp = copy.to > copy.from;
  const auto distanceBytes = static_cast<std::size_t>(std::abs(copy.to - copy.from));
  const auto edge = reinterpret_cast<std::uintptr_t>(movesUp ? copy.to + copy.bytes : copy.to);
  const std::size_t leadBytes = (movesUp ? -edge : edge) % kLineBytes;
  const std::size_t tiles = ceilDiv(leadBytes + copy.bytes, kTileBytes);
  const std::size_t tilesEach = ceilDiv(tiles, kShiftScratchBytes / distanceBytes);
  const std::size_t stripes = ceilDiv(tiles, tilesEach);
  std::byte* const origin =
      movesUp ? copy.to + copy.bytes + leadBytes - sizeof(Word) : copy.to - leadBytes;
  const ShiftedWords<Word> words{
      reinterpret_cast<Word*>(origin),
      movesUp ? -1 : 1,
      {leadBytes / sizeof(Word), (leadBytes + copy.bytes) / sizeof(Word)},
      distanceBytes / sizeof(Word),
      tilesEach * kTileBytes / sizeof(Word),
      reinterpret_cast<Word*>(scratch)};
  const auto submit = [&](std::size_t blocks, auto kernel, const auto&... arguments) {
    device.submit(Command{
        cuda::BoundKernel("launching a shift", device.contextId(), blocks, kernel, arguments...)
            .call()});
  };
  const auto aside = static_cast<unsigned>((stripes - 1) * words.distance);
  if (aside != 0) submit(ceilDiv(aside, cuda::kThreads), bordersKernel<Word>, words, aside);
  submit(stripes, shiftKernel<Word>, words);
}

}  // namespace

void submitShift(Backend& device, const Copy& copy, std::byte* scratch) {
  static_assert(kShiftUnit == sizeof(unsigned));
  const std::uintptr_t all = reinterpret_cast<std::uintptr_t>(copy.to) |
                             reinterpret_cast<std::uintptr_t>(copy.from) | copy.bytes;
  (all % sizeof(uint4) == 0 ? submitInWords<uint4> : submitInWords<unsigned>)(device, copy,
                                                                              scratch);
}

}  // namespace mirrored::detail
