// Catch2 v2's main. Version 3 brings its own.
#define CATCH_CONFIG_MAIN
#include "catch.hpp"
