rbfsvm_program(fuzz_parsers parsers.cpp)
set_target_properties(fuzz_parsers PROPERTIES RBFSVM_OPTIMISATION -O1)
target_compile_options(fuzz_parsers PRIVATE -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_link_options(fuzz_parsers PRIVATE -fsanitize=fuzzer,address,undefined)
