#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/transform.h>

float sumOfDoubled(thrust::device_vector<float>& values) {
  thrust::transform(values.begin(), values.end(), values.begin(),
                    [] __host__ __device__(float a) { return 2 * a; });
  return thrust::reduce(values.begin(), values.end());
}
