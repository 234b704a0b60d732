#include "device/devices.hpp"

#include <charconv>
#include <numeric>

#include "coherence/holders.hpp"
#include "mirrored/device/message.hpp"

namespace mirrored::detail {
namespace {

template <Printable... Parts>
[[noreturn]] void refuseSpec(std::string_view spec, const Parts&... why) {
  refuse("Context", "bad device spec \"", spec, "\": ", why...);
}

int parseNumber(std::string_view spec, std::string_view text) {
  int number = -1;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || number < 0) {
    refuseSpec(spec, "expected a whole number, not \"", text, '"');
  }
  return number;
}

void checkCount(std::string_view spec, std::size_t count) {
  if (count < 1 || count > kMaxDevices) {
    refuseSpec(spec, "a context has 1 to ", kMaxDevices, " devices, not ", count);
  }
}

std::vector<int> parseOrdinals(std::string_view spec, std::string_view list) {
  std::vector<int> ordinals;
  for (std::size_t comma = 0; comma != std::string_view::npos; list.remove_prefix(comma + 1)) {
    comma = list.find(',');
    ordinals.push_back(parseNumber(spec, list.substr(0, comma)));
  }
  checkCount(spec, ordinals.size());
  const int count = cudaDeviceCount();
  for (const int ordinal : ordinals) {
    if (ordinal >= count) refuseSpec(spec, "there is no GPU ", ordinal, " among ", count);
  }
  return ordinals;
}

std::vector<int> allOrdinals() {
  std::vector<int> ordinals(static_cast<std::size_t>(cudaDeviceCount()));
  checkCount("cuda:all", ordinals.size());
  std::iota(ordinals.begin(), ordinals.end(), 0);
  return ordinals;
}

}  // namespace

std::string specOfProcess(std::string_view spec, int rankOnNode, int gpus) {
  if (rankOnNode < 0) refuse("Context::ofProcess", "the rank ", rankOnNode, " is negative");
  const bool chooses = gpus > 0 && (spec == "auto" || spec == "cuda");
  return chooses ? "cuda:" + std::to_string(rankOnNode % gpus) : std::string(spec);
}

Backends openDevices(std::string_view spec) {
  if (spec == "auto") spec = cudaIsUsable() ? "cuda" : "cpu";
  if (spec == "cpu") return openCpuDevice();
  if (spec == "cuda") return openCudaDevices({{currentCudaDevice()}});
  if (spec == "cuda:all") return openCudaDevices(allOrdinals());
  if (spec == "emulated") return openEmulatedDevices(1);

  const std::string_view argument = spec.substr(spec.find(':') + 1);
  if (spec.starts_with("cuda:")) return openCudaDevices(parseOrdinals(spec, argument));
  if (spec.starts_with("emulated:")) {
    const int count = parseNumber(spec, argument);
    checkCount(spec, static_cast<std::size_t>(count));
    return openEmulatedDevices(count);
  }
  refuseSpec(spec, "use auto, cpu, cuda, cuda:all, cuda:0,1,... or emulated:N");
}

}  // namespace mirrored::detail
