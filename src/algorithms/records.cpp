#include "algorithms/records.hpp"

#include <cstring>

#include "mirrored/runtime/resizing.hpp"
#include "runtime/mirror/device_access.hpp"
#include "runtime/mirror/host_access.hpp"
#include "runtime/mirror/mirror_copies.hpp"
#include "runtime/patterns/packing.hpp"

namespace mirrored::detail {
namespace {

void concatenateOnHost(Storage& source, std::span<const Range> runs, Storage& target,
                       const char* operation) {
  std::byte* next = openOnHost(target, {0, target.size}, Access::write, operation);
  for (const Range run : runs) {
    copyDeviceToHost(source, run);
    const Range bytes = run.scaled(source.elementSize);
    next = std::copy_n(source.host + bytes.begin, bytes.size(), next);
  }
}

void concatenateOn(Memory device, Mirror& source, std::span<const Range> runs, Mirror& target,
                   const char* operation) {
  Runtime& runtime = source.runtime();
  const Call lock(runtime, operation);
  const Range all{0, target.size()};
  // Allocating on the upload lane lets uploads overlap the kernels that are already queued.
  const Lane lane = isKnownToHost(source.validity(), runs.front()) ? Lane::upload : Lane::work;
  DeviceAccess access(operation);
  access.add(
      {.mirror = &target, .device = device, .range = all, .access = Access::write, .lane = lane});
  access.open();
  const Holders linked = runtime.device(device).peers.with(device).with(kHost).with(kZeros);
  const auto isCutOff = [&](Holders all) { return !all.has(device) && !linked.has(all.first()); };
  const Endpoint place = target.devices().find(device, all)->endpoint();
  std::size_t done = 0;
  for (const Range run : runs) {
    for (const Range far : rangesWhere(source.validity(), run, isCutOff)) source.fetch(far, kHost);
    copyOut(source, run, place.shiftedBy(done - run.begin), runtime.stats);
    done += run.size();
  }
  access.commitUnfinished(0);
}

}  // namespace

Records Records::of(std::vector<std::shared_ptr<Storage>> arrays) {
  Records records{{}, arrays.front()->size, std::move(arrays)};
  for (const auto& array : records.owned) records.columns.push_back({array.get()});
  return records;
}

std::size_t Records::bytesEach() const {
  std::size_t bytes = 0;
  for (const Column& column : columns) bytes += column.bytesEach();
  return bytes;
}

std::size_t Records::bytesEachAtHomeOn(Memory device) const {
  std::size_t bytes = 0;
  for (const Column& column : columns) {
    if (column.array->mirror().devices().home() == device) bytes += column.bytesEach();
  }
  return bytes;
}

Records Records::slice(Range records) const {
  Records some{columns, records.size(), owned};
  for (Column& column : some.columns) column.first = column.elementsOf(records).begin;
  return some;
}

Records Records::blank(std::size_t size) const {
  Records others{{}, size};
  for (const Column& column : columns) {
    others.owned.push_back(makePackedArray(*column.array, size * column.width));
    others.columns.push_back({others.owned.back().get(), 0, column.width});
  }
  return others;
}

Runs bringTogether(const AlgorithmCall& call, const Records& from, std::span<const Range> pieces,
                   Memory worker) {
  std::vector<std::size_t> ends;
  std::vector<Range> joined;
  for (const Range piece : pieces) {
    if (piece.empty()) continue;
    ends.push_back((ends.empty() ? 0 : ends.back()) + piece.size());
    appendRange(joined, piece);
  }
  if (joined.size() == 1) {
    Runs together{from.slice(joined.front()), std::move(ends)};
    startBringing(call, together.records, worker);
    return together;
  }
  Runs copies{from.blank(ends.back()), std::move(ends)};
  for (std::size_t k = 0; k < from.columns.size(); ++k) {
    const Column& column = from.columns[k];
    Storage& target = *copies.records.columns[k].array;
    std::vector<Range> runs = joined;
    for (Range& run : runs) run = column.elementsOf(run);
    isDevice(worker)
        ? concatenateOn(worker, column.array->mirror(), runs, target.mirror(), call.name)
        : concatenateOnHost(*column.array, runs, target, call.name);
  }
  return copies;
}

Runs exchangeAmongRanks(const AlgorithmCall& call, const Records& from,
                        std::span<const Range> pieces) {
  Team& team = *call.team();
  std::vector<std::size_t> counts(pieces.size());
  std::ranges::transform(pieces, counts.begin(), &Range::size);
  Partition places;
  std::vector<std::size_t> ends;
  for (const std::size_t count : team.swapCounts(counts)) {
    places.append(count);
    if (count != 0) ends.push_back(places.total());
  }
  Runs arrived{from.blank(places.total()), std::move(ends)};
  for (std::size_t k = 0; k < from.columns.size(); ++k) {
    const Column& source = from.columns[k];
    const Column& target = arrived.records.columns[k];
    const Move own{source.elementsOf(pieces[static_cast<std::size_t>(team.rank())]),
                   target.elementsOf(places.part(team.rank())).begin};
    if (!own.from.empty()) pack(*source.array, {&own, 1}, *target.array, 0, call.name);
    std::vector<Range> sent(pieces.size());
    std::vector<Range> received(pieces.size());
    for (int rank = 0; rank < places.partCount(); ++rank) {
      if (rank == team.rank()) continue;
      const auto r = static_cast<std::size_t>(rank);
      copyDeviceToHost(*source.array, source.elementsOf(pieces[r]));
      openOnHost(*target.array, target.elementsOf(places.part(rank)), Access::write, call.name);
      sent[r] = source.elementsOf(pieces[r]).scaled(source.array->elementSize);
      received[r] = places.part(rank).scaled(target.bytesEach());
    }
    team.exchange(source.array->host, sent, target.array->host, received);
  }
  return arrived;
}

void expectStreaming(const Records& records, Memory device) {
  for (const Column& column : records.columns) {
    Mirror& mirror = column.array->mirror();
    Lock lock = mirror.runtime().lock();
    const bool isNew = !mirror.host().exists();
    mirror.allocateHost();
    if (isNew && !records.owned.empty()) {
      const Unlocked unlocked(lock);
      mirror.host().memory().touchAll();
    }
    mirror.host().memory().expectTraffic(mirror.runtime().device(device).backend,
                                         2 * records.count * column.bytesEach());
  }
}

void startBringing(const AlgorithmCall& call, const Records& records, Memory to, bool stay) {
  for (const Column& column : records.columns) {
    Mirror& mirror = column.array->mirror();
    const Range range = column.elementsOf({0, records.count});
    const Lock lock = mirror.runtime().lock();
    if (isDevice(to)) {
      DeviceAccess access(call.name);
      access.add({.mirror = &mirror,
                  .device = to,
                  .range = range,
                  .welcome = stay ? range : Range{},
                  .lane = Lane::upload});
      access.tryOpen();
    } else if (!isDevice(mirror.devices().home())) {  // which is never evicted
      mirror.fetch(range, kHost);
    }
  }
}

}  // namespace mirrored::detail
