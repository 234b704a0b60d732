// Seeded random programs over slices, distributions and memory limits, against std::vector.

#include <mirrored/mirrored.hpp>
#include <random>

#include "edges.hpp"
#include "support.hpp"

namespace {

struct Mix {
  MIRRORED_FN unsigned operator()(unsigned a, unsigned b, std::size_t i,
                                  mirrored::Span<const unsigned> all) const {
    return 3 * a + b + static_cast<unsigned>(i) + all[i % all.size()];
  }
};

struct Twin {
  MirroredVector<unsigned> ours;
  std::vector<unsigned> model;
};

/// The same range of both.
struct TwinSlice {
  Slice<unsigned> ours;
  std::span<unsigned> model;
};

class Program {
 public:
  Program(unsigned seed, const Context& context) : random_(seed), context_(context) {
    context.setMemoryLimit(SIZE_MAX);
    for (Twin& twin : twins_)
      twin = {MirroredVector<unsigned>(kMinSize, context), std::vector<unsigned>(kMinSize)};
  }

  void step() {
    std::ranges::shuffle(order_, random_);
    count_ = 1 + below(below(2) == 0 ? kMinSize : 40);
    constexpr std::array kSteps{&Program::touchOnHost, &Program::useOnHost, &Program::map,
                                &Program::reduce,      &Program::scan,      &Program::stencil,
                                &Program::reshape,     &Program::rearrange};
    (this->*kSteps.at(below(kSteps.size())))();
  }

  void checkAll() const {
    for (const Twin& twin : twins_) BOOST_REQUIRE(sameValues(twin.ours, twin.model));
  }

 private:
  static constexpr std::size_t kMinSize = 5000;

  std::size_t below(std::size_t bound) { return random_() % bound; }
  int anyDevice() {
    return static_cast<int>(below(static_cast<std::size_t>(context_.deviceCount())));
  }
  Twin& twin(std::size_t k) { return twins_.at(order_.at(k)); }

  TwinSlice slice(std::size_t k, std::size_t count) {
    const std::size_t first = below(twin(k).model.size() - count + 1);
    return {twin(k).ours.slice(first, count), std::span(twin(k).model).subspan(first, count)};
  }

  void touchOnHost() {
    auto [ours, model] = slice(0, count_);
    for (int k = 0; k < 3; ++k) {
      const std::size_t i = below(count_);
      const auto value = static_cast<unsigned>(random_());
      switch (below(4)) {
        case 0:
          ours.set(i, model[i] = value);
          break;
        case 1:
          ours[i] += value, model[i] += value;
          break;
        case 2:
          *&ours[i] = model[i] = value;
          break;
        default:
          BOOST_REQUIRE_EQUAL(ours.get(i), model[i]);
      }
    }
  }

  void useOnHost() {
    auto [ours, model] = slice(0, count_);
    switch (below(4)) {
      case 0:
        std::ranges::generate(model, [&] { return random_(); }),
            std::ranges::copy(model, ours.hostWrite().begin());
        break;
      case 1:
        std::ranges::reverse(ours.hostReadWrite()), std::ranges::reverse(model);
        break;
      case 2:
        std::ranges::reverse(ours), std::ranges::reverse(model);
        break;
      default:
        BOOST_REQUIRE(sameValues(ours.hostRead(), model));
    }
  }

  void map() {
    const TwinSlice out = slice(0, count_);
    const TwinSlice a = below(2) == 0 ? out : slice(1, count_);
    const TwinSlice b = slice(1, count_);
    const TwinSlice all = slice(1 + below(2), 1 + below(50));
    mirrored::map(out.ours, Mix{}, a.ours, b.ours, mirrored::indices(count_),
                  mirrored::whole(all.ours));
    for (std::size_t i = 0; i < count_; ++i)
      out.model[i] = Mix{}(a.model[i], b.model[i], i, all.model);
  }

  void reduce() {
    const TwinSlice in = slice(0, count_);
    const unsigned sum = std::accumulate(in.model.begin(), in.model.end(), 1U);
    if (below(2) == 0) {
      BOOST_REQUIRE_EQUAL(mirrored::reduce(in.ours, 1U), sum);
    } else {
      const TwinSlice out = slice(below(2), 1);
      mirrored::reduceInto(out.ours, in.ours, 1U);
      out.model[0] = sum;
    }
  }

  void scan() {
    const TwinSlice out = slice(0, count_);
    const TwinSlice in = below(2) == 0 ? out : slice(1, count_);
    mirrored::inclusiveScan(out.ours, in.ours);
    std::partial_sum(in.model.begin(), in.model.end(), out.model.begin());
  }

  void stencil() {
    const TwinSlice out = slice(0, count_);
    const TwinSlice in = slice(1, count_);
    const auto radius = static_cast<std::ptrdiff_t>(below(12));
    const Rule rule = kRules.at(below(kRules.size()));
    mirrored::stencil(out.ours, HashWindow{}, in.ours, radius, edgeOf(rule));
    std::ranges::copy(serialStencil(in.model, radius, rule), out.model.begin());
  }

  void reshape() {
    auto& [ours, model] = twin(0);
    const std::size_t size = kMinSize + below(3000);
    switch (below(5)) {
      case 0:
        ours.resize(size), model.resize(size);
        break;
      case 1:
        ours.push_back(9), model.push_back(9);
        break;
      case 2:
        ours.shrink_to_fit();
        break;
      case 3:
        ours.assign(size, 0), model.assign(size, 0);
        break;
      default:
        twin(0) = twin(1);
    }
  }

  Distribution anyDistribution() {
    std::vector<double> weights(static_cast<std::size_t>(context_.deviceCount()));
    for (double& weight : weights) weight = static_cast<double>(below(4));
    weights.at(below(weights.size())) += 1;
    return std::array{Distribution::weighted(weights), Distribution::weighted(weights),
                      Distribution::blocks(), Distribution::single(anyDevice()),
                      Distribution::replicated()}
        .at(below(5));
  }

  void rearrange() {
    switch (below(5)) {
      case 0:
        return context_.setMemoryLimit(below(2) == 0 ? SIZE_MAX : 2000 + below(60'000));
      case 1:
        return slice(0, count_).ours.releaseDevice(anyDevice());
      case 2:
        return slice(0, 1 + below(400)).ours.copyHostToDevice(anyDevice());
      default:
        return twin(0).ours.distribute(anyDistribution());
    }
  }

  std::mt19937 random_;
  Context context_;
  std::array<Twin, 3> twins_;
  std::array<std::size_t, 3> order_{0, 1, 2};
  std::size_t count_ = 0;
};

}  // namespace

BOOST_FIXTURE_TEST_CASE(randomProgramsAgreeWithASerialModel, Fresh) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    Program program(seed, context);
    for (int step = 0; step < 120; ++step) program.step();
    program.checkAll();
  }
}
