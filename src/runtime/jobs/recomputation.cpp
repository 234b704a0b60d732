#include "runtime/jobs/recomputation.hpp"

#include <cfenv>
#include <cstring>

#include "runtime/jobs/checks.hpp"
#include "runtime/jobs/host_fallback.hpp"
#include "runtime/mirror/mirror_copies.hpp"

namespace mirrored::detail {
namespace {

constexpr std::size_t kRunLength = 64;

/// Sets this thread's rounding for the length of a scope, and notes whether it was needed.
class Rounding {
 public:
  explicit Rounding(int direction) {
    std::feholdexcept(&outer_);
    std::fesetround(direction);
  }
  Rounding(const Rounding&) = delete;
  Rounding& operator=(const Rounding&) = delete;
  ~Rounding() { std::fesetenv(&outer_); }

  [[nodiscard]] static bool wasNeeded() { return std::fetestexcept(FE_INEXACT) != 0; }

 private:
  std::fenv_t outer_{};
};

void copyToHost(const Storage& storage, Range elements, std::byte* to, PendingUses& arrival) {
  Mirror& mirror = storage.mirror();
  const Label label{"", 0, "(MIRRORED_VERIFY)"};
  Stats uncounted;
  copyOut(mirror, elements, {kHost, to, elements.begin, &arrival, &label}, uncounted);
}

}  // namespace

// The software sampler blends more finely than a GPU's texture unit.
std::unique_ptr<Recomputation> Recomputation::ifPossible(Executor& executor,
                                                         const KernelRef& kernel) {
  const bool isPossible = !executor.scheduler().items().empty() && !executor.samples() &&
                          !holdsDeviceAddress(executor.runtime(), kernel.userCode());
  return isPossible ? std::make_unique<Recomputation>(executor) : nullptr;
}

Recomputation::Recomputation(Executor& executor)
    : executor_(executor),
      job_(executor.job()),
      verifier_(*executor.runtime().verifier()),
      turn_(verifier_.nextTurn()) {}

void Recomputation::runOnSomeItems(const KernelRef& kernel) {
  hostRun_ = kernel;
  std::size_t longestItem = 1;
  for (const Operand& operand : job_.operands)
    longestItem = std::max(longestItem, operand.itemLength);
  const Range all = executor_.scheduler().items();
  for (const Range items : spreadRuns(all, ceilDiv(kRunLength, longestItem), turn_)) addRun(items);
}

void Recomputation::runOnAllItems(HostRun run, const Returned& returned) {
  hostRun_ = std::move(run);
  returned_ = returned;
  addRun(executor_.scheduler().items());
}

void Recomputation::addRun(Range items) {
  const auto isComparable = [&](const Operand& operand) {
    return operand.numbers != nullptr && !sharesGaps(job_, operand);
  };
  if (returned_.numbers == nullptr && std::ranges::none_of(job_.operands, isComparable)) return;

  const auto roomFor = [](Range elements, std::size_t valueBytes) {
    return Values{elements, std::make_shared<HostMemory>(elements.size() * valueBytes)};
  };
  executor_.inspect({{{kHost, items}}}, &Inspector::inspect);
  const std::size_t count = job_.operands.size();
  std::vector<Values> values(count + 1);
  std::vector<Touched> all;
  for (std::size_t k = 0; k < count; ++k) {
    const Operand& operand = job_.operands[k];
    const Touched& touched = all.emplace_back(operand.touchedBy(items));
    if (touched.storage == nullptr || touched.elements.empty()) continue;
    values[k] = reads(operand.access()) ? fetch(k, touched)
                                        : roomFor(touched.elements, operand.storage->elementSize);
  }
  if (returned_.numbers != nullptr) {
    const std::size_t valueBytes = returned_.numbers->valueBytes();
    values.back() = roomFor({0, returned_.bytes / valueBytes}, valueBytes);
  }
  runs_.push_back({items, std::move(all), std::move(values)});

  const bool isExact = !compute(runs_.back(), FE_TONEAREST);
  for (std::size_t k = 0; k < count; ++k) {
    const Operand& output = job_.operands[k];
    const Range elements = runs_.back().values[k].elements;
    if (!isComparable(output) || elements.empty()) continue;
    const Range counted = runs_.back().touched[k].items;
    sample(k, *output.numbers, counted.begin * (elements.size() / counted.size()), isExact);
  }
  if (returned_.numbers != nullptr) sample(count, *returned_.numbers, 0, isExact);
}

// An input that is read whole is the same for every run.
Recomputation::Values Recomputation::fetch(std::size_t operand, const Touched& touched) {
  const Range elements = touched.elements;
  if (!runs_.empty() && runs_.back().values[operand].elements == elements)
    return runs_.back().values[operand];
  const Storage& input = *touched.storage;
  Values values{elements, std::make_shared<HostMemory>(elements.size() * input.elementSize)};
  PendingUses arrival;
  try {
    copyToHost(input, elements, values.data(), arrival);
    waitForConflicts(executor_.lock(), arrival, kEverything, Access::read);
  } catch (...) {
    arrival.waitForAll();
    throw;
  }
  return values;
}

bool Recomputation::compute(const Run& run, int rounding) {
  Launch launch{.items = run.items};
  std::vector<Placed> placed;
  placed.reserve(run.touched.size());
  for (const Touched& touched : run.touched) {
    placed.push_back({run.values[placed.size()].data(), touched.items, touched.gap});
  }
  if (returned_.numbers != nullptr) launch.*returned_.where = run.values.back().data();
  executor_.complete(launch, placed);

  const Unlocked unlocked(executor_.lock());
  const UserFunction running(&executor_.runtime());
  const OneThread oneThread;  // the rounding and its flags belong to a thread
  const Rounding scope(rounding);
  hostRun_(launch);
  return Rounding::wasNeeded();
}

void Recomputation::sample(std::size_t result, const NumberFormat& format, std::size_t firstIndex,
                           bool isExact) {
  std::unique_ptr<Sample>& sample = samples_[result];
  if (!sample) sample = std::make_unique<Sample>(job_.name, format);
  const Values& values = runs_.back().values[result];
  for (const Range run : spreadRuns({0, values.elements.size()}, kRunLength, turn_)) {
    const std::size_t skipped = sample->size();
    const std::byte* const computed = values.data() + run.begin * format.valueBytes();
    pieces_.push_back({result, run.shifted(values.elements.begin), skipped, computed,
                       sample->add(firstIndex + run.begin, run.size(), computed, isExact)});
  }
}

// Another rounding can lead a function astray, as into a series that never stops changing. So it is
// tried only to explain a difference, and first towards zero, where small terms still vanish.
void Recomputation::measureRounding() {
  for (const auto& [result, sample] : samples_) sample->wait();
  for (const int rounding : {FE_TOWARDZERO, FE_DOWNWARD}) {
    if (std::ranges::none_of(samples_,
                             [](const auto& entry) { return entry.second->needsOtherRounding(); }))
      return;
    for (const Run& run : runs_) compute(run, rounding);
    for (const Piece& piece : pieces_)
      samples_.at(piece.result)
          ->noteOtherRounding(piece.skipped, piece.elements.size(), piece.computed);
  }
}

// Emulated devices run the host's own code, so they round as it does.
void Recomputation::compare(const std::byte* returned) {
  for (const Piece& piece : pieces_) {
    Sample& sample = *samples_.at(piece.result);
    if (piece.result < job_.operands.size()) {
      copyToHost(*job_.operands[piece.result].storage, piece.elements, piece.actual,
                 sample.arrival);
    } else {
      const Range bytes = piece.elements.scaled(sample.valueBytes());
      std::memcpy(piece.actual, returned + bytes.begin, bytes.size());
    }
  }
  const bool isEmulated = executor_.runtime().kind == DeviceKind::emulated;
  if (!isEmulated) measureRounding();
  for (auto& [result, sample] : samples_) verifier_.add(std::move(sample));
  if (isEmulated && returned == nullptr) return verifier_.checkArrived();
  verifier_.checkAll();
}

}  // namespace mirrored::detail
