// Run under mpirun with any number of ranks. Each rank checks its answer against training alone.

#include <iostream>
#include <rbfsvm/mpi.hpp>

namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

bool failing = false;

class checks {
 public:
  checks() {
    MPI_Comm_rank(world_, &rank_);
    MPI_Comm_size(world_, &ranks_);
    rbfsvm::random_source random(1);
    for (Index i = 0; i < x_.rows(); ++i) {
      for (double& value : x_.row(i)) value = random.normal();
      x_(i, 0) += static_cast<double>(i) / 400;
      targets_[i] = std::sin(x_(i, 1)) + x_(i, 0) + 0.3 * random.normal();
      y_[i] = std::floor(static_cast<double>(i) / 400);
    }
    // The classes are in order, so each rank lacks one. A third rank has no rows.
    const Index holders = std::min(ranks_, 2);
    first_ = std::min<Index>(rank_, holders) * x_.rows() / holders;
    count_ = rank_ < holders ? x_.rows() / holders : 0;
  }

  int run() {
    same_models();
    same_errors();
    nested_calls();
    return failures_;
  }

 private:
  void expect(bool holds, std::string_view what) {
    if (!holds) std::cerr << "rank " << rank_ << " failed: " << what << '\n';
    failures_ += holds ? 0 : 1;
  }

  void expect_same(const auto& spread, const auto& alone, std::string_view what) {
    expect(
        std::abs(spread.report.objective - alone.report.objective) <= 1e-5 * std::abs(alone.report.objective),
        what);
    expect((spread.model.decision_values(x_) - alone.model.decision_values(x_)).cwiseAbs().maxCoeff() < 1e-3,
           what);
    const std::uint64_t own = rbfsvm::detail::checksum(to_bytes(spread.model));
    std::uint64_t first = own;
    MPI_Bcast(&first, 1, MPI_UINT64_T, 0, world_);
    expect(own == first, "every rank has the same model");
  }

  void same_models() {
    namespace mpi = rbfsvm::mpi;
    const MatrixXd x = x_.middleRows(first_, count_);
    const VectorXd y = y_.segment(first_, count_);
    const VectorXd targets = targets_.segment(first_, count_);
    const auto sample = mpi::shared_sample(world_, x, 200);
    expect(sample.rows() == 200 && sample == mpi::shared_sample(MPI_COMM_SELF, x_, 200),
           "the sample does not depend on the ranks");
    expect(rbfsvm::scaler::standard(mpi::shared_columns(world_, x))
               .transform(x_)
               .isApprox(rbfsvm::scaler::standard(x_).transform(x_)),
           "the scaler");
    const rbfsvm::nystroem_kernel map(exact_, sample, {.features = 40});
    constexpr double tight = 1e-6;
    expect_same(mpi::train_svc(world_, map, x, y, {.tolerance = tight, .balanced = true}),
                train_svc(map, x_, y_, {.tolerance = tight}), "C-SVC");
    expect_same(mpi::train_svc(world_, map, x, y, {.tolerance = tight, .memory_mib = rank_ == 0 ? 0.1 : 100}),
                train_svc(map, x_, y_, {.tolerance = tight}), "a small budget");
    expect_same(mpi::train_nu_svc(world_, map, x, y, {.nu = 0.8, .tolerance = tight}),
                train_nu_svc(map, x_, y_, {.nu = 0.8, .tolerance = tight}), "nu-SVC");
    expect_same(mpi::train_svr(world_, map, x, targets, {.tolerance = tight}),
                train_svr(map, x_, targets_, {.tolerance = tight}), "SVR");
    expect_same(mpi::train_nu_svr(world_, map, x, targets, {.tolerance = tight}),
                train_nu_svr(map, x_, targets_, {.tolerance = tight}), "nu-SVR");
    expect_same(mpi::train_one_class(world_, map, x, {.tolerance = tight}),
                train_one_class(map, x_, {.tolerance = tight}), "one-class");
    const rbfsvm::ridge_options light{.lambda = 0.01};
    MatrixXd both(x_.rows(), 2);
    both << targets_, y_;
    expect_same(mpi::train_ridge(world_, map, x, both.middleRows(first_, count_), light),
                train_ridge(map, x_, both, light), "ridge");
    const auto stopped =
        mpi::train_svc(world_, map, x, y, {.time_limit_seconds = rank_ == ranks_ - 1 ? 0 : HUGE_VAL});
    expect(stopped.report.status == rbfsvm::training_status::timed_out, "one rank's time limit stops all");
  }

