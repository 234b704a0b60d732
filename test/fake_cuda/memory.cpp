// The fake's memory, pools, peer access and copies.

#include <cstring>
#include <utility>

#include "device/backend.hpp"
#include "device/stale_memory.hpp"
#include "state.hpp"

namespace fake {
namespace {

using mirrored::detail::copyStale;
using mirrored::detail::kPoison;
using Kind = Block::Kind;

constexpr std::size_t kCardBytes = std::size_t{8} << 30;

std::shared_ptr<Block> addBlock(Kind kind, void* start, std::size_t bytes) {
  return state().blocks[start] = std::make_shared<Block>(
             Block{{currentContext()}, kind, static_cast<std::byte*>(start), bytes});
}

std::shared_ptr<Block> allocate(Kind kind, void** memory, std::size_t bytes) {
  require(bytes <= kCardBytes - bytesInUse(currentCard()), cudaErrorMemoryAllocation);
  require(posix_memalign(memory, 256, bytes) == 0, cudaErrorMemoryAllocation);
  return addBlock(kind, std::memset(*memory, kPoison, bytes), bytes);
}

std::shared_ptr<Block> blockFrom(const void* start, Kind kind,
                                 cudaError_t otherwise = cudaErrorInvalidValue) {
  std::shared_ptr<Block> block = blockAt(start);
  require(block && block->start == start && block->kind == kind, otherwise);
  return block;
}

void remove(Block& block) {
  block.isUsable = false;
  state().blocks.erase(block.start);
  if (block.kind != Kind::registered) std::free(block.start);
}

std::shared_ptr<Block> onCard(int ordinal, const void* address, std::size_t bytes) {
  std::shared_ptr<Block> block = blockAt(address);
  require(
      cardOf(address) >= 0 && blockAt(static_cast<const std::byte*>(address) + bytes - 1) == block,
      cudaErrorInvalidValue);
  if (cardOf(address) != ordinal) misuse("a copy takes one card's memory for another's");
  return block;
}

// The host's end of a copy must be wholly pageable, or wholly within one pinned block.
std::shared_ptr<Block> endOf(bool isDevice, const void* address, std::size_t bytes) {
  if (isDevice) return onCard(currentCard(), address, bytes);
  const std::byte* const last = static_cast<const std::byte*>(address) + bytes - 1;
  require(cardOf(address) < 0 && blockAt(address) == blockAt(last), cudaErrorInvalidValue);
  return blockAt(address);
}

void queueCopy(cudaStream_t stream, std::vector<std::shared_ptr<Block>> ends, void* to,
               const void* from, std::size_t bytes) {
  enqueue(stream, std::move(ends), [=] {
    copyStale(static_cast<std::byte*>(to), static_cast<const std::byte*>(from), bytes);
  });
}

}  // namespace

bool Block::isSharedWith(int reader) const {
  return pool != nullptr ? pool->isShared : machine().reachesPlainMemory[reader];
}

std::shared_ptr<Block> blockAt(const void* address) {
  const std::scoped_lock lock(state().mutex);
  const auto next = state().blocks.upper_bound(address);
  if (next == state().blocks.begin()) return nullptr;
  const std::shared_ptr<Block>& block = std::prev(next)->second;
  return std::less<const void*>()(address, block->start + block->bytes) ? block : nullptr;
}

int cardOf(const void* address) {
  const std::shared_ptr<Block> block = blockAt(address);
  return block && block->kind == Kind::device ? block->context->ordinal : -1;
}

bool isRegistered(const void* address) {
  const std::shared_ptr<Block> block = blockAt(address);
  return block && block->kind == Kind::registered;
}

std::size_t bytesInUse(int ordinal) {
  std::size_t bytes = 0;
  for (const auto& [start, block] : state().blocks) {
    if (block->kind == Kind::device && block->context->ordinal == ordinal) bytes += block->bytes;
  }
  return bytes;
}

}  // namespace fake

using namespace fake;

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return call(__func__, Needs::noCapture,
              [=] { *free = (*total = kCardBytes) - bytesInUse(currentCard()); });
}

cudaError_t cudaMalloc(void** devPtr, std::size_t size) {
  return call(__func__, Needs::noCapture, [=] { allocate(Kind::device, devPtr, size); });
}

