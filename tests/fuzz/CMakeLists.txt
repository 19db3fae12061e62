# Header-only, so that the parsers are instrumented too.
add_executable(fuzz_parsers parsers.cpp)
target_link_libraries(fuzz_parsers PRIVATE rbfsvm_flags)
set_target_properties(fuzz_parsers PROPERTIES RBFSVM_OPTIMISATION -O1)
target_compile_options(fuzz_parsers PRIVATE -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_link_options(fuzz_parsers PRIVATE -fsanitize=fuzzer,address,undefined)
