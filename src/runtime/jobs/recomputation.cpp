#include "runtime/jobs/recomputation.hpp"

#include <cfenv>
#include <cstring>

#include "runtime/jobs/host_fallback.hpp"

namespace mirrored::detail {
namespace {

constexpr std::size_t kRunLength = 64;
constexpr std::array kRoundings{FE_TONEAREST, FE_UPWARD, FE_DOWNWARD};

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

void copyToHost(const Operand& operand, Range elements, std::byte* to, PendingUses& arrival) {
  Mirror& mirror = mirrorOf(*operand.storage);
  const Label label{"", 0, "(MIRRORED_VERIFY)"};
  Stats uncounted;
  mirror.copyOut(elements, {kHost, to, elements.begin, &arrival, &label}, uncounted);
}

}  // namespace

// The software sampler blends more finely than a GPU's texture unit.
std::unique_ptr<Recomputation> Recomputation::ifPossible(Execution& execution,
                                                         const KernelRef& kernel) {
  execution.runtime.verifier()->checkArrived();
  const bool isPossible = execution.total != 0 && execution.textures.empty() &&
                          !holdsDeviceAddress(execution.runtime, kernel.userCode());
  return isPossible ? std::make_unique<Recomputation>(execution) : nullptr;
}

Recomputation::Recomputation(Execution& execution)
    : execution_(execution),
      job_(execution.job()),
      verifier_(*execution.runtime.verifier()),
      turn_(verifier_.nextTurn()),
      values_(job_.operands.size() + 1) {}

void Recomputation::runOnSomeItems(const KernelRef& kernel) {
  std::size_t longestItem = 1;
  for (const Operand& operand : job_.operands)
    longestItem = std::max(longestItem, operand.itemLength);
  const Range all = itemsToDo(job_, execution_.total);
  for (const Range items : spreadRuns(all, ceilDiv(kRunLength, longestItem), turn_))
    runOn(items, std::cref(kernel), {});
}

void Recomputation::runOnAllItems(const HostRun& run, const Returned& returned) {
  runOn({0, execution_.total}, run, returned);
}

void Recomputation::runOn(Range items, const HostRun& run, const Returned& returned) {
  const auto isComparable = [](const Operand& operand) { return operand.numbers != nullptr; };
  if (returned.numbers == nullptr && std::ranges::none_of(job_.operands, isComparable)) return;

  const auto makeRoom = [](Values& values, Range elements, std::size_t valueBytes) {
    values = {elements, {}};
    while (values.copies.size() < kRoundings.size())
      values.copies.emplace_back(elements.size() * valueBytes);
  };
  std::vector<Placed> placed(job_.operands.size());
  for (std::size_t k = 0; k < placed.size(); ++k) {
    const Operand& operand = job_.operands[k];
    placed[k].items = itemsNeeded(job_, operand, items, execution_.total);
    const Range elements = elementsUsed(operand, placed[k]);
    if (operand.storage == nullptr || elements.empty()) continue;
    writes(operand.access) ? makeRoom(values_[k], elements, operand.storage->elementSize)
                           : fetch(operand, elements, values_[k]);
  }
  if (returned.numbers != nullptr) {
    const std::size_t valueBytes = returned.numbers->valueBytes();
    makeRoom(values_.back(), {0, returned.bytes / valueBytes}, valueBytes);
  }

  const bool isExact = !runInEachRounding(items, placed, run, returned);
  for (std::size_t k = 0; k < placed.size(); ++k) {
    const Operand& output = job_.operands[k];
    if (!isComparable(output) || values_[k].elements.empty()) continue;
    const std::size_t before =
        output.reach == Reach::result ? 0 : job_.frame.first * output.itemLength;
    sample(k, *output.numbers, before + values_[k].elements.begin - output.range.begin, isExact);
  }
  if (returned.numbers != nullptr) sample(placed.size(), *returned.numbers, 0, isExact);
}

// An input that is read whole is the same for every run of items.
void Recomputation::fetch(const Operand& input, Range elements, Values& values) {
  if (values.elements == elements) return;
  values = {elements, {}};
  std::byte* const room =
      values.copies.emplace_back(elements.size() * input.storage->elementSize).data();
  PendingUses arrival;
  try {
    copyToHost(input, elements, room, arrival);
    waitForConflicts(execution_.lock, arrival, kEverything, Access::read);
  } catch (...) {
    arrival.waitForAll();
    throw;
  }
}

// The rounding and its flags belong to a thread, so no other may help.
bool Recomputation::runInEachRounding(Range items, std::span<Placed> placed, const HostRun& run,
                                      const Returned& returned) {
  const Unlocked unlocked(execution_.lock);
  const UserFunction running(&execution_.runtime);
  const OneThread oneThread;
  bool rounded = false;
  for (std::size_t pass = 0; pass < kRoundings.size(); ++pass) {
    const auto dataOf = [&](const Values& values) {
      return values.copies.empty() ? nullptr : values.copies[pass % values.copies.size()].data();
    };
    Part part{.items = execution_.framed(items)};
    for (std::size_t k = 0; k < placed.size(); ++k) {
      placed[k].data = dataOf(values_[k]);
      if (job_.operands[k].reach == Reach::result) part.result = placed[k].data;
    }
    if (returned.numbers != nullptr) part.*returned.where = dataOf(values_.back());
    execution_.complete(part, placed);
    const Rounding rounding(kRoundings[pass]);
    run(part);
    rounded = rounded || Rounding::wasNeeded();
  }
  return rounded;
}

void Recomputation::sample(std::size_t result, const NumberFormat& format, std::size_t firstIndex,
                           bool isExact) {
  std::unique_ptr<Sample>& sample = samples_[result];
  if (!sample) sample = std::make_unique<Sample>(job_.name, format);
  const auto& [elements, copies] = values_[result];
  for (const Range run : spreadRuns({0, elements.size()}, kRunLength, turn_)) {
    const std::size_t offset = run.begin * format.valueBytes();
    const Sample::Roundings expected{copies[0].data() + offset, copies[1].data() + offset,
                                     copies[2].data() + offset};
    pieces_.push_back({result, run.shifted(elements.begin),
                       sample->add(firstIndex + run.begin, run.size(), expected, isExact)});
  }
}

void Recomputation::compare(const std::byte* returned) {
  for (const auto& [result, elements, actual] : pieces_) {
    Sample& sample = *samples_.at(result);
    if (result < job_.operands.size()) {
      copyToHost(job_.operands[result], elements, actual, sample.arrival);
    } else {
      const Range bytes = elements.scaled(sample.valueBytes());
      std::memcpy(actual, returned + bytes.begin, bytes.size());
    }
  }
  for (auto& [result, sample] : samples_) verifier_.add(std::move(sample));
  const bool waits = returned != nullptr || !execution_.runtime.device(0).backend.defersKernels();
  waits ? verifier_.checkAll() : verifier_.checkArrived();
}

}  // namespace mirrored::detail
