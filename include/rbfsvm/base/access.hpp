#pragma once

// The one way to the members of public classes that other folders need, but that are not public.

#include <utility>

namespace rbfsvm::detail {

struct access {
  /// Calls a private constructor.
  template <class T, class... Arguments>
  static T make(Arguments&&... arguments) {
    return T(std::forward<Arguments>(arguments)...);
  }

/// `access::name(object, ...)` is `object.name(...)`, and exists only where that does.
#define RBFSVM_REACH(name)                                              \
  template <class T, class... Arguments>                                \
  static auto name(const T& object, Arguments&&... arguments)           \
      -> decltype(object.name(std::forward<Arguments>(arguments)...)) { \
    return object.name(std::forward<Arguments>(arguments)...);          \
  }

  RBFSVM_REACH(parts)           // of a model
  RBFSVM_REACH(scale_rows)      // by a scaler
  RBFSVM_REACH(kernel_record)   // of each of the library's kernels and maps
  RBFSVM_REACH(slope_at)        // of its radial kernels; see erased_kernel
  RBFSVM_REACH(features_of)     // these three belong to its maps; see erased_map
  RBFSVM_REACH(score_features)  //
  RBFSVM_REACH(landmark_form)   //
  RBFSVM_REACH(row_stream)      // of a row source

#undef RBFSVM_REACH
};

}  // namespace rbfsvm::detail
