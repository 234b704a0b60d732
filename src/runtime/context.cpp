#include "mirrored/runtime/context.hpp"

#include "device/environment.hpp"
#include "runtime/runtime.hpp"

namespace mirrored {

using detail::environment;
using detail::isSwitchedOn;

Context::Context(std::string_view spec)
    : runtime_(std::make_shared<detail::Runtime>(detail::openDevices(spec),
                                                 isSwitchedOn("MIRRORED_CHECK"),
                                                 isSwitchedOn("MIRRORED_VERIFY"))) {}

namespace {

std::string_view globalSpec() { return environment("MIRRORED_DEVICES", "auto"); }

/// Holds the global context. It lets go of the devices at exit, before CUDA shuts down, but is
/// never destroyed itself: the destructors of globals that were made earlier run after that.
class GlobalContext {
 public:
  /// Makes it from `spec()`, unless it exists.
  static const Context& get(const std::function<std::string_view()>& spec) {
    return instance(spec).current();
  }

 private:
  explicit GlobalContext(std::string_view spec) : context_(spec) {
    std::atexit([] { instance(globalSpec).letGo(); });
  }

  static GlobalContext& instance(const std::function<std::string_view()>& spec) {
    static GlobalContext& global = *new GlobalContext(spec());
    return global;
  }

  void letGo() {
    former_ = context_.runtime().weak_from_this();
    context_ = Context(std::make_shared<detail::Runtime>(detail::openCpuDevice(), false));
  }

  // After `letGo` that is `cpu`, unless containers have kept the former devices, and they work.
  const Context& current() {
    if (const std::shared_ptr<detail::Runtime> former = former_.lock()) {
      former_.reset();
      if (former->isAlive()) context_ = Context(former);
    }
    return context_;
  }

  Context context_;
  std::weak_ptr<detail::Runtime> former_;
};

}  // namespace

const Context& Context::global() { return GlobalContext::get(globalSpec); }

Context Context::ofProcess(int rankOnNode) {
  const int gpus = detail::cudaIsUsable() ? detail::cudaDeviceCount() : 0;
  const std::string spec = detail::specOfProcess(globalSpec(), rankOnNode, gpus);
  const Context global = GlobalContext::get([&] { return std::string_view(spec); });
  const bool suits = spec == globalSpec() || spec == "cuda:" + std::to_string(global.cudaOrdinal());
  return suits ? global : Context(spec);
}

int Context::deviceCount() const { return runtime_->deviceCount(); }

bool Context::isCuda() const { return runtime_->kind == detail::DeviceKind::cuda; }

int Context::cudaOrdinal(int device) const {
  return runtime_->checkedDevice(device, "cudaOrdinal").backend.ordinal();
}

void Context::synchronize() const {
  detail::Call lock(*runtime_, "synchronize");
  for (int device = 0; device < deviceCount(); ++device)
    runtime_->device(device).followResidentWork();
  lock.unlock();
  for (int device = 0; device < deviceCount(); ++device) {
    detail::Backend& backend = runtime_->device(device).backend;
    backend.stream(detail::Lane::upload).waitForMarks();
    backend.stream(detail::Lane::download).waitForMarks();
    backend.stream(detail::Lane::work).synchronize();
  }
  if (detail::Verifier* const verifier = runtime_->verifier()) {
    lock.lock();
    verifier->checkAll();
  }
}

Stats Context::stats() const {
  const detail::Lock lock = runtime_->lock();
  return runtime_->stats;
}

Stats Context::partialResultStats() const {
  const detail::Lock lock = runtime_->lock();
  return runtime_->partialResultStats;
}

void Context::resetStats() const {
  const detail::Lock lock = runtime_->lock();
  runtime_->stats = runtime_->partialResultStats = {};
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
