#include "algorithms/sorter.hpp"

#include "algorithms/cuts.hpp"
#include "algorithms/key_survey.hpp"
#include "coherence/range_list.hpp"
#include "mirrored/runtime/resizing.hpp"
#include "runtime/patterns/packing.hpp"

namespace mirrored::detail {
namespace {

// A kernel numbers its records in 32 bits.
constexpr std::size_t kLongestSlab = std::size_t{1} << 31;
// To merge, a device holds its records, its run and the pieces that it is sent.
constexpr std::size_t kCopiesToMerge = 3;
// In a stream, one slab comes and one goes while a kernel turns a third into a fourth.
constexpr std::size_t kCopiesToStream = 5;
// More runs are merged in several passes, so that pieces do not get too short to copy.
constexpr std::size_t kMostRuns = 128;
constexpr std::size_t kShortestPiece = 16;

/// Consecutive slabs, numbered from the first record of the first.
std::vector<Part> countedFromFirst(std::span<const Part> slabs) {
  std::vector<Part> counted(slabs.begin(), slabs.end());
  for (Part& slab : counted) slab.items = slab.items.countedFrom(slabs.front().items.begin);
  return counted;
}

}  // namespace

void Sorter::sort(const Records& from, const Records& to) {
  if (from.count == 0) return;
  const std::vector<Part> slabs = slabsOf(from, from.keys().array == to.keys().array ? 1 : 2);
  if (streams_) expectStreaming(from, slabs.front().device);
  sortSlabs(from, to, slabs);
}

void Sorter::merge(const Runs& from, const Records& to) {
  if (to.count != 0) mergeSlabs(from, to, slabsOf(to, 2));
}

// CUB needs a byte for each record beside its second buffers.
std::size_t Sorter::spareBytesEach(const Records& records) const {
  if (!steps_.permutes) return records.bytesEach() + 1;
  std::size_t widest = records.keys().bytesEach() + sizeof(Place) + 1;
  for (const Column& column : records.columns) widest = std::max(widest, column.bytesEach());
  return widest + 2 * sizeof(Place);
}

std::vector<Part> Sorter::slabsOf(const Records& records, std::size_t copies) {
  const std::vector<Part> parts = call_.partsOf(
      {{Operand{records.keys().array, records.keys().elementsOf({0, records.count})}}});
  if (parts.size() > 1 || records.count > kLongestSlab) copies = kCopiesToMerge;
  const auto bytesFor = [&](std::size_t held) {
    return held * records.bytesEach() + spareBytesEach(records);
  };
  std::vector<Part> slabs;
  streams_ = false;
  for (const Part& part : parts) {
    const std::size_t each = bytesFor(copies) - records.bytesEachAtHomeOn(part.device);
    const std::size_t wanted = part.items.size() * each + Spare::kMostPadding;
    const std::size_t room = call_.roomOn(part.device, wanted);
    streams_ = streams_ || wanted > room;
    appendSlabs(
        slabs, part,
        std::min(kLongestSlab, wanted > room ? room / bytesFor(kCopiesToStream) : SIZE_MAX));
  }
  return slabs;
}

void Sorter::sortSlabs(const Records& from, const Records& to, std::span<const Part> slabs) {
  if (slabs.size() == 1) return sortSlab(from, to, slabs.front().device);
  const std::size_t most =
      std::clamp<std::size_t>(slabs.front().items.size() / kShortestPiece, 8, kMostRuns);
  const std::size_t group = streams_ ? ceilDiv(slabs.size(), most) : 1;
  Runs runs{from.blank(from.count), {}};
  if (streams_) expectStreaming(runs.records, slabs.front().device);
  for (std::span<const Part> rest = slabs; !rest.empty();) {
    const std::span<const Part> own = rest.first(std::min(group, rest.size()));
    rest = rest.subspan(own.size());
    if (group == 1 && runs.ends.empty())
      startBringing(call_, from.slice(own.front().items), own.front().device, !streams_);
    if (group == 1 && !rest.empty())
      startBringing(call_, from.slice(rest.front().items), rest.front().device, !streams_);
    const Range run = own.front().items.hull(own.back().items);
    sortSlabs(from.slice(run), runs.records.slice(run), countedFromFirst(own));
    runs.ends.push_back(run.end);
  }
  mergeSlabs(runs, to, slabs);
}

void Sorter::mergeSlabs(const Runs& from, const Records& to, std::span<const Part> slabs) {
  std::vector<Range> runs;
  runs.reserve(from.ends.size());
  for (const std::size_t end : from.ends) runs.push_back({runs.empty() ? 0 : runs.back().end, end});
  std::vector<std::size_t> lengths;
  lengths.reserve(slabs.size());
  for (const Part& slab : slabs) lengths.push_back(slab.items.size());
  const Memory judge = slabs.front().device;
  if (streams_) expectStreaming(to, judge);
  const auto pieces = findCuts(runs, lengths, [&](auto positions, auto ends) {
    return placesOf(takeSamples(from.records, positions, judge), ends, judge);
  });
  const auto bring = [&](std::size_t k) {
    return bringTogether(call_, from.records, pieces[k], slabs[k].device);
  };
  Runs next = bring(0);
  for (std::size_t k = 0; k < slabs.size(); ++k) {
    const Runs own = std::exchange(next, k + 1 < slabs.size() ? bring(k + 1) : Runs());
    order(own, to.slice(slabs[k].items), slabs[k].device);
  }
}

Records Sorter::takeSamples(const Records& from, std::span<const std::size_t> positions,
                            Memory reader) const {
  const Column& keys = from.keys();
  const auto samples =
      makeWorkingArray(call_.runtime, "(samples)", keys.bytesEach(), positions.size());
  std::vector<Range> runs;
  for (const std::size_t i : positions) appendRange(runs, {i, i + 1});
  pack(*keys.array, movesOf(runs, {0, from.count}, keys.first), *samples, reader, call_.name);
  return Records::of({samples});
}

std::vector<std::uint32_t> Sorter::placesOf(const Records& samples,
                                            std::span<const std::size_t> ends,
                                            Memory worker) const {
  const std::size_t wanted =
      4 * (samples.count * (samples.bytesEach() + sizeof(Place)) + ends.size_bytes());
  if (call_.roomOn(worker, wanted) < wanted) worker = kHost;
  const auto borders = makeWorkingArray(call_.runtime, "(samples)", ends);
  const auto places = makeWorkingArray(call_.runtime, "(samples)", sizeof(Place), samples.count);
  call_.runOn(worker,
              {allOf(samples.keys().array), allOf(borders.get()), allOf(places.get(), Mode::write)},
              steps_.place);
  const auto all = download<Place>(*places, {0, places->size});
  return {all.begin(), all.end()};
}

void Sorter::sortSlab(const Records& from, const Records& to, Memory worker) {
  startBringing(call_, from, worker, !streams_);
  const auto sort = [&](const KeyHints& hints) { order({from, {}}, to, worker, hints); };
  if (known_ || !steps_.survey) return sort(known_.value_or(KeyHints()));
  const KeySurvey survey(call_, steps_, from, worker);
  if (from.keys().array != to.keys().array || !isDevice(worker) || streams_)
    return sort(survey.hints());
  survey.sortInPlace(sort);
}

void Sorter::order(const Runs& from, const Records& to, Memory worker, const KeyHints& hints) {
  const Range all{0, to.count};
  const bool isInPlace = from.records.keys().array == to.keys().array;
  Ordering ordering{.count = to.count, .ends = from.ends, .hints = hints};
  const auto spare = makeWorkingArray(
      call_.runtime, "(spare)", 1,
      to.count * spareBytesEach(to) + Spare::paddingFor(to.count, to.keys().bytesEach()));
  std::vector<Operand> operands{allOf(spare.get(), Mode::write)};
  for (std::size_t k = 0; k < to.columns.size(); ++k) {
    const Column& in = from.records.columns[k];
    const Column& out = to.columns[k];
    operands.push_back(isInPlace ? allOf(nullptr) : allOf(*in.array, in.elementsOf(all)));
    operands.push_back(
        allOf(*out.array, out.elementsOf(all), isInPlace ? Mode::update : Mode::write));
    operands.back().prefersNewMemory = isInPlace && steps_.permutes;
    ordering.columnBytes.push_back(out.bytesEach());
  }
  const auto launch = [&] {
    call_.runOn(worker, std::move(operands), [&](const Job& job) { steps_.order(job, ordering); });
  };
  to.owned.empty() ? call_.write(launch) : launch();
  if (streams_) startBringing(call_, to, kHost);
}

}  // namespace mirrored::detail