// It waits for the card's streams, even during a capture.
cudaError_t cudaFree(void* devPtr) {
  return call(__func__, Needs::noCapture, [=] {
    finishContext();
    remove(*blockFrom(devPtr, Kind::device));
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* ptr) {
  return call(__func__, Needs::context, [=] {
    attributes->type = cardOf(ptr) >= 0 ? cudaMemoryTypeDevice
                       : blockAt(ptr)   ? cudaMemoryTypeHost
                                        : cudaMemoryTypeUnregistered;
    attributes->device = cardOf(ptr);
  });
}

// Freeing and unregistering the host's memory promise no wait, so here they make none.

cudaError_t cudaHostAlloc(void** pHost, std::size_t size, unsigned /*flags*/) {
  return call(__func__, Needs::noCapture, [=] { allocate(Kind::pinned, pHost, size); });
}

cudaError_t cudaFreeHost(void* ptr) {
  return call(__func__, Needs::noCapture, [=] { remove(*blockFrom(ptr, Kind::pinned)); });
}

cudaError_t cudaHostRegister(void* ptr, std::size_t size, unsigned /*flags*/) {
  return call(__func__, Needs::noCapture, [=] {
    const auto next = state().blocks.lower_bound(ptr);
    const bool isFree = !blockAt(ptr) && (next == state().blocks.end() ||
                                          next->first >= static_cast<std::byte*>(ptr) + size);
    require(isFree, cudaErrorHostMemoryAlreadyRegistered);
    addBlock(Kind::registered, ptr, size);
  });
}

cudaError_t cudaHostUnregister(void* ptr) {
  return call(__func__, Needs::noCapture,
              [=] { remove(*blockFrom(ptr, Kind::registered, cudaErrorHostMemoryNotRegistered)); });
}

cudaError_t cudaHostGetDevicePointer(void** pDevice, void* pHost, unsigned /*flags*/) {
  return call(__func__, Needs::context, [=] {
    require(blockAt(pHost) && cardOf(pHost) < 0, cudaErrorInvalidValue);
    *pDevice = static_cast<std::byte*>(pHost) + (isRegistered(pHost) ? kRegisteredOffset : 0);
  });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* memPool, const cudaMemPoolProps* poolProps) {
  return call(__func__, Needs::noCapture, [=] {
    require(machine().hasPools, cudaErrorNotSupported);
    if (poolProps->location.id != currentCard()) misuse("a pool is made for another card");
    *memPool = &state().pools.emplace_back(CUmemPoolHandle_st{{currentContext()}});
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t memPool) {
  return call(__func__, Needs::noCapture, [=] { valid(memPool).isDestroyed = true; });
}

// A pool here keeps nothing for reuse.

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t memPool, std::size_t /*minBytesToKeep*/) {
  return call(__func__, Needs::noCapture, [=] { valid(memPool); });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t memPool, cudaMemPoolAttr /*attr*/,
                                    void* /*value*/) {
  return cudaMemPoolTrimTo(memPool, 0);
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t memPool, cudaMemPoolAttr /*attr*/, void* value) {
  *static_cast<std::uint64_t*>(value) = 0;
  return cudaMemPoolTrimTo(memPool, 0);
}

cudaError_t cudaMallocFromPoolAsync(void** ptr, std::size_t size, cudaMemPool_t memPool,
                                    cudaStream_t stream) {
  return call(__func__, Needs::noCapture, [=] {
    require(valid(memPool).context == currentContext(), cudaErrorInvalidValue);
    const std::shared_ptr<Block> block = allocate(Kind::device, ptr, size);
    block->pool = memPool;
    block->isUsable = false;
    enqueue(stream, {}, [=] { block->isUsable = true; });
  });
}

cudaError_t cudaFreeAsync(void* devPtr, cudaStream_t hStream) {
  return call(__func__, Needs::noCapture, [=] {
    require(machine().hasPools, cudaErrorNotSupported);
    const std::shared_ptr<Block> block =
        onCard(currentCard(), blockFrom(devPtr, Kind::device)->start, 1);
    enqueue(hStream, {block}, [=] { remove(*block); });
  });
}

cudaError_t cudaDeviceCanAccessPeer(int* canAccessPeer, int device, int peerDevice) {
  return call(__func__, Needs::nothing, [=] {
    *canAccessPeer = device != peerDevice && machine().hasPeerAccess[device] ? 1 : 0;
  });
}

// It does nothing for a pool's memory.
cudaError_t cudaDeviceEnablePeerAccess(int peerDevice, unsigned /*flags*/) {
  return call(__func__, Needs::noCapture, [=] {
    require(peerDevice != currentCard() && machine().hasPeerAccess[currentCard()],
            cudaErrorInvalidDevice);
    require(!std::exchange(machine().reachesPlainMemory[currentCard()], true),
            cudaErrorPeerAccessAlreadyEnabled);
  });
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t memPool, const cudaMemAccessDesc* descList,
                                 std::size_t /*count*/) {
  return call(__func__, Needs::noCapture, [=] {
    const int reader = descList->location.id;
    require(reader != valid(memPool).context->ordinal && machine().hasPeerAccess[reader],
            cudaErrorInvalidDevice);
    memPool->isShared = true;
  });
}

cudaError_t cudaMemsetAsync(void* devPtr, int value, std::size_t count, cudaStream_t stream) {
  return call(__func__, Needs::context, [=] {
    enqueue(stream, {endOf(true, devPtr, count)}, [=] { std::memset(devPtr, value, count); });
  });
}

// Even pageable memory is read or written only when the copy has its turn.
cudaError_t cudaMemcpyAsync(void* dst, const void* src, std::size_t count, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return call(__func__, Needs::context, [=] {
    queueCopy(stream,
              {endOf(kind != cudaMemcpyDeviceToHost, dst, count),
               endOf(kind != cudaMemcpyHostToDevice, src, count)},
              dst, src, count);
  });
}

cudaError_t cudaMemcpyPeerAsync(void* dst, int dstDevice, const void* src, int srcDevice,
                                std::size_t count, cudaStream_t stream) {
  return call(__func__, Needs::context, [=] {
    const std::shared_ptr<Block> to = onCard(dstDevice, dst, count);
    const std::shared_ptr<Block> from = onCard(srcDevice, src, count);
    const bool crosses = dstDevice != srcDevice;
    if (crosses && !from->isSharedWith(dstDevice)) ++machine().peerCopiesWithoutAccess;
    const bool isDropped = to->pool != nullptr ? machine().dropsPeerCopiesIntoPools
                                               : machine().dropsPeerCopiesIntoPlainMemory;
    queueCopy(stream, {to, from}, dst, src, crosses && isDropped ? 0 : count);
  });
}
