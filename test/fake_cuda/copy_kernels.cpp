// The library's own kernels. With these defined, the linker leaves out the ones that nvcc made.

#include <algorithm>
#include <array>
#include <cstring>

#include "device/cuda/copy_kernel.hpp"
#include "device/cuda/shift_kernel.hpp"
#include "device/stale_memory.hpp"
#include "kernels.hpp"
#include "mirrored/device/cuda_check.hpp"

namespace fake {
namespace {

using mirrored::detail::Copy;

void copyAll(std::span<const Copy> copies) {
  for (const auto& [to, from, bytes] : copies) {
    from == nullptr ? static_cast<void>(std::memset(to, 0, bytes))
                    : mirrored::detail::copyStale(onHost(to), onHost(from), bytes);
  }
}

struct CarriedCopies {
  std::array<Copy, mirrored::detail::kMostHeldCopies> copies;
  std::size_t count;

  static constexpr std::size_t kSizes[] = {sizeof(copies), sizeof(count)};

  static Work bind(const void* arguments) {
    const auto& carried = *static_cast<const CarriedCopies*>(arguments);
    const std::vector copies(carried.copies.data(), carried.copies.data() + carried.count);
    Work work{{}, [copies] { copyAll(copies); }};
    for (const Copy& copy : copies) {
      work.memory.push_back(copy.to);
      work.peerMemory.push_back(copy.from);
    }
    return work;
  }
};

struct InlineCopy {
  std::byte* to;
  std::size_t count;
  std::array<std::byte, mirrored::detail::kMaxInlineBytes> bytes;

  static constexpr std::size_t kSizes[] = {sizeof(to), sizeof(count), sizeof(bytes)};

  static Work bind(const void* arguments) {
    const auto& copy = *static_cast<const InlineCopy*>(arguments);
    return {{copy.to}, [copy] { std::copy_n(copy.bytes.data(), copy.count, copy.to); }};
  }
};

struct Shift {
  Copy copy;

  static constexpr std::size_t kSizes[] = {sizeof(copy)};

  static Work bind(const void* arguments) {
    const Copy copy = static_cast<const Shift*>(arguments)->copy;
    return {{copy.to, copy.from}, [copy] { std::memmove(copy.to, copy.from, copy.bytes); }};
  }
};

template <class Arguments>
void submit(mirrored::detail::Backend& device, std::size_t blocks, const Arguments& arguments) {
  const Code code{Arguments::kSizes, Arguments::kSizes, Arguments::bind};
  device.submit({callOf(code, blocks, std::as_bytes(std::span(&arguments, 1)))});
}

}  // namespace
}  // namespace fake

namespace mirrored::detail {

void launchCopyKernel(std::span<const Copy> copies, cudaStream_t stream) {
  std::vector<const void*> memory{copies.data()};
  for (const Copy& copy : copies) memory.insert(memory.end(), {copy.to, copy.from});
  // It reads the list when it runs.
  checkCuda(fake::launch(stream, memory, [copies] { fake::copyAll(copies); }),
            "launching scattered copies");
}

bool trySubmitCopies(Backend& device, std::span<const Copy> copies) {
  constexpr std::size_t kMostBlocks = 2048;
  std::size_t pieces = 0;
  for (const Copy& copy : copies) pieces = std::max(pieces, ceilDiv(copy.bytes, kPieceBytes));
  if (pieces == 0 || copies.size() * pieces > kMostBlocks) return false;
  if (copies.size() > kMostHeldCopies) fake::misuse("a kernel cannot carry so many copies");
  fake::CarriedCopies carried{{}, copies.size()};
  std::ranges::copy(copies, carried.copies.begin());
  fake::submit(device, copies.size() * pieces, carried);
  return true;
}

void submitInlineCopy(Backend& device, const Copy& copy) {
  fake::InlineCopy carried{copy.to, copy.bytes, {}};
  std::copy_n(copy.from, copy.bytes, carried.bytes.begin());
  fake::submit(device, 1, carried);
}

void submitShift(Backend& device, const Copy& copy, std::byte* /*scratch*/) {
  const auto distance = static_cast<std::size_t>(std::abs(copy.to - copy.from));
  if (distance > kMostShiftBytes || (distance | copy.bytes) % kShiftUnit != 0)
    fake::misuse("the kernel cannot make such a shift");
  fake::submit(device, 1, fake::Shift{copy});
}

}  // namespace mirrored::detail
