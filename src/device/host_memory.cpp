#include "device/host_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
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

std::byte* allocateSmall(std::size_t bytes) {
  void* memory = std::aligned_alloc(kAlignment, roundUp(bytes, kAlignment));
  return static_cast<std::byte*>(memory == nullptr ? nullptr : std::memset(memory, 0, bytes));
}

}  // namespace

void throwNoHostRoom(std::size_t bytes) {
  throw OutOfMemory(message("allocate", "no room for ", bytes, " bytes on the host"));
}

HostMemory::HostMemory(std::size_t bytes) {
  if (bytes < kLeastPinned) {
    data_ = allocateSmall(std::max<std::size_t>(bytes, 1));
  } else {
    mappedBytes_ = roundUp(bytes, kMapUnit);
    data_ = bytes < kHugePage ? mapPages(mappedBytes_) : mapAligned(mappedBytes_);
  }
  if (data_ == nullptr) throwNoHostRoom(bytes);
}

HostMemory::~HostMemory() {
  // A GPU would go on reading the old pages in place of whatever is mapped at this address next.
  if (pinnedBy_ != nullptr && !pinnedBy_->unpin(data_)) return;
  if (mappedBytes_ != 0) {
    unpoisonMemory(data_, mappedBytes_);
    munmap(data_, mappedBytes_);
  } else {
    std::free(data_);
  }
}

// Huge pages halve the cost of touching and pinning everything, but touching one for the sake of
// a single block would cost as much as fifty small downloads.
void HostMemory::noteUse(Range bytes) {
  if (bytes.size() < kHugePage / 2 || mappedBytes_ < kHugePage || huge_.contains(bytes)) return;
  huge_ = huge_.hull(
      {bytes.begin / kHugePage * kHugePage, std::min(roundUp(bytes.end, kHugePage), mappedBytes_)});
  madvise(data_ + huge_.begin, huge_.size(), MADV_HUGEPAGE);
}

void HostMemory::prefault(Range bytes) {
  if (mappedBytes_ == 0 || bytes.size() > kMapUnit) return;
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t begin = bytes.begin / page * page;
  madvise(data_ + begin, bytes.end - begin, kPopulateWrite);
}

void HostMemory::touchAll() {
  noteUse({0, mappedBytes_});
  parallelFor(mappedBytes_ / kHugePage,
              [&](std::size_t k) { madvise(data_ + k * kHugePage, kHugePage, kPopulateWrite); });
}

std::size_t HostMemory::pinPrice() const { return std::max(mappedBytes_ / kPinShare, kPinPrice); }

void HostMemory::expectTraffic(Backend& backend, std::size_t bytes) {
  if (traffic_ + bytes >= pinPrice()) noteTraffic(backend, bytes, 0);
}

void HostMemory::noteTraffic(Backend& backend, std::size_t bytes, std::size_t copies) {
  const std::size_t price = pinPrice();
  if (mappedBytes_ == 0 || traffic_ >= price) return;  // a failed attempt is not repeated
  traffic_ += bytes + copies * kCopyPrice;
  if (traffic_ < price) return;
  noteUse({0, mappedBytes_});
  if (backend.pin(data_, mappedBytes_)) pinnedBy_ = &backend;
}

void HostMemory::swap(HostMemory& other) noexcept {
  std::swap(data_, other.data_);
  std::swap(mappedBytes_, other.mappedBytes_);
  std::swap(huge_, other.huge_);
  std::swap(traffic_, other.traffic_);
  std::swap(pinnedBy_, other.pinnedBy_);
}

}  // namespace mirrored::detail
