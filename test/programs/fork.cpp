// A forked child runs skeletons after its parent has, with the parent's OpenMP threads gone.

#include <sys/wait.h>
#include <unistd.h>

#include <mirrored/skeletons/reduce.hpp>

#include "skip.hpp"

namespace {

using Ones = mirrored::MirroredVector<int>;
constexpr int kOnes = 1'000'000;

bool childGetsTheSumOrIsToldWhyNot(const Ones& inherited) {
  alarm(60);
  if (mirrored::reduce(Ones(kOnes, 1, mirrored::Context("cpu"))) != kOnes) return false;
  try {
    return mirrored::reduce(inherited) == kOnes;
  } catch (const mirrored::DeviceError& error) {
    return inherited.context().isCuda() &&
           std::string_view(error.what()).find("was forked") != std::string_view::npos;
  }
}

}  // namespace

int main() try {
  if (lacksGpu()) return kSkipped;
  const Ones ones(kOnes, 1);
  const Ones onHost(kOnes, 1, mirrored::Context("cpu"));
  if (mirrored::reduce(ones) + mirrored::reduce(onHost) != 2L * kOnes) return 1;
  if (fork() == 0) _exit(childGetsTheSumOrIsToldWhyNot(ones) ? 0 : 1);
  int status = 1;
  wait(&status);
  return status == 0 && mirrored::reduce(ones) == kOnes ? 0 : 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
