// The samples as a user of Thrust would write them. Steps are fused as they are in the samples.

#include <thrust/device_vector.h>
#include <thrust/for_each.h>
#include <thrust/inner_product.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>

#include "conjugate_gradient.hpp"
#include "heat.hpp"
#include "nbody.hpp"
#include "one_shot.hpp"
#include "programs.hpp"

namespace cold {
namespace theirs {

using Doubles = thrust::device_vector<double>;
using Index = thrust::counting_iterator<std::size_t>;

struct Laplacian {
  explicit Laplacian(std::size_t side) {
    std::vector<samples::Index> hostStarts{0};
    std::vector<samples::Index> hostColumns;
    std::vector<double> hostValues;
    hostStarts.reserve(side * side + 1);
    samples::appendLaplacian(side, hostStarts, hostColumns, hostValues);
    rowStarts = hostStarts;
    columns = hostColumns;
    values = hostValues;
  }

  void multiply(Doubles& out, const Doubles& in) const {
    thrust::transform(
        Index(0), Index(in.size()), out.begin(),
        [starts = rowStarts.data().get(), columns = columns.data().get(),
         values = values.data().get(), in = in.data().get()] __device__(std::size_t row) -> double {
          double sum = 0;
          for (std::size_t k = starts[row]; k < starts[row + 1]; ++k) {
            sum += values[k] * in[columns[k]];
          }
          return sum;
        });
  }

  thrust::device_vector<samples::Index> rowStarts;
  thrust::device_vector<samples::Index> columns;
  Doubles values;
};

double dot(const Doubles& u, const Doubles& v) {
  return thrust::inner_product(u.begin(), u.end(), v.begin(), 0.0);
}

double conjugateGradient(std::size_t side) {
  const Laplacian matrix(side);
  Doubles x(side * side);
  Doubles r(x.size(), 1.0);
  Doubles p = r;
  Doubles ap(x.size());
  double rr = dot(r, r);
  for (const double enough = kTolerance * kTolerance * rr; rr > enough;) {
    matrix.multiply(ap, p);
    thrust::for_each(Index(0), Index(x.size()),
                     [alpha = rr / dot(p, ap), x = x.data().get(), r = r.data().get(),
                      p = p.data().get(), ap = ap.data().get()] __device__(std::size_t i) {
                       x[i] += alpha * p[i];
                       r[i] -= alpha * ap[i];
                     });
    const double before = std::exchange(rr, dot(r, r));
    thrust::transform(
        r.begin(), r.end(), p.begin(), p.begin(),
        [beta = rr / before] __device__(double a, double b) -> double { return a + beta * b; });
  }
  return thrust::reduce(x.begin(), x.end(), 0.0, cuda::maximum<>{});
}

double heat(std::size_t size) {
  thrust::device_vector<float> plate(size * size);
  thrust::device_vector<float> next(size * size);
  for (std::size_t step = 0; step < kHeatSteps; ++step) {
    const auto [y, x] = samples::hotSpot(size, step, kHeatSteps);
    plate[y * size + x] = samples::kHot;
    thrust::transform(Index(0), Index(plate.size()), next.begin(),
                      [size, t = plate.data().get()] __device__(std::size_t i) -> float {
                        const std::size_t row = i / size;
                        const std::size_t column = i % size;
                        const float around =
                            t[row == 0 ? i : i - size] + t[row + 1 == size ? i : i + size] +
                            t[column == 0 ? i : i - 1] + t[column + 1 == size ? i : i + 1];
                        return t[i] + samples::kDiffusion * (around - 4 * t[i]);
                      });
    plate.swap(next);
  }
  return thrust::reduce(plate.begin(), plate.end(), 0.0);
}

double nbody(std::size_t count) {
  using samples::Body;
  thrust::device_vector<Body> bodies = samples::makeCloud(count);
  thrust::device_vector<Body> next(count);
  for (std::size_t step = 0; step < kBodySteps; ++step) {
    for (std::size_t turn = 0; turn < samples::kBrakedPerStep; ++turn) {
      const std::size_t i = samples::brakedBody(step, turn, count);
      Body body = bodies[i];
      samples::brake(body);
      bodies[i] = body;
    }
    thrust::transform(bodies.begin(), bodies.end(), next.begin(),
                      [count, all = bodies.data().get()] __device__(const Body& body) -> Body {
                        return samples::Advance{}(body, {all, count});
                      });
    bodies.swap(next);
  }
  return thrust::transform_reduce(bodies.begin(), bodies.end(), samples::KineticEnergy{}, 0.0,
                                  cuda::std::plus<double>{});
}

double oneShot(std::size_t count) {
  std::vector<float> values(count);
  fill(values);
  thrust::device_vector<float> onDevice = values;
  thrust::transform(onDevice.begin(), onDevice.end(), onDevice.begin(), bench::AddOne{});
  thrust::copy(onDevice.begin(), onDevice.end(), values.data());
  return sample(values);
}

}  // namespace theirs

Programs withThrust() {
  return {{"conjugate_gradient", theirs::conjugateGradient},
          {"heat", theirs::heat},
          {"nbody", theirs::nbody},
          {"one_shot", theirs::oneShot}};
}

}  // namespace cold
