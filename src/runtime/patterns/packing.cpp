#include "runtime/patterns/packing.hpp"

#include <cstring>

#include "mirrored/runtime/resizing.hpp"
#include "runtime/mirror/device_access.hpp"
#include "runtime/mirror/host_access.hpp"

namespace mirrored::detail {
namespace {

constexpr std::size_t kMostPackedCopies = 8;

Range targetOf(const Move& move) { return Range{0, move.from.size()}.shifted(move.to); }

Range sourceHullOf(std::span<const Move> moves) {
  return moves.front().from.hull(moves.back().from);
}

/// Calls `visit(move)` for what sorted `moves` take from `run`.
template <std::invocable<Move> Visit>
void forEachMoveFrom(std::span<const Move> moves, Range run, const Visit& visit) {
  auto move =
      std::ranges::upper_bound(moves, run.begin, {}, [](const Move& m) { return m.from.end; });
  for (; move != moves.end() && move->from.begin < run.end; ++move) {
    const Range from = move->from.intersect(run);
    visit({from, move->to + (from.begin - move->from.begin)});
  }
}

std::vector<Range> targetsOf(std::span<const Move> moves) {
  std::vector<Range> targets;
  for (const Move& move : moves) appendRange(targets, targetOf(move));
  return targets;
}

/// The moves that each memory is to make. Zeros need none.
std::map<Memory, std::vector<Move>> shareOut(Mirror& source, std::span<const Move> moves,
                                             Memory reader) {
  const Holders peers = isDevice(reader) ? source.runtime().device(reader).peers : Holders();
  std::map<Memory, std::vector<Move>> shares;
  source.validity().forEach(sourceHullOf(moves), [&](Range run, Holders holders) {
    if (holders.has(kZeros)) return;
    const Holders near = holders.among(peers);
    const Memory packer = holders.has(reader) ? reader : (near.empty() ? holders : near).first();
    std::vector<Move>* share = nullptr;
    forEachMoveFrom(moves, run, [&](const Move& move) {
      if (share == nullptr) share = &shares[packer];
      share->push_back(move);
    });
  });
  return shares;
}

/// Returns false if `device` has no room beside what it holds of the source.
bool tryPackOn(Memory device, Mirror& source, std::span<const Move> moves, Mirror& target,
               const char* operation) {
  Runtime& runtime = source.runtime();
  Backend& backend = runtime.device(device).backend;
  Stream& work = backend.stream(Lane::work);
  std::vector<std::pair<Range, Hold>> sources;
  source.devices().forEach(device, sourceHullOf(moves), [&](Range run, Allocation&) {
    sources.emplace_back(run, source.devices().find(device, run));
  });
  const std::vector<Range> written = targetsOf(moves);
  DeviceAccess access(operation);
  access.add({.mirror = &target,
              .device = device,
              .range = hullOf(written),
              .access = Access::write,
              .stream = &work,
              .written = written});
  if (!access.tryOpen()) return false;

  const std::size_t size = source.elementSize();
  std::vector<Copy> copies;
  copies.reserve(moves.size());
  for (const auto& piece : sources) {
    piece.second->uses().orderBefore(work, piece.first, Access::read);
    forEachMoveFrom(moves, piece.first, [&](const Move& move) {
      copies.push_back({access.data(0) + (move.to - written.front().begin) * size,
                        piece.second->at(move.from.begin), move.from.size() * size});
    });
  }
  const auto describe = [&] {
    return describeCopies(target.label(), device, device, Track::work, written, size);
  };
  queueOrDrain(runtime, work, describe,
               [&] { backend.copy(Route::local, copies, false, Lane::work); });
  const Fence done = work.markExactly();
  for (const auto& [run, hold] : sources) hold->uses().add(run, Access::read, done);
  access.commit(0, done);
  return true;
}

/// Downloads the moves' sources where the host lacks them.
void packOnHost(Lock& lock, Mirror& source, std::span<const Move> moves, Mirror& target,
                const char* operation) {
  if (!isCurrent(source.validity(), sourceHullOf(moves), kHost)) {
    std::vector<Range> runs;
    for (const Move& move : moves) appendRange(runs, move.from);
    source.fetchRuns(runs, kHost);
  }
  while (waitForHost(source, lock, sourceHullOf(moves), Access::read)) {
  }
  for (const Range run : targetsOf(moves)) acquireHost(target, lock, run, Access::write, operation);
  for (const Move& move : moves) {
    std::memcpy(target.host().at(move.to), source.host().at(move.from.begin),
                source.bytesOf(move.from).size());
  }
}

}  // namespace

Lack lackOf(Storage& array, Range range, Memory reader) {
  Mirror& mirror = array.mirror();
  const Lock lock = mirror.runtime().lock();
  mirror.collectHostWrites(range);
  Lack lack;
  mirror.validity().allLacking(range, reader, [&](Range run, Holders holders) {
    if (isDevice(reader) || !holders.has(kZeros)) lack.elements += run.size();
    lack.isOnHost = lack.isOnHost && (holders.has(kHost) || holders.has(kZeros));
    return true;
  });
  return lack;
}

std::size_t roomOn(const Worker& worker) {
  const Lock lock = worker.runtime->lock();
  return isDevice(worker.memory) ? worker.runtime->device(worker.memory).ceiling() : SIZE_MAX;
}

std::size_t sizeOf(std::span<const Range> runs) {
  std::size_t size = 0;
  for (const Range run : runs) size += run.size();
  return size;
}

std::vector<Move> movesOf(std::span<const Range> runs, Range block, std::size_t first) {
  std::vector<Move> moves;
  moves.reserve(runs.size());
  std::size_t packed = 0;
  for (const Range run : runs) {
    const Range own = run.intersect(block);
    if (!own.empty())
      moves.push_back(
          {own.countedFrom(block.begin).shifted(first), packed + (own.begin - run.begin)});
    packed += run.size();
  }
  return moves;
}

std::shared_ptr<Storage> makePackedArray(Storage& source, std::size_t count) {
  return makeBlank(source.context(), source.mirror().label().text() + " (packed)",
                   source.elementSize, count, "packing");
}

void pack(Storage& source, std::span<const Move> moves, Storage& target, Memory reader,
          const char* operation) {
  assignZeros(target, target.size, operation);
  if (moves.empty()) return;
  Mirror& from = source.mirror();
  Call lock(from.runtime(), operation);
  from.collectHostWrites(sourceHullOf(moves));
  auto shares = shareOut(from, moves, reader);
  // The host comes last, because it releases the lock, after which a device may have evicted.
  std::erase_if(shares, [&](const auto& share) {
    return isDevice(share.first) &&
           tryPackOn(share.first, from, share.second, target.mirror(), operation);
  });
  for (const auto& [memory, own] : shares) packOnHost(lock, from, own, target.mirror(), operation);
}

std::shared_ptr<Storage> Packing::valuesOf(Storage& source, std::size_t first, Memory reader,
                                           const char* operation) {
  const Range hull = hullOf(runs_);
  const Version now = versionOf(source, hull.shifted(first));
  const std::scoped_lock lock(mutex_);
  auto copy = std::ranges::find_if(
      copies_, [&](const Copy& kept) { return kept.array == now.array && kept.first == first; });
  if (copy == copies_.end()) {
    if (copies_.size() == kMostPackedCopies) copies_.pop_back();
    copies_.push_front({now.array, first, makePackedArray(source, size_)});
    copy = copies_.begin();
  }
  if (copy->writes != now.writes) {
    copy->writes.reset();
    // Another thread's call may be about to read the old values, if the write was elsewhere.
    // Counting handles orders nothing, but dropping a second one orders this after their last use.
    const bool isInUse = std::shared_ptr(copy->values).use_count() > 2;
    if (isInUse) copy->values = makePackedArray(source, size_);
    pack(source, movesOf(runs_, {0, hull.end}, first), *copy->values, reader, operation);
    copy->writes = now.writes;
  }
  return copy->values;
}

}  // namespace mirrored::detail
