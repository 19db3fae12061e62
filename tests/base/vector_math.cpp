// Elementary functions on vectors. This file is also built for each vector width, and at -O0.

#include <numbers>
#include <rbfsvm/base/list.hpp>
#include <rbfsvm/base/vector_math.hpp>

#include "catch.hpp"

using namespace rbfsvm;          // NOLINT(google-build-using-namespace)
using namespace rbfsvm::detail;  // NOLINT(google-build-using-namespace)

TEMPLATE_TEST_CASE("elementary functions are right in every lane", "[tile][quick]", float, double) {
  using T = TestType;
  constexpr Index count = 2048;
  list<T> x(count);
  for (Index i = 0; i < count; ++i) x[i] = static_cast<T>(-0.0371 * static_cast<double>(i));
  x[1] = 3;
  x[2] = static_cast<T>(-1e30);
  list<T> powers(count);
  list<T> sines(count);
  list<T> cosines(count);
  vectorised([&]<int Bytes>() RBFSVM_INLINE {
    for (Index i = 0; i < count; i += simd<T, Bytes>::lanes) {
      typename simd<T, Bytes>::vector value;
      typename simd<T, Bytes>::vector sine;
      typename simd<T, Bytes>::vector cosine;
      load(value, &x[i]);
      sin_cos_pi(sine, cosine, value);
      exp2_up_to<0>(value);
      store(&powers[i], value);
      store(&sines[i], sine);
      store(&cosines[i], cosine);
    }
  });
  CHECK((powers[0] == 1 && powers[1] == 1 && powers[2] == 0));
  long double worst = 0;
  for (Index i = 3; i < count; ++i) {
    const long double value = x[i];
    const long double angle = (value - 2 * std::round(value / 2)) * std::numbers::pi_v<long double>;
    worst = std::max({worst, std::abs(powers[i] / std::exp2(value) - 1), std::abs(sines[i] - std::sin(angle)),
                      std::abs(cosines[i] - std::cos(angle))});
  }
  CHECK(worst < 4 * std::numeric_limits<T>::epsilon());
}