  void same_errors() {
    const bool last = rank_ == ranks_ - 1;
    const auto expect_error = [&](std::string_view part, const MatrixXd& x, const VectorXd& y,
                                  std::uint64_t seed, const rbfsvm::svc_options& options) {
      std::string message;
      try {
        rbfsvm::mpi::train_svc(world_, rbfsvm::fourier_kernel(exact_, 3, {.features = 20, .seed = seed}), x,
                               y, options);
      } catch (const std::exception& error) {
        message = error.what();
      }
      expect(message.contains(part), std::string(part) + " in: " + message);
    };
    const double nan = std::nan("");
    const std::string place = " (on rank " + std::to_string(ranks_ - 1) + ")";
    expect_error("fill in the value" + place, last ? MatrixXd(x_ * nan) : x_, y_, 0, {});
    expect_error("train_svr" + place, x_, last ? VectorXd(y_ / 2) : y_, 0, {});
    expect_error("columns", last ? MatrixXd(x_.leftCols(2)) : x_, y_, 0, {});
    expect_error("no rank has any rows", MatrixXd(0, 3), VectorXd(), 0, {});
    expect_error("midway" + place, x_, y_, 0, {.progress = [&](const rbfsvm::training_progress&) {
                   if (last) throw std::runtime_error("midway");
                 }});
    if (ranks_ == 1) return;
    expect_error("feature maps", x_, y_, last ? 1 : 0, {});
    expect_error("options", x_, y_, 0, {.c = last ? 2.0 : 1.0});
  }

  void nested_calls() {
    const auto message_of = [](const auto& work) -> std::string {
      try {
        work();
      } catch (const std::exception& error) {
        return error.what();
      }
      return "";
    };
    for (const bool inner : {false, true}) {
      const auto work = [&] {
        if (rank_ == 0 && !inner) throw std::runtime_error("first");
        rbfsvm::mpi::together(world_, [&] {
          if (rank_ == 0) throw std::runtime_error("first");
        });
        rbfsvm::mpi::shared_columns(world_, x_);
      };
      expect(message_of([&] { rbfsvm::mpi::together(world_, work); }) == "first (on rank 0)",
             "nested calls throw once");
    }
    expect(rbfsvm::mpi::shared_columns(world_, x_).rows == ranks_ * x_.rows(), "the ranks are still in step");
    expect(message_of([&] { rbfsvm::mpi::shared_columns(MPI_COMM_NULL, x_); }).find("MPI_COMM_NULL") !=
               std::string::npos,
           "no communicator");
    failing = true;
    expect(message_of([&] { rbfsvm::mpi::shared_columns(world_, x_); }).find("MPI call failed") !=
               std::string::npos,
           "an error code");
    failing = false;
  }

  MPI_Comm world_ = MPI_COMM_WORLD;
  int rank_ = 0;
  int ranks_ = 1;
  MatrixXd x_ = MatrixXd(1200, 3);
  VectorXd y_ = VectorXd(1200);
  VectorXd targets_ = VectorXd(1200);
  rbfsvm::rbf_kernel<double> exact_ = rbfsvm::rbf_kernel<double>::from_gamma(0.3);
  Index first_ = 0;
  Index count_ = 0;
  int failures_ = 0;
};

}  // namespace

// MPI's profiling interface lets this stand in for a call that returns an error.
extern "C" int MPI_Allgather(const void* from, int count, MPI_Datatype type, void* to, int to_count,
                             MPI_Datatype to_type, MPI_Comm among) {
  return failing ? MPI_ERR_OTHER : PMPI_Allgather(from, count, type, to, to_count, to_type, among);
}

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const int failures = checks().run();
  MPI_Finalize();
  return failures == 0 ? 0 : 1;
}
