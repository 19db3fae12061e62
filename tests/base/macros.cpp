// Compiles the tour after the macros of other libraries. scripts/matrix has the real headers too.

#include <Eigen/SparseCore>
#include <fstream>
#include <iostream>

// NOLINTBEGIN
#ifndef slots
#define slots
#define signals public
#define emit
#endif
#ifndef near
#define near
#define far
#endif
#define small char
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) < (b) ? (b) : (a))
#include "../../examples/tour.cpp"
// NOLINTEND

#ifndef min
#error "the macros must be given back"
#endif
