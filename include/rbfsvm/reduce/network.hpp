#pragma once

// Gradient descent on an RBF network: its centres, their one width, its weights and its biases. Output k is
// bias[k] + the sum over centres j of weight[k][j] * 2^(-sharpness * |x - centre j|^2 / 2).
// The centres lie side by side as panels, so each product of a step is the tile loop.

#include "../model/probability.hpp"
#include "../tiles/panels.hpp"
#include "adam.hpp"

namespace rbfsvm::detail {

/// What a network learns from.
struct examples {
  point_set<float> points = {};
  Index slot_count = 0;
  dense_matrix<float> targets = {};  ///< a row for each point
  bool are_probabilities = false;    ///< the loss is then the cross-entropy, and otherwise the squared error
};

class network {
 public:
  static constexpr Index batch_size = 4 * tile_height;

  /// The weights start at 0. Without a `fixed_bias`, so do the biases.
  network(const examples& data, const point_set<float>& centres, std::optional<double> fixed_bias)
      : data_(data), count_(centres.size()), learns_biases_(!fixed_bias) {
    for (Index j = 0; j < count_; ++j) {
      const point<float> start = centres[j];
      for (Index slot = 0; start.dense != nullptr && slot < data.slot_count; ++slot)
        centres_[slot][j] = start.dense[slot];
      for (const entry<float>& e : start.head) centres_[e.key][j] = e.value;
    }
    *biases_[0] = static_cast<float>(fixed_bias.value_or(0));
  }

  /// Of one step, in dense multiply-adds.
  [[nodiscard]] double work() const {
    const double for_pair =
        data_.points.depth() * (data_.points.dense() ? 2 : 6) + 4 * static_cast<double>(outputs_) + 40;
    return times(batch_size, width_) * for_pair + 20 * times(data_.slot_count, width_);
  }

  [[nodiscard]] double centre(Index j, Index slot) const { return centres_[slot][j]; }
  [[nodiscard]] double weight(Index j, Index output) const { return weights_[output][j]; }
  [[nodiscard]] double bias(Index output) const { return biases_[0][output]; }
  [[nodiscard]] double sharpness() const { return std::exp(*log_sharpness_[0]); }

  /// One step on these examples. `pace` is the share of the full rates.
  void step(const list<int>& batch, float pace) {
    parallel_for(width_ / panel_width, times(width_, data_.slot_count),
                 [&](Index panel) { measure_centres(panel * panel_width); });
    parallel_for(batch_size / tile_height, work(), [&](Index part) { propagate(batch, part); });
    const batch_columns columns(data_, batch);
    const Index blocks = divide_up(data_.slot_count, tile_height);
    const Index tasks = blocks + divide_up(outputs_, tile_height);
    parallel_for(tasks * (width_ / panel_width), work(), [&](Index task) {
      const Index left = task / tasks * panel_width;
      const Index block = task % tasks;
      block < blocks ? move_centres(columns, block * tile_height, left, pace)
                     : move_weights((block - blocks) * tile_height, left, pace);
    });
    move_the_rest(pace);
  }

 private:
  /// The transpose of a batch, as the rows of tiles.
  class batch_columns {
   public:
    batch_columns(const examples& data, const list<int>& batch) : points_(data.points), starts_(batch) {
      if (points_.dense()) {
        for (int& start : starts_) start *= static_cast<int>(data.slot_count);
        return;
      }
      starts_ = list<int>(data.slot_count + 2);
      for (const int i : batch) {
        for (const entry<float>& e : points_[i].head) ++starts_[e.key + 2];
      }
      std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
      entries_.resize(starts_.back());
      for (int r = 0; r < batch.size(); ++r) {
        for (const entry<float>& e : points_[batch[r]].head) entries_[starts_[e.key + 1]++] = {r, e.value};
      }
    }

    /// out[k] = the sum over the examples r of their coordinate first + k, times lines[r].
    void multiply(Index first, Index count, strided<const float> lines, strided<float> out) const {
      tile_rows<float> rows;
      for (Index k = 0; k < count; ++k) {
        if (points_.dense()) rows.dense[k] = points_.values(0) + first + k;
        if (!points_.dense())
          rows.head[k] = {entries_.data() + starts_[first + k], starts_[first + k + 1] - starts_[first + k]};
      }
      points_.dense() ? dense_tile<float>({rows.dense, count}, {lines, starts_}, out)
                      : sparse_tile<float>({rows.head, count}, lines, out);
    }

