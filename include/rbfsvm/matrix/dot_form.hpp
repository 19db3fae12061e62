#pragma once

// How a kernel asks for the tile loop: as a function of dot products and lengths.

#include "../data/columns.hpp"
#include "../tiles/tile.hpp"

namespace rbfsvm {

/// Where the samples of a `dot_form` are measured from, and what that tells about its values.
struct dot_geometry {
  /// Samples are multiplied by this.
  double scale = 1;
  /// The value depends on |a - b| alone, so the library may centre the samples, skip distant pairs, and ask
  /// the functor itself where rounding would be too large.
  bool radial = false;
  /// The value is within [-1, 1], and should be right in absolute terms.
  bool bounded = false;
  /// The point from which samples are measured, if it is not 0. It lives as long as the kernel.
  const detail::origin* centre = nullptr;
  /// Columns from here on count in the lengths only.
  Index width = max_index;
};

/// The fast path. A kernel that is a function of a.b and |a|^2 + |b|^2 can offer a member `dot_form()`, and
/// the tile loop then evaluates it. The result has
/// - `geometry()`, a `dot_geometry`;
/// - `finish(value, mean_norm)`, marked RBFSVM_INLINE, which takes references to two vectors of floats or
///   doubles that hold a.b and (|a|^2 + |b|^2) / 2, and leaves the kernel's values in the first;
/// - `sensitivity(norm)`, a bound on how far the value moves per relative error in a.b and the lengths, for
///   samples of squared length up to `norm`. A radial form needs none: the library measures it.
template <class K>
concept has_dot_form = requires(const K& k) {
  { k.dot_form().geometry() } -> std::same_as<dot_geometry>;
};

namespace detail {

/// A tile of dot products, with half the squared lengths of its rows and of its columns.
template <class T>
struct dot_tile {
  strided<T> values;
  slice<T> row_norms;
  slice<T> column_norms;
};

/// Turns the dot products into kernel values, in whole panels.
template <class T, class Form>
void finish_tile(const Form& original, const dot_tile<T>& job) {
  vectorised([&]<int Bytes>() RBFSVM_INLINE {
    const Form form = original;  // copies, which the stores below cannot alias
    const dot_tile<T> tile = job;
    for (Index j = 0; j < tile.column_norms.size(); j += panel_width) {
      for (Index r = 0; r < tile.row_norms.size(); ++r) {
        const T row_norm = tile.row_norms[r];
#pragma GCC unroll 2
        for (Index lane = j; lane < j + panel_width; lane += simd<T, Bytes>::lanes) {
          typename simd<T, Bytes>::vector value;
          typename simd<T, Bytes>::vector mean_norm;
          load(value, tile.values[r] + lane);
          load(mean_norm, tile.column_norms.begin() + lane);
          mean_norm += row_norm;
          form.finish(value, mean_norm);
          store(tile.values[r] + lane, value);
        }
      }
    }
  });
}

}  // namespace detail
}  // namespace rbfsvm
