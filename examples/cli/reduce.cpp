// The commands `reduce` and `export`.

#include "settings.hpp"

namespace cli {
namespace {

void print_report(const rbfsvm::reduce_report& report, rbfsvm::svm_type type) {
  const auto figure = [&](double value) {
    return is_regressor(type) ? sentence({value}) : std::format("{:.2f}", 100 * value) + "%";
  };
  std::cout << (report.reduced ? sentence({report.centres, " centres in ", report.bytes, " bytes, from ",
                                           report.original_bytes, ".\n"})
                               : "No smaller model would do, so this is the original.\n")
            << (report.held_out_rows > 0
                    ? sentence({"In a trial on ", report.held_out_rows, " held-out rows: "})
                    : "On the rows of DATA: ")
            << (is_regressor(type) ? "RMSE " : "accuracy ") << figure(report.score)
            << ", against the original's " << figure(report.original_score)
            << (is_regressor(type) ? "; RMS difference " : "; agreement ") << figure(report.agreement)
            << ".\n";
}

}  // namespace

void reduce(reduction_job& job) {
  refuse_if(job.data == "-" && job.model == "-", "DATA and MODEL cannot both be standard input");
  support::check_replaceable(job.output, {job.data, job.model}, job.force, "a model", is_model);
  const support::input_file file(job.data);
  const model original = open_model(job.model, job.reader).trained;
  const bool labelled = original.type() != rbfsvm::svm_type::one_class;
  const table data = job.reader.read_test<double>(file, labelled);
  support::progress_bar bar("reducing", job.quiet);
  job.options.progress = [&](double fraction) { bar.show(fraction); };
  const auto result = labelled ? rbfsvm::reduce(original, data.x, data.y, job.options)
                               : rbfsvm::reduce(original, data.x, job.options);
  support::write_file(job.output, to_bytes(result.model));
  if (!job.quiet) print_report(result.report, original.type());
  if (!result.report.budget_met)
    std::cerr << "Warning: the budget cannot be met; allow more centres, bytes or loss.\n";
}

void export_to_c(const export_job& job) {
  support::check_replaceable(
      job.output, {job.model}, job.force, "an exported model",
      [](std::string_view start) { return start.starts_with("/* A model from rbfsvm."); });
  support::data_reader reader;
  const rbfsvm::c_header header = to_c_header(open_model(job.model, reader).trained, job.name);
  support::write_file(job.output, header.text);
  std::cout << job.name << "_predict(const " << (header.takes_double ? "double" : "float") << " *x) has "
            << header.table_bytes << " bytes of tables, and " << header.stack_bytes
            << " of arrays on the stack.\n"
            << (header.computes_in_double
                    ? "It computes in double, because float could move a score too far.\n"
                    : "");
}

}  // namespace cli
