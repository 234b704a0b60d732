#include "algorithms/algorithm_call.hpp"

#include "device/error_codes.hpp"
#include "mirrored/runtime/open_write.hpp"
#include "runtime/jobs/checks.hpp"
#include "runtime/jobs/scheduler.hpp"

namespace mirrored::detail {
namespace {

// Asking a GPU for its free memory takes as long as work on this many bytes.
constexpr std::size_t kUnaskedBytes = std::size_t{64} << 20;

bool ranOutOfMemory(const DeviceError& error) {
  return error.code() == static_cast<int>(ErrorCode::memoryAllocation);
}

}  // namespace

void refuseShared(const Job& job) {
  if (teamOf(job) != nullptr) refuse(job.name, "an input is distributed; pass its local()");
}

std::size_t countOfLocal(const Job& job) {
  refuseShared(job);
  return checkSizes(job);
}

void refuseOverlap(const char* operation, const Operand& output, std::span<const Operand> others) {
  for (const Operand& other : others) {
    if (other.storage == output.storage && other.range.overlaps(output.range)) {
      refuse(operation, "the output ", output.range, " overlaps the operand ", other.range,
             "; use a separate output");
    }
  }
}

void appendSlabs(std::vector<Part>& slabs, const Part& part, std::size_t length) {
  Range rest = part.items;
  for (std::size_t left = ceilDiv(rest.size(), std::max<std::size_t>(length, 1)); left != 0;
       --left) {
    const std::size_t end = rest.begin + ceilDiv(rest.size(), left);
    slabs.push_back({part.device, {std::exchange(rest.begin, end), end}});
  }
}

void distributeAs(Storage& array, std::span<const Part> parts) {
  if (array.size == 0) return;
  std::vector<double> weights(static_cast<std::size_t>(array.context().deviceCount()));
  for (const auto& [device, items] : parts)
    weights[static_cast<std::size_t>(std::max(device, 0))] += static_cast<double>(items.size());
  array.distribute(Distribution::weighted(std::move(weights)));
}

AlgorithmCall::AlgorithmCall(const Job& inputs, std::span<const Operand> outputs)
    : name(inputs.name),
      runtime(outputs.front().storage->mirror().runtime()),
      hasGpuCode_(inputs.hasGpuCode) {
  operands_.reserve(inputs.operands.size() + outputs.size());
  operands_.assign(inputs.operands.begin(), inputs.operands.end());
  operands_.insert(operands_.end(), outputs.begin(), outputs.end());
  team_ = teamOf(jobOver(operands_));
}

void AlgorithmCall::checkOperands() const {
  const Lock lock = runtime.lock();
  for (Operand operand : operands_) {
    if (operand.storage == nullptr) continue;
    checkSameContext(name, runtime, operand.storage->mirror().runtime());
    if (operand.team != nullptr) operand.range = {0, operand.storage->size};
    checkUse(name, operand);
    if (operand.mode != Mode::read) OpenWrite::checkNone(*operand.storage, operand.range, name);
  }
}

void AlgorithmCall::run(const std::function<void()>& steps) {
  const Cause cause(runtime.tracer(), name);
  const auto runHere = [&] {
    try {
      checkOperands();
      steps();
    } catch (const OutOfMemory& error) {
      if (!hasWritten_) throw;
      throwPartlyWritten(name, error);
    } catch (const DeviceError& error) {
      if (hasWritten_ || !ranOutOfMemory(error)) throw;
      // What a job had partly written was an array of the call's own.
      throw OutOfMemory(message(name, "memory ran out before the result was complete"));
    }
  };
  if (team_ == nullptr) return runHere();
  const Operand& output = operands_.back();
  team_->together(jobOver(operands_), output.range.size() * output.storage->elementSize, runHere);
}

void AlgorithmCall::write(const std::function<void()>& job) {
  tryWrite([&] {
    job();
    return true;
  });
}

bool AlgorithmCall::tryWrite(const std::function<bool()>& job) {
  try {
    if (!job()) return false;
  } catch (const DeviceError&) {
    hasWritten_ = true;
    throw;
  }
  hasWritten_ = true;
  return true;
}

void AlgorithmCall::agreeToWrite() {
  if (team_ == nullptr) return;
  team_->agree();
  hasWritten_ = true;
}

Job AlgorithmCall::jobOver(std::span<const Operand> operands, std::optional<Memory> worker) const {
  return {.name = name,
          .operands = operands,
          .hasGpuCode = hasGpuCode_,
          .worker = worker ? Worker{&runtime, *worker} : Worker()};
}

void AlgorithmCall::runOn(Memory worker, std::vector<Operand> operands, const Step<>& step) const {
  operands.push_back({.range = {0, 1}});
  step(jobOver(operands, worker));
}

std::vector<Part> AlgorithmCall::partsOf(std::span<const Operand> operands) const {
  const bool isOnHost = runtime.sharesHost() || (runtime.kind == DeviceKind::cuda && !hasGpuCode_);
  const Job job = jobOver(operands);
  const Lock lock = runtime.lock();
  const Scheduler scheduler(job, runtime, isOnHost ? std::optional(kHost) : std::nullopt);
  return {scheduler.parts().begin(), scheduler.parts().end()};
}

bool AlgorithmCall::mayHaveRoom(Memory worker, std::size_t bytes) const {
  const Lock lock = runtime.lock();
  return !isDevice(worker) || bytes <= runtime.device(worker).ceiling();
}

std::size_t AlgorithmCall::roomOn(Memory worker, std::size_t wanted) const {
  if (!isDevice(worker)) return SIZE_MAX;
  const Lock lock = runtime.lock();
  const Device& device = runtime.device(worker);
  return wanted <= kUnaskedBytes && device.limitAllows(wanted) ? wanted : device.obtainableBytes();
}

}  // namespace mirrored::detail
