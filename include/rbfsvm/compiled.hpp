#pragma once

// The type-erased core, as lists of instantiations. The CMake target rbfsvm::compiled makes an object file of
// each list, and defines RBFSVM_COMPILED, so that its users only declare them. `how` is `template` or `extern
// template`.

#include "export/c_header.hpp"
#include "features/fourier.hpp"
#include "features/nystroem.hpp"
#include "io/csv.hpp"
#include "io/libsvm_data.hpp"
#include "io/libsvm_export.hpp"
#include "io/libsvm_model.hpp"
#include "kernels/gram.hpp"
#include "reduce/reduce.hpp"
#include "svm/classification.hpp"
#include "svm/nu_classification.hpp"
#include "svm/one_class.hpp"
#include "tuning/tune.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses)
#define RBFSVM_KERNEL(how, T, K) how kernel_pointer<T> hold<T, K, false>(const K&);

#define RBFSVM_CORE_KERNELS(how, T)                                                             \
  how samples<T> transposed(strided<const T>, Index, Index);                                    \
  how void check_rows(const samples<T>&, std::string_view, Index);                              \
  how list<column_total> column_totals(const samples<T>&);                                      \
  how column_summary summary_of(samples<T>, const Eigen::VectorXd&);                            \
  how column_matrix<T> gram_of(const kernel_pointer<T>&, const samples<T>&, const samples<T>*); \
  how function_pointer<T> make_expansion(const kernel_pointer<T>&, const samples<T>&,           \
                                         const samples<double>&, double, bool);                 \
  how void score_rows(const model_parts<T>&, const samples<T>&, score_sink);                    \
  how double* score_row(const model_parts<T>&, const row_view<T>&, scratch&);                   \
  how double decide(const model_parts<T>&, const double*, Index, scratch&);                     \
  RBFSVM_KERNEL(how, T, rbf_kernel<T>)                                                          \
  RBFSVM_KERNEL(how, T, matern_kernel<T>)                                                       \
  RBFSVM_KERNEL(how, T, linear_kernel<T>)                                                       \
  RBFSVM_KERNEL(how, T, polynomial_kernel<T>)                                                   \
  RBFSVM_KERNEL(how, T, sigmoid_kernel<T>)                                                      \
  RBFSVM_KERNEL(how, T, taylor_kernel<T>)

#define RBFSVM_CORE_FEATURES(how, T)                                                                         \
  how samples<T> all_monomials(const samples<T>&, const gaussian_monomials&);                                \
  how fourier_map<T> draw_fourier_map<T>(kernel_description, const samples<T>&, const fourier_options&);     \
  how samples<T> fourier_features(const waves<T>&, const samples<T>&);                                       \
  how void score_waves(const waves<T>&, const row_view<T>&, const dense_matrix<double>&, scratch&, double*); \
  how nystroem_pointer<T> build_nystroem(const kernel_pointer<T>&, const samples<T>&,                        \
                                         const nystroem_options&);                                           \
  how samples<T> nystroem_features(const nystroem_state<T>&, const samples<T>&);                             \
  how function_pointer<T> function_of_weights(const map_pointer<T>&, column_matrix<double>, double,          \
                                              const samples<T>&);

#define RBFSVM_CORE_MODEL_FILES(how, T)                                                 \
  how model<T> read_model(std::string_view, std::string_view, const given_functor<T>&); \
  how std::string write_model(const model_parts<T>&);                                   \
  how model_parts<T> parse_libsvm_model(std::string_view, std::string_view, bool);      \
  how std::string libsvm_text(const model_parts<T>&, bool);

#define RBFSVM_CORE_READERS(how, T)                                                              \
  how void read_csv_blocks<T>(line_blocks&, const csv_options&, label_book&, block_visitor<T>);  \
  how schema survey_csv<T>(line_blocks&, csv_layout&, const csv_options&, label_book&,           \
                           function_ref<void(csv_block<T>&)>);                                   \
  how void learn_csv_blocks<T>(line_blocks&, const csv_options&, label_book&, block_visitor<T>); \
  how void read_libsvm_blocks<T>(line_blocks&, const libsvm_options&, label_book&, block_visitor<T>);

#define RBFSVM_FIT(how, T, route, pointer, options)                                                  \
  how fit_result<T> train_by<route>(const pointer<T>&, const sample_stream<T>&, const list<double>&, \
                                    const options&, const cluster&);

#define RBFSVM_FITS(how, T, options)                        \
  RBFSVM_FIT(how, T, kernel_route, kernel_pointer, options) \
  RBFSVM_FIT(how, T, linear_route, kernel_pointer, options) \
  RBFSVM_FIT(how, T, map_route, map_pointer, options)

#define RBFSVM_CORE_TRAINING(how, T)  \
  RBFSVM_FITS(how, T, svc_options)    \
  RBFSVM_FITS(how, T, nu_svc_options) \
  RBFSVM_FITS(how, T, svr_options)    \
  RBFSVM_FITS(how, T, nu_svr_options) \
  RBFSVM_FITS(how, T, one_class_options)

#define RBFSVM_CORE_RIDGE(how, T) RBFSVM_FITS(how, T, ridge_options)

#define RBFSVM_CORE_TUNING(how, T) \
  how grid_result<model<T>> tune(svm_type, const samples<T>&, const list<double>&, const tuning_options&);

#define RBFSVM_CORE_EXPORT(how, T) how c_header c_header_of(const model_parts<T>&, std::string_view);

#define RBFSVM_CORE_REDUCTION(how, T)                                                       \
  how reduce_result<T> reduce_model(const model_parts<T>&, const samples<T>&, list<double>, \
                                    const reduce_options&);

#define RBFSVM_CORE(how, part)                                   \
  namespace rbfsvm::detail {                                     \
  RBFSVM_CORE_##part(how, float) RBFSVM_CORE_##part(how, double) \
  }
// NOLINTEND(bugprone-macro-parentheses)

#ifdef RBFSVM_COMPILED
RBFSVM_CORE(extern template, KERNELS)
RBFSVM_CORE(extern template, FEATURES)
RBFSVM_CORE(extern template, MODEL_FILES)
RBFSVM_CORE(extern template, READERS)
RBFSVM_CORE(extern template, TRAINING)
RBFSVM_CORE(extern template, RIDGE)
RBFSVM_CORE(extern template, TUNING)
RBFSVM_CORE(extern template, REDUCTION)
RBFSVM_CORE(extern template, EXPORT)
#endif
