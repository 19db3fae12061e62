#pragma once

// The ranks of an MPI communicator. Every exchange starts with a roll call, which a rank that has thrown
// answers too. So all ranks learn of the error at once, and none waits for another.

#include <mpi.h>

#include "../errors.hpp"
#include "../solver/cluster.hpp"

namespace rbfsvm::detail {

/// Marks an exception after which no roll call is owed in this communicator: all its ranks have it, or MPI
/// has failed.
struct settled_error {
  MPI_Comm communicator;
};

template <class Error>
struct settled : Error, settled_error {
  settled(const std::string& message, MPI_Comm among) : Error(message), settled_error{among} {}
};

class mpi_ranks final : public cluster {
 public:
  explicit mpi_ranks(MPI_Comm communicator) : communicator_(communicator) {
    int started = 0;
    int finished = 0;
    check(MPI_Initialized(&started));
    check(MPI_Finalized(&finished));
    if (started == 0 || finished != 0)
      fail({"MPI is not running; call MPI_Init_thread first, and MPI_Finalize last"});
    if (communicator == MPI_COMM_NULL)
      fail({"the communicator is MPI_COMM_NULL, so this rank is not one of its members"});
    check(MPI_Comm_rank(communicator, &rank_));
    check(MPI_Comm_size(communicator, &size_));
  }

  /// Runs `work` on every rank. If it throws on any, all throw the error of the lowest of those.
  template <class Work>
  auto together(const Work& work) const {
    try {
      if constexpr (std::is_void_v<decltype(work())>) {
        work();
        roll_call(0);
      } else {
        auto result = work();
        roll_call(0);
        return result;
      }
    } catch (const settled_error& error) {
      if (error.communicator != communicator_) roll_call(0, true);
      throw;
    } catch (...) {
      roll_call(0, true);
      throw;
    }
  }

  [[nodiscard]] bool alone() const override { return false; }
  void sum(double* values, Index count) const override { reduce(values, count, MPI_SUM); }
  void largest(double* values, Index count) const override { reduce(values, count, MPI_MAX); }

  void share(double* values, Index count) const override {
    roll_call(count);
    check(MPI_Bcast(values, static_cast<int>(count), MPI_DOUBLE, 0, communicator_));
  }

  [[nodiscard]] list<double> joined(list<double> values) const override {
    const auto own = static_cast<int>(
        require_range("the size of a message", values.size(), 0, std::numeric_limits<int>::max() / size_));
    roll_call(-1);
    list<int> counts(size_);
    check(MPI_Allgather(&own, 1, MPI_INT, counts.data(), 1, MPI_INT, communicator_));
    list<int> starts(size_ + 1);
    std::partial_sum(counts.begin(), counts.end(), starts.begin() + 1);
    list<double> all(starts.back());
    roll_call(-1);
    check(MPI_Allgatherv(values.data(), own, MPI_DOUBLE, all.data(), counts.data(), starts.data(), MPI_DOUBLE,
                         communicator_));
    return all;
  }

 private:
  /// Only a communicator with MPI_ERRORS_RETURN gets here with an error.
  void check(int code) const {
    if (code == MPI_SUCCESS) return;
    std::array<char, MPI_MAX_ERROR_STRING> text{};
    int length = 0;
    MPI_Error_string(code, text.data(), &length);
    throw settled<std::runtime_error>(sentence({"rbfsvm: an MPI call failed: ", text.data()}), communicator_);
  }

  /// MPI_Allreduce need not give all ranks the same bits, and the solver branches on them.
  void reduce(double* values, Index count, MPI_Op operation) const {
    roll_call(require_range("the size of a message", count, 0, std::numeric_limits<int>::max()));
    check(MPI_Reduce(rank_ == 0 ? MPI_IN_PLACE : values, rank_ == 0 ? values : nullptr,
                     static_cast<int>(count), MPI_DOUBLE, operation, 0, communicator_));
    check(MPI_Bcast(values, static_cast<int>(count), MPI_DOUBLE, 0, communicator_));
  }

  /// The exception that is being handled: a letter for its type, and its message.
  static std::string current_error() {
    try {
      throw;
    } catch (const std::invalid_argument& error) {
      return sentence({"a", error.what()});
    } catch (const convergence_error& error) {
      return sentence({"c", error.what()});
    } catch (const file_error& error) {
      return sentence({"f", error.what()});
    } catch (const std::exception& error) {
      return sentence({"r", error.what()});
    } catch (...) {
      return sentence({"r", "an exception that is not a std::exception"});
    }
  }

  /// Throws on every rank if one brings an error, or if they are about to exchange different counts.
  void roll_call(long long count, bool failed = false) const {
    long long least[] = {failed ? rank_ : size_, count, -count};
    check(MPI_Allreduce(MPI_IN_PLACE, least, 3, MPI_LONG_LONG, MPI_MIN, communicator_));
    const auto culprit = static_cast<int>(least[0]);
    if (culprit == size_ && least[1] == -least[2]) return;
    if (culprit == size_)
      throw settled<std::invalid_argument>(
          "rbfsvm: the ranks are out of step; each must make the same calls, with the same map and options",
          communicator_);
    std::array<char, 1024> message{};
    if (rank_ == culprit) {
      std::string text = current_error();
      if (text.find(" (on rank ") == std::string::npos)
        text = text.substr(0, 990) + sentence({" (on rank ", rank_, ")"});
      text.copy(message.data(), message.size() - 1);
    }
    check(MPI_Bcast(message.data(), message.size(), MPI_CHAR, culprit, communicator_));
    if (message[0] == 'a') throw settled<std::invalid_argument>(&message[1], communicator_);
    if (message[0] == 'c') throw settled<convergence_error>(&message[1], communicator_);
    if (message[0] == 'f') throw settled<file_error>(&message[1], communicator_);
    throw settled<std::runtime_error>(&message[1], communicator_);
  }

  MPI_Comm communicator_;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace rbfsvm::detail
