#pragma once

#include <mpi.h>

#include "../errors.hpp"
#include "../solver/cluster.hpp"

namespace rbfsvm::detail {

/// The ranks of a communicator. Every exchange starts with a roll call, which a rank that has thrown answers
/// too. So all ranks learn of the error at once, and none waits for another.
class mpi_ranks final : public cluster {
 public:
  explicit mpi_ranks(MPI_Comm communicator) : communicator_(communicator) {
    int started = 0;
    MPI_Initialized(&started);
    if (started == 0) fail({"MPI has not been started; call MPI_Init_thread first"});
    MPI_Comm_rank(communicator, &rank_);
    MPI_Comm_size(communicator, &size_);
  }

  /// Runs `work` on every rank. If it throws on any, all throw the error of the lowest of those.
  template <class Work>
  auto together(const Work& work) const {
    try {
      auto result = work();
      roll_call(0);
      return result;
    } catch (const std::exception& error) {
      if (!failed_) roll_call(0, &error);
      throw;
    } catch (...) {
      const std::runtime_error unknown("an exception that is not a std::exception");
      roll_call(0, &unknown);
      throw;
    }
  }

  [[nodiscard]] bool alone() const override { return false; }
  void sum(double* values, Index count) const override { reduce(values, count, MPI_SUM); }
  void largest(double* values, Index count) const override { reduce(values, count, MPI_MAX); }

  void share(double* values, Index count) const override {
    roll_call(count);
    MPI_Bcast(values, static_cast<int>(count), MPI_DOUBLE, 0, communicator_);
  }

  [[nodiscard]] list<double> joined(list<double> values) const override {
    const auto own = static_cast<int>(
        require_range("the size of a message", values.size(), 0, std::numeric_limits<int>::max() / size_));
    roll_call(-1);
    list<int> counts(size_);
    MPI_Allgather(&own, 1, MPI_INT, counts.data(), 1, MPI_INT, communicator_);
    list<int> starts(size_ + 1);
    std::partial_sum(counts.begin(), counts.end(), starts.begin() + 1);
    list<double> all(starts.back());
    roll_call(-1);
    MPI_Allgatherv(values.data(), own, MPI_DOUBLE, all.data(), counts.data(), starts.data(), MPI_DOUBLE,
                   communicator_);
    return all;
  }

 private:
  /// MPI_Allreduce need not give all ranks the same bits, and the solver branches on them.
  void reduce(double* values, Index count, MPI_Op operation) const {
    roll_call(require_range("the size of a message", count, 0, std::numeric_limits<int>::max()));
    MPI_Reduce(rank_ == 0 ? MPI_IN_PLACE : values, rank_ == 0 ? values : nullptr, static_cast<int>(count),
               MPI_DOUBLE, operation, 0, communicator_);
    MPI_Bcast(values, static_cast<int>(count), MPI_DOUBLE, 0, communicator_);
  }

  /// Throws on every rank if one brings an error, or if they are about to exchange different counts.
  void roll_call(long long count, const std::exception* error = nullptr) const {
    long long least[] = {error != nullptr ? rank_ : size_, count, -count};
    MPI_Allreduce(MPI_IN_PLACE, least, 3, MPI_LONG_LONG, MPI_MIN, communicator_);
    const auto culprit = static_cast<int>(least[0]);
    failed_ = culprit < size_ || least[1] != -least[2];
    if (!failed_) return;
    if (culprit == size_)
      fail({"the ranks are out of step; each must make the same calls, with the same map and options"});
    std::array<char, 1024> message{};
    if (rank_ == culprit && error != nullptr) {
      message[0] = dynamic_cast<const std::invalid_argument*>(error) != nullptr ? 'a'
                   : dynamic_cast<const convergence_error*>(error) != nullptr   ? 'c'
                   : dynamic_cast<const file_error*>(error) != nullptr          ? 'f'
                                                                                : 'r';
      std::string text = error->what();
      if (text.find(" (on rank ") == std::string::npos)
        text = text.substr(0, 990) + sentence({" (on rank ", rank_, ")"});
      text.copy(&message[1], message.size() - 2);
    }
    MPI_Bcast(message.data(), message.size(), MPI_CHAR, culprit, communicator_);
    if (message[0] == 'a') throw std::invalid_argument(&message[1]);
    if (message[0] == 'c') throw convergence_error(&message[1]);
    if (message[0] == 'f') throw file_error(&message[1]);
    throw std::runtime_error(&message[1]);
  }

  MPI_Comm communicator_;
  int rank_ = 0;
  int size_ = 1;
  mutable bool failed_ = false;
};

}  // namespace rbfsvm::detail
