// Loads what export_sklearn.py wrote into a folder, and checks that the scores are scikit-learn's.

#include <iostream>
#include <rbfsvm/rbfsvm.hpp>

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: load_sklearn FOLDER\n";
    return 2;
  }
  bool agree = true;
  for (const char* name : {"svc", "nu_svc", "svr", "nu_svr", "one_class"}) {
    const std::string stem = std::filesystem::path(argv[1]) / name;
    const auto ranges = rbfsvm::read_scale_ranges(stem + ".range");
    const auto model = rbfsvm::load_libsvm_model<double>(stem + ".model").with_scaler(ranges.features);
    const auto data = rbfsvm::read_csv<double>(stem + ".csv");  // raw rows, then their scores
    const double difference = (model.decision_values(data.x) - data.y).cwiseAbs().maxCoeff();
    std::cout << name << ": the scores differ by at most " << difference << '\n';
    agree = agree && difference < 1e-9;
  }
  return agree ? 0 : 1;
}
