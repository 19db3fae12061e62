#pragma once

// The whole library but for MPI, which has its own header: rbfsvm/mpi.hpp.

// These may be macros of windows.h.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "compiled.hpp"
#include "concepts.hpp"
#include "data/scaler.hpp"
#include "errors.hpp"
#include "export/c_header.hpp"
#include "features/approximation_error.hpp"
#include "features/fourier.hpp"
#include "features/nystroem.hpp"
#include "features/sizing.hpp"
#include "features/taylor.hpp"
#include "io/batches.hpp"
#include "io/csv.hpp"
#include "io/file_source.hpp"
#include "io/libsvm_data.hpp"
#include "io/libsvm_export.hpp"
#include "io/libsvm_model.hpp"
#include "io/model_reader.hpp"
#include "io/model_writer.hpp"
#include "io/scale_ranges.hpp"
#include "kernels/gram.hpp"
#include "kernels/linear.hpp"
#include "kernels/matern.hpp"
#include "kernels/polynomial.hpp"
#include "kernels/precomputed.hpp"
#include "kernels/rbf.hpp"
#include "kernels/sigmoid.hpp"
#include "model/compress.hpp"
#include "model/gradient.hpp"
#include "model/make_model.hpp"
#include "reduce/reduce.hpp"
#include "svm/classification.hpp"
#include "svm/nu_classification.hpp"
#include "svm/one_class.hpp"
#include "svm/regression.hpp"
#include "svm/row_source.hpp"
#include "tuning/calibration.hpp"
#include "tuning/cross_validation.hpp"
#include "tuning/false_alarms.hpp"
#include "tuning/grid_search.hpp"
#include "tuning/metrics.hpp"
#include "tuning/staged_search.hpp"
#include "tuning/tune.hpp"

#pragma pop_macro("min")
#pragma pop_macro("max")
