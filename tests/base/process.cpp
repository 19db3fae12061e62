// What only a Unix process has: fork, a chosen stack, descriptors and limits.

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.hpp"

TEST_CASE("a forked child can use threads", "[process]") {
  const MatrixXd x = normal_rows(2000, 4);
  const auto trained = train_svc(unit_rbf, x, noisy_labels(x), {.threads = 2}).model;
  const VectorXi expected = trained.predict(x, 2);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(trained.predict(x, 2) == expected ? 0 : 1);
  }
  int status = -1;
  CHECK((waitpid(child, &status, 0) == child && status == 0));
  CHECK(trained.predict(x, 2) == expected);
}

TEST_CASE("a parent and its child can read one source at once", "[process][stream]") {
  const temporary_folder folder;
  {
    std::ofstream file(folder.path / "rows.txt");
    for (int i = 0; i < 20'000; ++i) file << "1 1:" << i << '\n';
  }
  const auto file = open_libsvm(folder.path / "rows.txt");
  const VectorXd expected = VectorXd::LinSpaced(20'000, 0, 19'999);
  const pid_t child = fork();
  int right = 0;
  for (int pass = 0; pass < 50; ++pass) right += MatrixXd(file.rows.sample(20'000)) == expected ? 1 : 0;
  if (child == 0) _exit(right == 50 ? 0 : 1);
  int status = -1;
  CHECK((waitpid(child, &status, 0) == child && status == 0 && right == 50));
}

TEST_CASE("a stack of 128 KiB is enough", "[process]") {
  static bool right = false;
  const auto work = [](void*) -> void* {
    const detail::thread_limit serial(1);
    const MatrixXd x = normal_rows(1500, 3);
    const VectorXi y = noisy_labels(x, 3);
    const auto works = [&](const auto& k) {
      const auto fit = [&](const auto& rows, const auto& labels) { return train_svc(k, rows, labels); };
      const auto trained = calibrate(fit(x, y).model, fit, x, y).with_scaler(scaler::min_max(x));
      return trained.predict_one(x.row(0)) == trained.predict(x)[0] &&
             trained.probabilities(MatrixXd(x.topRows(2))).allFinite() &&
             std::isfinite(k(x.row(0), x.row(1)));
    };
    right = works(unit_rbf) && works(laplacian) && works(fourier_kernel(unit_rbf, x, {.features = 50})) &&
            works(nystroem_kernel(unit_rbf, x, {.features = 50})) && works(taylor_kernel(unit_rbf, x));
    return nullptr;
  };
  pthread_attr_t small_stack;
  pthread_t thread;
  pthread_attr_init(&small_stack);
  pthread_attr_setstacksize(&small_stack, std::size_t{128} << 10);
  REQUIRE(pthread_create(&thread, &small_stack, work, nullptr) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&small_stack);
  CHECK(right);
}

TEST_CASE("an open stream is written where it stands", "[files][process]") {
  const temporary_folder folder;
  detail::replace_file(folder.path / "log", "before\n");
  const int log = open((folder.path / "log").c_str(), O_WRONLY | O_APPEND);
  detail::replace_file("/dev/fd/" + std::to_string(log), "after\n");
  close(log);
  CHECK(file_text(folder.path / "log") == "before\nafter\n");
}

TEST_CASE("a limit on file sizes is an error that leaves the old file alone", "[files][process]") {
  const temporary_folder folder;
  detail::replace_file(folder.path / "model", "old");
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{1000, usual.rlim_max};
  setrlimit(RLIMIT_FSIZE, &tight);
  const std::string message =
      refusal<file_error>([&] { detail::replace_file(folder.path / "model", std::string(100'000, 'x')); });
  setrlimit(RLIMIT_FSIZE, &usual);
  check_mentions(message, "too large");
  CHECK((file_text(folder.path / "model") == "old" &&
         std::distance(std::filesystem::directory_iterator(folder.path), {}) == 1));
}

TEST_CASE("a link stays, and leads to the new file", "[files][quick]") {
  const temporary_folder folder;
  std::filesystem::create_symlink("target", folder.path / "link");
  detail::replace_file(folder.path / "link", "first");
  CHECK((std::filesystem::is_symlink(folder.path / "link") && file_text(folder.path / "target") == "first"));
}
