// A forked child runs skeletons after its parent has, with the parent's OpenMP threads gone.

#include <sys/wait.h>
#include <unistd.h>

#include <mirrored/skeletons/reduce.hpp>

#include "skip.hpp"

namespace {

using Ones = mirrored::MirroredVector<int>;
constexpr int kCount = 1'000'000;

bool childGetsTheSumOrIsToldWhyNot(const Ones& inherited) {
  alarm(60);
  if (mirrored::reduce(Ones(kCount, 1, mirrored::Context("cpu"))) != kCount) return false;
  try {
    return mirrored::reduce(inherited) == kCount;
  } catch (const mirrored::DeviceError& error) {
    return inherited.context().isCuda() &&
           std::string_view(error.what()).find("was forked") != std::string_view::npos;
  }
}

}  // namespace

int main() try {
  if (lacksGpu()) return kSkipped;
  const Ones ones(kCount, 1);
  const Ones onHost(kCount, 1, mirrored::Context("cpu"));
  if (mirrored::reduce(ones) + mirrored::reduce(onHost) != 2L * kCount) return 1;
  if (fork() == 0) _exit(childGetsTheSumOrIsToldWhyNot(ones) ? 0 : 1);
  int status = 1;
  wait(&status);
  return status == 0 && mirrored::reduce(ones) == kCount ? 0 : 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
