// Trains one classifier on one LIBSVM file for each rank:
//   mpirun -n 2 train_mpi --features 500 --model out.model part0.txt part1.txt

#include <CLI/CLI.hpp>
#include <iostream>
#include <rbfsvm/mpi.hpp>

namespace {

struct settings {
  std::vector<std::string> files;
  std::string model;
  double c = 1;
  double gamma = 0;
  Eigen::Index features = 256;
  double memory_mib = 1024;
};

void train(const settings& given, int rank, int ranks) {
  if (std::ssize(given.files) != ranks) throw std::invalid_argument("give one file for each rank");
  const std::string& path = given.files[static_cast<std::size_t>(rank)];
  MPI_Comm world = MPI_COMM_WORLD;
  // Each rank would number text labels in its own way, so these must be numbers.
  const auto data = rbfsvm::mpi::together(
      world, [&] { return rbfsvm::read_libsvm<float>(path, {.labels = rbfsvm::label_kind::numbers}); });

  const auto exact = given.gamma > 0
                         ? rbfsvm::rbf_kernel<float>::from_gamma(given.gamma)
                         : rbfsvm::rbf_kernel<float>::from_data(rbfsvm::mpi::shared_columns(world, data.x));
  const auto sample = rbfsvm::mpi::shared_sample(world, data.x, 16 * given.features);
  const rbfsvm::nystroem_kernel map(exact, sample, {.features = given.features});

  const auto fit =
      rbfsvm::mpi::train_svc(world, map, data.x, data.y, {.c = given.c, .memory_mib = given.memory_mib});
  if (rank != 0) return;
  std::cout.precision(12);
  std::cout << "objective " << fit.report.objective << "\nsteps " << fit.report.iterations << "\nseconds "
            << fit.report.seconds << '\n';
  if (!given.model.empty()) rbfsvm::save_model(fit.model, given.model);
}

}  // namespace

int main(int argc, char** argv) {
  settings given;
  CLI::App app("Trains a classifier on Nystroem features, from one LIBSVM file for each rank.");
  app.add_option("FILES", given.files, "One for each rank")->required();
  app.add_option("--model", given.model, "Where the first rank saves the model");
  app.add_option("-c,--cost", given.c, "The cost of a margin violation");
  app.add_option("-g,--gamma", given.gamma, "The kernel's width; by default from the data");
  app.add_option("--features", given.features, "The number of landmarks");
  app.add_option("-m,--memory", given.memory_mib, "MiB for each rank");
  CLI11_PARSE(app, argc, argv);

  int provided = 0;
  int rank = 0;
  int ranks = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int status = 0;
  try {
    train(given, rank, ranks);
  } catch (const std::exception& error) {
    if (rank == 0) std::cerr << error.what() << '\n';
    status = 1;
  }
  MPI_Finalize();
  return status;
}
