#pragma once

// Parsed rows in a temporary file, which is read back some ten times faster than text is parsed.

#include "../data/samples.hpp"
#include "system_files.hpp"

namespace rbfsvm::detail {

/// It leaves half of the disk's free space alone. Where that is too little, or writing fails, it frees what
/// it took and `is_whole()` is false. Once it is filled, threads and forked processes can replay it at once.
template <class T>
class row_spool {
 public:
  row_spool() {
    const std::filesystem::path folder = folder_for_large_files();
    std::error_code failed;
    const std::uintmax_t available = std::filesystem::space(folder, failed).available;
    if (failed) return;
    room_ = std::min(available / 2, file_size_limit());
    file_.reset(open_nameless(folder));
  }

  [[nodiscard]] bool is_whole() const { return file_ != nullptr; }

  void add(const samples<T>& x, const Eigen::VectorXd& y) {
    if (!file_ || x.rows() == 0) return;
    blocks_.push_back({x.rows(), x.cols(), x.stored(), x.is_sparse()});
    list<int> starts(x.is_sparse() ? x.rows() + 1 : 0);
    for (Index i = 1; i < starts.size(); ++i) starts[i] = starts[i - 1] + static_cast<int>(x.row(i - 1).size);
    const bool written = write(y.data(), x.rows()) && write(x.row(0).values, x.stored()) &&
                         write(starts.data(), starts.size()) &&
                         write(x.row(0).columns, x.is_sparse() ? x.stored() : 0) &&
                         std::fflush(file_.get()) == 0;
    if (!written) file_.reset();
  }

  /// Calls `use(x, y)` on each block. They last until it returns.
  void replay(function_ref<void(const samples<T>&, const Eigen::VectorXd&)> use) const {
    std::uintmax_t offset = 0;
    const auto read = [&]<class Item>(Item* items, Index count) {
      const std::size_t bytes = static_cast<std::size_t>(count) * sizeof(Item);
      if (!read_at(file_.get(), offset, reinterpret_cast<char*>(items), bytes))
        fail<file_error>({"cannot read the temporary file that holds the parsed rows"});
      offset += bytes;
    };
    for (const block& next : blocks_) {
      Eigen::VectorXd y(next.rows);
      const buffer<T> values(next.stored);
      const Index index_count = next.sparse ? next.rows + 1 + next.stored : 0;
      const buffer<int> indices(index_count);
      read(y.data(), next.rows);
      read(values.data(), next.stored);
      read(indices.data(), index_count);
      use(next.sparse
              ? samples<T>(next.rows, next.cols, indices.data(), &indices[next.rows + 1], values.data())
              : samples<T>(dense_view<T>(values.data(), next.rows, next.cols)),
          y);
    }
  }

 private:
  struct block {
    Index rows;
    Index cols;
    Index stored;
    bool sparse;
  };

  struct closer {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
  };

  template <class Item>
  bool write(const Item* items, Index count) {
    const std::size_t bytes = static_cast<std::size_t>(count) * sizeof(Item);
    if (bytes > room_) return false;
    room_ -= bytes;
    return bytes == 0 || std::fwrite(items, bytes, 1, file_.get()) == 1;
  }

  std::unique_ptr<std::FILE, closer> file_;
  std::uintmax_t room_ = 0;
  list<block> blocks_;
};

}  // namespace rbfsvm::detail
