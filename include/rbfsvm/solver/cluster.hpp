#pragma once

// Combines numbers across the ranks that each hold a part of the rows. This base class is a single rank.

#include "../base/list.hpp"

namespace rbfsvm::detail {

class cluster {
 public:
  virtual ~cluster() = default;
  [[nodiscard]] virtual bool alone() const { return true; }
  virtual void sum(double* /*values*/, Index /*count*/) const {}
  virtual void largest(double* /*values*/, Index /*count*/) const {}
  /// Gives every rank the first one's values.
  virtual void share(double* /*values*/, Index /*count*/) const {}
  /// The values of every rank, one list after another.
  [[nodiscard]] virtual list<double> joined(list<double> values) const { return values; }

  [[nodiscard]] double total(double value) const { return sum(&value, 1), value; }
  [[nodiscard]] double most(double value) const { return largest(&value, 1), value; }
};

}  // namespace rbfsvm::detail
