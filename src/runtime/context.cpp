#include "mirrored/runtime/context.hpp"

#include "device/environment.hpp"
#include "runtime/runtime.hpp"

namespace mirrored {

using detail::environment;

Context::Context(std::string_view spec)
    : runtime_(std::make_shared<detail::Runtime>(detail::openDevices(spec),
                                                 environment("MIRRORED_CHECK", "0") != "0")) {}

namespace {

std::string_view globalSpec() { return environment("MIRRORED_DEVICES", "auto"); }

/// Makes the global context from `spec()`, unless it exists.
const Context& globalContext(const std::function<std::string()>& spec) {
  static const Context context(spec());
  return context;
}

}  // namespace

const Context& Context::global() {
  static const Context& context = globalContext([] { return std::string(globalSpec()); });
  return context;
}

Context Context::ofProcess(int rankOnNode) {
  const int gpus = detail::cudaIsUsable() ? detail::cudaDeviceCount() : 0;
  const std::string spec = detail::specOfProcess(globalSpec(), rankOnNode, gpus);
  const Context& global = globalContext([&] { return std::string(spec); });
  const bool suits = spec == globalSpec() || spec == "cuda:" + std::to_string(global.cudaOrdinal());
  return suits ? global : Context(spec);
}

int Context::deviceCount() const { return runtime_->deviceCount(); }

bool Context::isCuda() const { return runtime_->kind == detail::DeviceKind::cuda; }

int Context::cudaOrdinal(int device) const {
  return runtime_->checkedDevice(device, "cudaOrdinal").backend.ordinal();
}

void Context::synchronize() const {
  detail::Lock lock = runtime_->lock();
  for (int device = 0; device < deviceCount(); ++device)
    runtime_->device(device).followResidentWork();
  lock.unlock();
  for (int device = 0; device < deviceCount(); ++device) {
    detail::Backend& backend = runtime_->device(device).backend;
    backend.stream(detail::Lane::upload).waitForMarks();
    backend.stream(detail::Lane::download).waitForMarks();
    backend.stream(detail::Lane::work).synchronize();
  }
}

Stats Context::stats() const {
  const detail::Lock lock = runtime_->lock();
  return runtime_->stats;
}

void Context::resetStats() const {
  const detail::Lock lock = runtime_->lock();
  runtime_->stats = {};
}

void Context::setMemoryLimit(std::size_t bytesPerDevice) const {
  const detail::Call lock(*runtime_, "setMemoryLimit");
  for (int device = 0; device < deviceCount(); ++device)
    runtime_->device(device).limit = bytesPerDevice;
  for (int device = 0; device < deviceCount(); ++device)
    runtime_->device(device).evictDownTo(bytesPerDevice);
}

std::size_t Context::allocatedBytes(int device) const {
  const detail::Lock lock = runtime_->lock();
  return runtime_->checkedDevice(device, "allocatedBytes").allocatedBytes();
}

}  // namespace mirrored
