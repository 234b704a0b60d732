#include "support.hpp"

#include <cstdlib>
#include <mirrored/skeletons/map.hpp>
#include <mirrored/skeletons/reduce.hpp>

Distribution Fresh::uneven() const {
  std::vector<double> weights(static_cast<std::size_t>(devices));
  std::iota(weights.begin(), weights.end(), 1.0);
  return Distribution::weighted(weights);
}

std::string specOf(int count) {
  const Context& global = Context::global();
  if (!global.isCuda()) return "emulated:" + std::to_string(count);
  std::string spec = "cuda:";
  for (int device = 0; device < count; ++device)
    spec.append(std::to_string(global.cudaOrdinal(device % global.deviceCount()))).push_back(',');
  spec.pop_back();
  return spec;
}

Context contextWith(const char* variable, const char* value, const std::string& spec) {
  struct Restore {
    const char* variable;
    std::string value = std::getenv(variable) == nullptr ? "" : std::getenv(variable);
    ~Restore() { setenv(variable, value.c_str(), 1); }
  } const restore{variable};
  setenv(variable, value, 1);
  return Context(spec);
}

bool copies() {
  const char* const spec = std::getenv("MIRRORED_DEVICES");
  return Context::global().isCuda() ||
         (spec != nullptr && std::string(spec).starts_with("emulated"));
}

boost::test_tools::assertion_result withCopies(boost::unit_test::test_unit_id /*unit*/) {
  return copies();
}

std::ostream& operator<<(std::ostream& out, const Traffic& traffic) {
  return out << "{up " << traffic.up << ", down " << traffic.down << ", across " << traffic.across
             << '}';
}

Traffic takeTraffic(const Context& context) {
  const mirrored::Stats stats = context.stats();
  context.resetStats();
  return {stats.toDevice.bytes, stats.toHost.bytes, stats.betweenDevices.bytes};
}

std::int64_t deviceSum(const Slice<const int>& values) { return mirrored::reduce(values); }

void deviceAdd(const Slice<int>& values, int amount) {
  mirrored::map(values, [amount] MIRRORED_FN(int x) { return x + amount; }, values);
}

void deviceFill(const Slice<int>& values, int value) {
  mirrored::map(values, [value] MIRRORED_FN() { return value; });
}

void deviceCopy(const Slice<int>& to, const Slice<const int>& from) {
  mirrored::map(to, std::identity{}, from);
}
