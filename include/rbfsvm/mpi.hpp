#pragma once

// Training on rows that lie on several machines. Every rank makes the same calls, from its main thread, with
// its own rows, which may be none. Every rank gets the same result, or the same exception.

#include <bit>

#include "mpi/communicator.hpp"
#include "rbfsvm.hpp"

namespace rbfsvm {
namespace detail {

/// A seeded hash of a row's values, in [0, 1).
template <class T>
double row_hash(const row_view<T>& row, std::uint64_t seed) {
  for (Index k = 0; k < row.size; ++k) {
    if (row.values[k] == 0) continue;
    seed = random_source(seed + static_cast<std::uint64_t>(row.column(k))).bits() ^
           std::bit_cast<std::uint64_t>(static_cast<double>(row.values[k]));
  }
  return random_source(seed).uniform();
}

/// The `count` rows of all ranks with the smallest hashes, in the order of those.
template <class T>
samples<T> pooled_rows(const samples<T>& x, Index count, std::uint64_t seed, const cluster& ranks) {
  const auto cols = static_cast<Index>(ranks.most(static_cast<double>(x.cols())));
  if (x.rows() > 0) check_width(x.is_sparse(), x.cols(), cols);
  list<std::pair<double, Index>> keys;
  for (Index i = 0; i < x.rows(); ++i) keys.push_back({row_hash(x.row(i), seed), i});
  const auto keep_smallest = [&] {
    const Index kept = std::min(count, keys.size());
    std::partial_sort(keys.begin(), keys.begin() + kept, keys.end());
    keys.resize(kept);
  };
  keep_smallest();
  // The hashes go first, so that only the chosen rows travel.
  list<double> hashes;
  for (const auto& key : keys) hashes.push_back(key.first);
  hashes = ranks.joined(hashes);
  std::sort(hashes.begin(), hashes.end());
  list<double> message;  // for each row: its hash, its size, then columns and values in turn
  for (const auto& [hash, i] : keys) {
    if (hashes.size() > count && hash > hashes[count - 1]) break;
    const auto row = x.row(i);
    message.append({hash, static_cast<double>(row.size)});
    for (Index k = 0; k < row.size; ++k)
      message.append({static_cast<double>(row.column(k)), static_cast<double>(row.values[k])});
  }
  message = ranks.joined(message);
  keys.clear();
  for (Index at = 0; at < message.size(); at += 2 + 2 * static_cast<Index>(message[at + 1]))
    keys.push_back({message[at], at + 1});
  keep_smallest();
  sparse_builder<T> pooled;
  for (const auto& [hash, at] : keys) {
    for (Index k = 0; k < static_cast<Index>(message[at]); ++k)
      pooled.add(static_cast<int>(message[at + 1 + 2 * k]), static_cast<T>(message[at + 2 + 2 * k]));
    pooled.end_row();
  }
  return in_storage(pooled.finish(cols), ranks.most(x.is_sparse() ? 1 : 0) > 0, cols);
}

/// Throws unless every rank has these values, to a relative error.
inline void require_agreement(list<double> values, double error, std::string_view what,
                              const cluster& ranks) {
  const list<double> own = values;
  ranks.share(values.data(), values.size());
  const dense_row<double> first(values.data(), values.size());
  if ((first - dense_row<double>(own.data(), own.size())).norm() > error * first.norm())
    fail({"the ranks differ in ", what});
}

template <class Options>
list<double> problem_settings(const Options& options) {
  list<double> values{options.tolerance};
  if constexpr (requires { options.warm_start; }) values.push_back(options.warm_start ? 1 : 0);
  if constexpr (requires { options.lambda; }) values.append({options.lambda, options.bias ? 1.0 : 0.0});
  if constexpr (requires { options.c; }) values.push_back(options.c);
  if constexpr (requires { options.nu; }) values.push_back(options.nu);
  if constexpr (requires { options.epsilon; }) values.push_back(options.epsilon);
  if constexpr (requires { options.balanced; }) {
    values.push_back(options.balanced ? 1 : 0);
    for (const auto& [label, weight] : options.class_weights) values.append({label, weight});
  }
  values.erase_if([](double value) { return !std::isfinite(value); });
  return values;
}

template <class Label, class Map, class X, class Y, class Options>
auto train_across(MPI_Comm communicator, const Map& map, const X& x, const Y& y, const Options& options) {
  using T = scalar_of<X, Map>;
  const mpi_ranks ranks(communicator);
  return ranks.together([&] {
    const thread_limit limit(options.threads);
    const samples<T> data = checked_samples<T>(x);
    const list<double> labels = labels_for<Options>(y, data.rows());
    require_agreement(problem_settings(options), 0, "their options; give each the same", ranks);
    const samples<T> probes = pooled_rows(data, 2, 0, ranks);
    if (probes.rows() == 0) fail({"no rank has any rows, so there is nothing to train on"});
    const samples<T> z = erase_map<X>(map, dimension_for(map, probes.cols()))->transform(probes);
    require_agreement({static_cast<double>(z.cols())}, 0,
                      "their number of features; build the map from mpi::shared_sample", ranks);
    require_agreement({z.row(0).values, z.row(0).values + z.stored()}, 1e-2,
                      "their feature maps; build the map from mpi::shared_sample, with one seed", ranks);
    return train<Label, matrix_like<X, Map>>(map, samples_in_memory<T>(data), labels, options, ranks);
  });
}

}  // namespace detail

namespace mpi {

/// Runs `work()` on every rank and returns its result. If it throws on one, the same error is thrown on all.
/// Use it around whatever can fail on one rank alone, such as reading a file.
template <class Work>
auto together(MPI_Comm communicator, const Work& work) {
  return detail::mpi_ranks(communicator).together(work);
}

/// Up to `count` rows drawn from all ranks, the same on each, for building a feature map. They are chosen by
/// their values, so they do not depend on how the rows are spread.
template <sample_matrix X>
detail::matrix_like<X> shared_sample(MPI_Comm communicator, const X& x, Index count, std::uint64_t seed = 0) {
  const detail::mpi_ranks ranks(communicator);
  return ranks.together([&] {
    detail::require_range("count", count, 1, max_index);
    detail::require_agreement({static_cast<double>(count), static_cast<double>(seed)}, 0, "count or seed",
                              ranks);
    return detail::to_matrix<detail::matrix_like<X>>(
        detail::pooled_rows(detail::checked_samples(x), count, seed, ranks));
  });
}

/// The summary of all ranks' rows, for fitting a scaler or gamma.
template <sample_matrix X>
column_summary shared_columns(MPI_Comm communicator, const X& x, const weight_vector& sample_weights = {}) {
  const detail::mpi_ranks ranks(communicator);
  return ranks.together([&] {
    const column_summary own = column_summary::of(x, sample_weights);
    detail::list<double> message{static_cast<double>(own.rows), static_cast<double>(own.cols), own.weight,
                                 static_cast<double>(own.spreads.size())};
    for (const auto& s : own.spreads)
      message.append({static_cast<double>(s.column), static_cast<double>(s.nonzeros), s.mean, s.variance,
                      s.least, s.most});
    message = ranks.joined(message);
    column_summary all;
    for (Index at = 0; at < message.size();) {
      const auto next = [&] { return message[at++]; };
      column_summary part{static_cast<Index>(next()), static_cast<Index>(next()), own.sparse, {}, next()};
      part.spreads.resize(static_cast<Index>(next()));
      for (auto& s : part.spreads)
        s = {static_cast<int>(next()), static_cast<Index>(next()), next(), next(), next(), next()};
      all.add(part);
    }
    if (own.rows > 0) detail::check_width(own.sparse, own.cols, all.cols);
    return all;
  });
}

// These take the options of their namesakes. Sample weights are for the rank's own rows.

template <sample_matrix X, feature_map<X> Map, target_range Y>
auto train_svc(MPI_Comm communicator, const Map& map, const X& x, const Y& y,
               const svc_options& options = {}) {
  return detail::train_across<detail::label_of<Y>>(communicator, map, x, y, options);
}

template <sample_matrix X, feature_map<X> Map, target_range Y>
auto train_nu_svc(MPI_Comm communicator, const Map& map, const X& x, const Y& y,
                  const nu_svc_options& options = {}) {
  return detail::train_across<detail::label_of<Y>>(communicator, map, x, y, options);
}

template <sample_matrix X, feature_map<X> Map, target_range Y>
auto train_svr(MPI_Comm communicator, const Map& map, const X& x, const Y& targets,
               const svr_options& options = {}) {
  return detail::train_across<detail::target_of<Y>>(communicator, map, x, targets, options);
}

template <sample_matrix X, feature_map<X> Map, target_range Y>
auto train_nu_svr(MPI_Comm communicator, const Map& map, const X& x, const Y& targets,
                  const nu_svr_options& options = {}) {
  return detail::train_across<detail::target_of<Y>>(communicator, map, x, targets, options);
}

template <sample_matrix X, feature_map<X> Map, target_range Y>
auto train_ridge(MPI_Comm communicator, const Map& map, const X& x, const Y& targets,
                 const ridge_options& options = {}) {
  return detail::train_across<detail::target_of<Y>>(communicator, map, x, targets, options);
}

template <sample_matrix X, feature_map<X> Map>
auto train_one_class(MPI_Comm communicator, const Map& map, const X& x,
                     const one_class_options& options = {}) {
  return detail::train_across<int>(communicator, map, x, detail::list<double>(detail::height_of(x)), options);
}

}  // namespace mpi
}  // namespace rbfsvm