   private:
    const point_set<float>& points_;
    list<int> starts_;  ///< of each dense example, or of each sparse column
    list<entry<float>> entries_;
  };

  [[nodiscard]] slice<int> first(Index count) const { return {all_.data(), count}; }

  void measure_centres(Index left) {
    vectorised([&]<int Bytes>() RBFSVM_INLINE {
      for_lanes<float, Bytes>(left, left + panel_width, [&]<class V>(Index j) RBFSVM_INLINE {
        V sum{};
        for (Index slot = 0; slot < data_.slot_count; ++slot) {
          V value;
          load(value, centres_[slot] + j);
          sum += 0.5F * value * value;
        }
        store(&half_norms_[j], sum);
      });
    });
    // The lanes past the last centre are far from everything.
    for (Index j = std::max(left, count_); j < left + panel_width; ++j) half_norms_[j] = 1e20F;
  }

  /// Forward to the errors, and back to the pulls, for a tile's height of the batch.
  void propagate(const list<int>& batch, Index part) {
    const Index top = part * tile_height;
    tile_rows<float> rows;
    rows.add(data_.points, slice<int>(batch).part(top, tile_height));
    for (Index left = 0; left < width_; left += panel_width) {
      const strided<const float> lines = centres_.values().view().from(0, left);
      const strided<float> dots = pulls_.view().from(top, left);
      data_.points.dense()
          ? dense_tile<float>({rows.dense, rows.size}, {lines, first(data_.slot_count)}, dots)
          : sparse_tile<float>({rows.head, rows.size}, lines, dots);
    }
    const float* errors[tile_height];
    for (Index r = 0; r < tile_height; ++r) {
      activate(top + r, rows.half_norm[r]);
      find_errors(top + r, batch[top + r]);
      errors[r] = errors_[top + r];
    }
    for (Index left = 0; left < width_; left += panel_width) {
      alignas(64) float slopes[tile_height * panel_width];  // of the loss, along each activation
      dense_tile<float>({errors, tile_height}, {weights_.values().view().from(0, left), first(outputs_)},
                        {slopes, panel_width});
      vectorised([&]<int Bytes>() RBFSVM_INLINE {
        using V = typename simd<float, Bytes>::vector;
        for (Index j = 0; j < panel_width; j += simd<float, Bytes>::lanes) {
          V sum{};
          for (Index r = 0; r < tile_height; ++r) {
            V slope;
            V activation;
            V exponent;
            load(slope, slopes + r * panel_width + j);
            load(activation, activations_[top + r] + left + j);
            load(exponent, pulls_[top + r] + left + j);
            slope *= activation;
            sum += slope * exponent;
            store(pulls_[top + r] + left + j, slope);
          }
          store(narrowing_[part] + left + j, sum);
        }
      });
    }
  }

  /// Turns a row of dot products into exponents, and writes their powers.
  void activate(Index r, float half_norm) {
    float* exponents = pulls_[r];
    float* activations = activations_[r];
    const float* norms = half_norms_.data();
    const auto factor = static_cast<float>(sharpness());
    vectorised([=, width = width_]<int Bytes>() RBFSVM_INLINE {
      for_lanes<float, Bytes>(0, width, [&]<class V>(Index j) RBFSVM_INLINE {
        V value;
        V norm;
        load(value, exponents + j);
        load(norm, norms + j);
        value = (value - norm - half_norm) * factor;
        raise_to(value, V{} - 40.0F);  // products of smaller powers would be subnormal
        store(exponents + j, value);
        exp2_up_to<0>(value);
        store(activations + j, value);
      });
    });
  }

