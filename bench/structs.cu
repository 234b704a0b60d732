// Single elements of a large vector of structs, changed between sums on the GPU.

#include "gpu.cuh"
#include "rows.hpp"

namespace bench {
namespace {

struct alignas(16) Particle {
  float x;
  float others[7];
};

using Particles = mirrored::MirroredVector<Particle>;
constexpr std::size_t kParticles = kLarge * sizeof(float) / sizeof(Particle);

struct MakeParticle {
  MIRRORED_FN Particle operator()(std::size_t i) const {
    return {static_cast<float>(RandomBits{3}(i) % 8), {}};
  }
};

struct PositionOf {
  MIRRORED_FN long long operator()(const Particle& particle) const {
    return static_cast<long long>(particle.x);
  }
};

/// 1 GiB that is current on both sides, with the sum of its positions as the host works it out.
struct Swarm {
  Swarm() {
    particles.reserve(kParticles + 1024);
    particles.resize(kParticles, mirrored::uninitialized);
    mirrored::map(particles, MakeParticle{}, mirrored::indices(kParticles));
    for (const Particle& particle : particles.hostRead()) expected += PositionOf{}(particle);
  }

  void sum() const {
    require(mirrored::mapReduce(0LL, mirrored::Plus{}, PositionOf{}, particles) == expected,
            "the sum of the structs");
  }

  template <std::invocable<Particles&, std::size_t> Bump>
  void bumpThenSum(Bump bump) {
    constexpr std::size_t kCount = 1000;
    for (std::size_t k = 0; k < kCount; ++k) bump(particles, RandomBits{5}(drawn++) % kParticles);
    expected += kCount;
    sum();
  }

  /// Takes the element at `index`, which is about to go, out of what is expected.
  void forget(std::size_t index) { expected -= PositionOf{}(particles.get(index)); }

  Particles particles{gpu()};
  long long expected = 0;
  std::size_t drawn = 0;
};

}  // namespace

void referencesThenSum() {
  Swarm swarm;
  Swarm indexed;
  const auto byRef = [](Particles& v, std::size_t i) { v.ref(i).x += 1; };
  const auto byUpdate = [](Particles& v, std::size_t i) {
    v.update(i, [](Particle& particle) { particle.x += 1; });
  };
  const auto byIndex = [](Particles& v, std::size_t i) { v[i].x += 1; };
  compare({"26. 1,000 `v.ref(i).x += 1`, then a sum, 1 GiB of 32-byte structs", 21},
          {{"mirrored", [&] { swarm.bumpThenSum(byRef); }},
           {"`update`", [&] { swarm.bumpThenSum(byUpdate); }, atMost(1.1)},
           {"`v[i].x += 1`", [&] { indexed.bumpThenSum(byIndex); }}});
}

void shiftThenSum() {
  constexpr std::size_t kMiddle = kParticles / 2;
  Swarm ours;
  Swarm onHost;
  Swarm byHand;
  const Raw<char> spare((kParticles - kMiddle) * sizeof(Particle));
  const auto eraseOnHost = [&] {
    onHost.particles.erase(onHost.particles.cend() - 10);
    onHost.sum();
  };
  const auto eraseByHand = [&] {
    auto view = byHand.particles.deviceReadWrite();
    Particle* const gap = view.data() + kMiddle;
    const std::size_t bytes = (view.size() - kMiddle - 1) * sizeof(Particle);
    check(cudaMemcpyAsync(spare.begin(), gap + 1, bytes, cudaMemcpyDeviceToDevice));
    check(cudaMemcpyAsync(gap, spare.begin(), bytes, cudaMemcpyDeviceToDevice));
    view.close();
    byHand.particles.pop_back();
    byHand.sum();
  };
  const Contender nearTheEnd{"`erase` near the end", eraseOnHost, fasterBy(10),
                             [&] { onHost.forget(onHost.particles.size() - 10); }};
  compare({"27. `eraseAt` in the middle, then a sum, 1 GiB of 32-byte structs", 21},
          {{"mirrored",
            [&] { ours.particles.eraseAt(kMiddle), ours.sum(); },
            {},
            [&] { ours.forget(kMiddle); }},
           nearTheEnd,
           {"two device copies by hand", eraseByHand, {}, [&] { byHand.forget(kMiddle); }}});
  const auto insert = [&] {
    ours.particles.insertAt(kMiddle, Particle{1, {}});
    ++ours.expected;
    ours.sum();
  };
  compare({"27. the same with `insertAt`", 21}, {{"mirrored", insert}, nearTheEnd});
}

}  // namespace bench
