#include "device/host_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "device/stale_memory.hpp"
#include "mirrored/device/errors.hpp"
#include "mirrored/device/message.hpp"
#include "mirrored/device/parallel.hpp"

namespace mirrored::detail {
namespace {

constexpr std::size_t kMapUnit = std::size_t{64} << 10;  // a multiple of every page size
// MADV_POPULATE_WRITE, which glibc before 2.35 does not name. Linux before 5.14 refuses it.
constexpr int kPopulateWrite = 23;
constexpr std::size_t kHugePage = std::size_t{2} << 20;

// Pinning costs about as much as a pageable copy of a quarter of the memory, plus a fixed price.
constexpr std::size_t kPinShare = 4;
constexpr std::size_t kPinPrice = std::size_t{16} << 20;
constexpr std::size_t kCopyPrice = std::size_t{32} << 10;

std::byte* mapPages(std::size_t bytes) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return pages == MAP_FAILED ? nullptr : static_cast<std::byte*>(pages);
}

std::byte* mapAligned(std::size_t bytes) {
  std::byte* const pages = mapPages(bytes + kHugePage);
  if (pages == nullptr) return nullptr;
  const auto address = reinterpret_cast<std::uintptr_t>(pages);
  const std::size_t lead = roundUp(address, kHugePage) - address;
  if (lead != 0) munmap(pages, lead);
  munmap(pages + lead + bytes, kHugePage - lead);
  return pages + lead;
}

// No element, and no aligned access, is larger than the piece that holds it.
std::byte* allocateSmall(std::size_t bytes) {
  const std::size_t alignment =
      std::clamp(std::bit_floor(bytes), alignof(std::max_align_t), kAlignment);
  void* memory = nullptr;
  if (posix_memalign(&memory, alignment, bytes) != 0) return nullptr;
  return static_cast<std::byte*>(std::memset(memory, 0, bytes));
}

}  // namespace

void throwNoHostRoom(std::size_t bytes) {
  throw OutOfMemory(message("allocate", "no room for ", bytes, " bytes on the host"));
}

HostMemory::HostMemory(std::size_t bytes) {
  if (bytes < kLeastPinned) {
    data_ = allocateSmall(std::max<std::size_t>(bytes, 1));
  } else {
    mapping_ = std::make_unique<Mapping>();
    mapping_->bytes = roundUp(bytes, kMapUnit);
    data_ = bytes < kHugePage ? mapPages(mappedBytes()) : mapAligned(mappedBytes());
  }
  if (data_ == nullptr) throwNoHostRoom(bytes);
}

HostMemory::~HostMemory() {
  // A GPU would go on reading the old pages in place of whatever is mapped at this address next.
  if (pinned() && !mapping_->pinnedBy->unpin(data_)) return;
  if (mapping_) {
    unpoisonMemory(data_, mappedBytes());
    munmap(data_, mappedBytes());
  } else {
    std::free(data_);
  }
}

// Huge pages halve the cost of touching and pinning everything, but touching one for the sake of
// a single block would cost as much as fifty small downloads.
void HostMemory::noteUse(Range bytes) {
  if (bytes.size() < kHugePage / 2 || mappedBytes() < kHugePage) return;
  Range& huge = mapping_->huge;
  if (huge.contains(bytes)) return;
  huge = huge.hull({bytes.begin / kHugePage * kHugePage,
                    std::min(roundUp(bytes.end, kHugePage), mappedBytes())});
  madvise(data_ + huge.begin, huge.size(), MADV_HUGEPAGE);
}

void HostMemory::prefault(Range bytes) {
  if (!mapping_ || bytes.size() > kMapUnit) return;
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t begin = bytes.begin / page * page;
  madvise(data_ + begin, bytes.end - begin, kPopulateWrite);
}

void HostMemory::touchAll() {
  noteUse({0, mappedBytes()});
  parallelFor(mappedBytes() / kHugePage,
              [&](std::size_t k) { madvise(data_ + k * kHugePage, kHugePage, kPopulateWrite); });
}

std::size_t HostMemory::pinPrice() const { return std::max(mappedBytes() / kPinShare, kPinPrice); }

void HostMemory::expectTraffic(Backend& backend, std::size_t bytes) {
  if (mapping_ && mapping_->traffic + bytes >= pinPrice()) noteTraffic(backend, bytes, 0);
}

void HostMemory::noteTraffic(Backend& backend, std::size_t bytes, std::size_t copies) {
  const std::size_t price = pinPrice();
  if (!mapping_ || mapping_->traffic >= price) return;  // a failed attempt is not repeated
  mapping_->traffic += bytes + copies * kCopyPrice;
  if (mapping_->traffic < price) return;
  noteUse({0, mappedBytes()});
  if (backend.pin(data_, mappedBytes())) mapping_->pinnedBy = &backend;
}

void HostMemory::swap(HostMemory& other) noexcept {
  std::swap(data_, other.data_);
  mapping_.swap(other.mapping_);
}

}  // namespace mirrored::detail