  void find_errors(Index r, Index example) {
    float* errors = errors_[r];
    vectorised([&]<int Bytes>() RBFSVM_INLINE {
      for (Index k = 0; k < outputs_; ++k) {
        using V = typename simd<float, Bytes>::vector;
        V sum{};
        for (Index j = 0; j < width_; j += simd<float, Bytes>::lanes) {
          V activation;
          V weight;
          load(activation, activations_[r] + j);
          load(weight, weights_[k] + j);
          sum += activation * weight;
        }
        errors[k] = biases_[0][k] + sum_of_lanes(sum);
      }
    });
    if (data_.are_probabilities) softmax(errors, outputs_);
    for (Index k = 0; k < outputs_; ++k) errors[k] -= data_.targets(example, k);
  }

  /// Each example pulls a centre towards itself.
  void move_centres(const batch_columns& columns, Index top, Index left, float pace) {
    const Index count = std::min(tile_height, data_.slot_count - top);
    alignas(64) float slopes[tile_height][panel_width];
    alignas(64) float total[panel_width];
    const float one = 1;
    const float* ones = &one;
    static constexpr int same[batch_size] = {};
    dense_tile<float>({&ones, 1}, {pulls_.view().from(0, left), {same, batch_size}}, {total, 0});
    columns.multiply(top, count, pulls_.view().from(0, left), {slopes[0], panel_width});
    for (Index k = 0; k < count; ++k) {
      const float* centres = centres_[top + k] + left;
      for (Index j = 0; j < panel_width; ++j) slopes[k][j] -= total[j] * centres[j];
      centres_.follow(slopes[k], top + k, left, pace * centre_rate_);
    }
  }

  void move_weights(Index top, Index left, float pace) {
    const Index count = std::min(tile_height, outputs_ - top);
    alignas(64) float slopes[tile_height][panel_width];
    const float* rows[tile_height];
    int offsets[batch_size];
    for (Index k = 0; k < count; ++k) rows[k] = errors_[0] + top + k;
    for (Index r = 0; r < batch_size; ++r) offsets[r] = static_cast<int>(r * errors_.view().stride);
    dense_tile<float>({rows, count}, {activations_.view().from(0, left), {offsets, batch_size}},
                      {slopes[0], panel_width});
    for (Index k = 0; k < count; ++k) weights_.follow(slopes[k], top + k, left, pace * weight_rate_);
  }

  void move_the_rest(float pace) {
    for (Index r = 1; r < batch_size; ++r) {
      for (Index k = 0; k < outputs_; ++k) errors_[0][k] += errors_[r][k];
    }
    for (Index left = 0; learns_biases_ && left < outputs_; left += panel_width)
      biases_.follow(errors_[0] + left, 0, left, pace * weight_rate_);
    float slope[panel_width] = {};
    for (Index part = 0; part < narrowing_.rows(); ++part)
      *slope = std::accumulate(narrowing_[part], narrowing_[part] + count_, *slope);
    log_sharpness_.follow(slope, 0, 0, pace * sharpness_rate);
  }

  const examples& data_;
  Index count_;
  Index width_ = round_up(count_, panel_width);
  Index outputs_ = data_.targets.cols();
  bool learns_biases_;

  // The rates need no tuning, because the points come in units of the first width, and the targets in units
  // of their spread. A centre moves by up to a seventh of that width in a step, whatever its dimension.
  float centre_rate_ = 0.15F / std::sqrt(static_cast<float>(data_.slot_count));
  float weight_rate_ = data_.are_probabilities ? 0.1F : 0.03F;
  static constexpr float sharpness_rate = 0.01F;

  adam centres_{data_.slot_count, count_};  ///< a row for each slot
  adam weights_{outputs_, count_};          ///< a row for each output
  adam biases_{1, outputs_};
  adam log_sharpness_{1, 1};
  list<float> half_norms_ = list<float>(width_);
  // These three have a row for each example of the batch.
  padded_matrix<float> activations_{batch_size, count_};
  padded_matrix<float> pulls_{batch_size, count_};  ///< the slope of the loss along each exponent
  padded_matrix<float> errors_{batch_size, outputs_};
  /// Its slope along the sharpness, from each part of the batch.
  padded_matrix<float> narrowing_{batch_size / tile_height, count_};
  list<int> all_ = indices(std::max(data_.slot_count, outputs_));
};

}  // namespace rbfsvm::detail
