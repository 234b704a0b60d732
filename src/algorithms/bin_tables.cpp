#include "algorithms/bin_call.hpp"
#include "runtime/mirror/host_access.hpp"
#include "runtime/patterns/packing.hpp"

namespace mirrored::detail {
namespace {

// A kernel numbers the words of its table in 32 bits.
constexpr std::size_t kMostTableWords = std::size_t{1} << 31;
// Beside its table, a device needs room for inputs, or for another's table and the output.
constexpr std::size_t kTablesPerDevice = 4;

/// A table has some planes, each with a word for each element of the output. If it does not fit,
/// the inputs are read once for each window of those elements.
class Tabulation {
 public:
  Tabulation(const BinCall& bins, const TableSteps& steps)
      : bins_(bins),
        steps_(steps),
        planes_(steps_.countPlanes(call_.jobOver(bins.values()), bins.count)) {}

  void run() {
    const Range all{0, bins_.binning.out.range.size()};
    if (tryAwaited(all)) return;
    const std::size_t length = windowLength(all.size());
    for (std::size_t first = 0; first < all.end; first += length)
      fill(all.intersect({first, first + length}));
  }

 private:
  [[nodiscard]] bool tryAwaited(Range all) const {
    return steps_.mayBeAwaited && all.size() * steps_.wordBytes <= kMostAwaitedTableBytes &&
           isDevice(home_) && call_.team() == nullptr &&
           bins_.tryAwaited(home_, onlyWorker(), [&](const Job& job) { steps_.tally(job, all); });
  }

  [[nodiscard]] std::size_t windowLength(std::size_t elements) const {
    const std::size_t bytesEach = kTablesPerDevice * planes_ * steps_.wordBytes;
    std::size_t length = std::min(elements, kMostTableWords / planes_);
    for (Memory device = 0; device < call_.runtime.deviceCount() && isDevice(home_); ++device)
      length = std::min(length, call_.roomOn(device, length * bytesEach) / bytesEach);
    std::size_t windows = ceilDiv(elements, std::max<std::size_t>(length, 1));
    if (call_.team() != nullptr)
      call_.team()->combine(std::as_writable_bytes(std::span(&windows, 1)), sizeof(windows), true);
    return ceilDiv(elements, windows);
  }

  /// Set if the devices' tables would be larger than the indices and values.
  [[nodiscard]] std::optional<Memory> onlyWorker() const {
    const Binning& binning = bins_.binning;
    const std::size_t tables = static_cast<std::size_t>(call_.runtime.deviceCount()) * planes_ *
                               steps_.wordBytes * binning.out.range.size();
    const std::size_t pairs = bins_.indicesOfRanks.part(bins_.rank()).size() *
                              (sizeof(std::uint32_t) + binning.width * binning.valueBytes);
    return tables > pairs ? std::optional(home_) : std::nullopt;
  }

  void fill(Range window) {
    PerWorker tables(call_.runtime, "(bins)", steps_.wordBytes, planes_ * window.size());
    const auto worst = bins_.readInputs({{tables.operand()}}, onlyWorker(),
                                        [&](const Job& job) { steps_.tally(job, window); });
    Storage& words = tables.array();
    const Range sum = tables.elementsOf(home_);
    for (const Part& part : tables.parts()) {
      const Range other = tables.elementsOf(part.device);
      if (other != sum)
        call_.runOn(home_, {allOf(words, sum, Mode::update), allOf(words, other)}, steps_.fold);
    }

    const Column out = bins_.output();
    const Range held = bins_.heldBins().scaled(out.width);
    const Range own = window.intersect(held);
    const Range elements = own.empty() ? Range() : own.countedFrom(held.begin).shifted(out.first);
    // The last kernel sees a bad index too, and then keeps the old values. So where it has those,
    // it need not wait for the host.
    const bool hasRanks = bins_.binsOfRanks.partCount() > 1;
    const bool waits = hasRanks || (bins_.binning.replacesAll &&
                                    lackOf(*out.array, elements, home_).elements != 0);
    if (waits) bins_.checkIndices(*worst);
    if (hasRanks) addUpAmongRanks(words, sum);
    if (own.empty()) return;
    const Mode mode = waits && bins_.binning.replacesAll ? Mode::write : Mode::update;
    call_.write([&] {
      call_.runOn(
          home_,
          {allOf(*out.array, elements, mode), allOf(words, sum),
           allOf(waits ? nullptr : &worst->array())},
          [&](const Job& job) { steps_.finish(job, own.begin - window.begin, window.size()); });
    });
    if (!waits) bins_.checkIndices(*worst);
  }

  void addUpAmongRanks(Storage& words, Range own) {
    std::byte* const first = openOnHost(words, own, Access::readWrite, call_.name);
    const Range bytes = own.scaled(steps_.wordBytes);
    call_.team()->combine({first + bytes.begin, bytes.size()}, steps_.wordBytes, steps_.takesMax);
    call_.agreeToWrite();
  }

  const BinCall& bins_;
  AlgorithmCall& call_ = bins_.call;
  const TableSteps& steps_;
  const std::size_t planes_;
  const Memory home_ = bins_.owners().front().device;  // where the tables are added up
};

}  // namespace

void binInTables(const BinCall& bins, const TableSteps& steps) { Tabulation(bins, steps).run(); }

}  // namespace mirrored::detail
