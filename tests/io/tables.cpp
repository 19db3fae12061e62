// CSV files with categories, missing values and ids.

#include "support.hpp"

namespace {

using words = std::vector<std::string>;

auto table_of(const std::string& text, const csv_options& options = {}) {
  std::istringstream in(text);
  return read_csv<double>(in, options, "data.csv");
}

/// Thirty rows: a counter, a number, a colour, a unique name and a label.
std::string survey(const std::string& header) {
  std::string text = header;
  for (int i = 1; i <= 30; ++i)
    text += detail::sentence({i, ",", i % 7 + 0.5, i % 3 == 0 ? ",red," : ",blue,", "name ", 97 * i % 31,
                              i % 2 == 0 ? ",yes\n" : ",no\n"});
  return text;
}

}  // namespace

TEST_CASE("categories are one-hot, and missing values get the mean", "[tables][quick]") {
  const auto train = table_of("size,colour,label\n1,Red,a\nNA,blue,b\n5,?,a\n6,RED,b\n9,green,\n,blue,NA\n");
  MatrixXd x(4, 3);
  x << 1, 0, 1, 4, 1, 0, 5, 1.0 / 3, 2.0 / 3, 6, 0, 1;
  CHECK((distance(train.x, x) == 0 && train.y == column({0, 1, 0, 1}) && train.unlabelled_rows == 2 &&
         train.missing.size() == 3));
  CHECK(train.feature_names == words{"size", "colour=blue", "colour=RED"});

  const schema saved =
      from_bytes(to_bytes(fit_svc(train.x, train.y).model.with_schema(train.schema))).schema();
  CHECK(saved == train.schema);
  const auto later = table_of("Colour,size\nred,\nmauve,2\n", csv_options().through(saved));
  CHECK((distance(later.x, (MatrixXd(2, 3) << 4, 0, 1, 2, 0, 0).finished()) == 0 &&
         later.unseen_categories == 1));
  CHECK(std::isnan(table_of("3,red,\n4,blue,b\n", csv_options{.keep_unlabelled = true}.through(saved)).y[0]));
}

TEST_CASE("what is not a missing value or a category stays an error", "[tables][quick]") {
  CHECK_FILE_ERROR("line 3: column 1 ('a') holds 'n.a.'", table_of("a,label\n1,0\nn.a.,1\n3,1\n"));
  CHECK_FILE_ERROR("holds 'inf'", table_of("a,label\ninf,0\n2,1\n3,1\n"));
  CHECK_FILE_ERROR("line 4: there are 2 cells", table_of("label,a,b\n0,1,2\n1,3,4\n1,5"));
  CHECK_FILE_ERROR("no row with a label", table_of("a,label\n1,\n2,?\n"));
  CHECK_FILE_ERROR("nothing is known", table_of("1,\n2,3\n", {.features = 2}));
  CHECK_FILE_ERROR("holds ''", table_of("a,label\n,0\n2,1\n", {.missing_marks = words{}}));
  CHECK(table_of("a,label\n-999,0\n2,1\n", {.missing_marks = words{"-999"}}).x == column({2, 2}));
  std::string prices = "price,size,label\n";
  std::string codes = "code,label\n";
  for (int i = 0; i < 30; ++i) prices += detail::sentence({"$", 17 * i, ".50,0.5,", i % 2, "\n"});
  for (int i = 0; i < 4000; ++i) codes += detail::sentence({"c", i / 3, ",", i % 2, "\n"});
  CHECK_FILE_ERROR("('price') holds numbers with a unit", table_of(prices));
  CHECK_FILE_ERROR("1334 categories", table_of(codes));
  CHECK_FILE_ERROR("ARFF", table_of("% iris\n\n@RELATION iris\n@data\n1,2\n"));
  CHECK_FILE_ERROR("xz", table_of("\3757zXZ"));
}

TEST_CASE("units and totals in a table are never taken for categories", "[tables][quick]") {
  std::string weights = "mass,label\n";
  for (int i = 0; i < 90; ++i) weights += detail::sentence({i % 20, " kg,", i % 2, "\n"});
  CHECK_FILE_ERROR("('mass') holds numbers with a unit", table_of(weights));
  CHECK(table_of(weights, {.roles = {{std::string("mass"), column_role::category}}}).x.cols() == 20);
  CHECK_FILE_ERROR("line 4: this looks like a row of totals", table_of("label,a\nx,1\ny,2\nTotal,3\n,\n"));
  CHECK(table_of("label,a\nx,1\ntotal,2\ntotal,3\n").x == column({1, 2, 3}));
  const auto with_units =
      table_of("label,a,town\n,mm,\nx,1,Oslo\ny,2,oslo.\nx,3,Rome\n", {.keep_unlabelled = true});
  CHECK(distance(with_units.x, (MatrixXd(3, 3) << 1, 1, 0, 2, 1, 0, 3, 0, 1).finished()) == 0);
}

TEST_CASE("ids are no features, unless an option says so", "[tables][quick]") {
  const std::string header = GENERATE(as<std::string>(), "", "n,size,colour,who,kind\n");
  const auto train = table_of(survey(header), {.label_column = -1});
  REQUIRE((train.x.cols() == 3 && train.ids.size() == 2));
  CHECK((train.ids[0].cells[11] == "12" && train.ids[1].cells[0] == "name 4"));
  // A later file may lack the label, the ids, or both.
  for (const char* text : {"7,1.5,red,x,no\n8,2.5,blue,y,no\n", "7,1.5,red,x\n8,2.5,blue,y\n",
                           "1.5,red,no\n2.5,blue,no\n", "1.5,red\n2.5,blue\n"})
    CHECK(table_of(text, csv_options().through(train.schema)).x.row(0) == Eigen::RowVector3d(1.5, 0, 1));
  const auto chosen = table_of(survey(header), {.label_column = -1,
                                                .roles = {{0, column_role::number},
                                                          {1, column_role::category},
                                                          {2, column_role::id},
                                                          {-2, column_role::ignored}}});
  CHECK((chosen.x.cols() == 8 && chosen.x(29, 0) == 30 && chosen.ids.size() == 1));
}

TEST_CASE("ids are known by their name, or by counting the rows", "[tables][quick]") {
  CHECK(table_of("PassengerId,acid,user_id,y\n5,1.5,7,0\n9,2.5,7,1\n").feature_names == words{"acid"});
  std::string shuffled;
  std::string years;
  for (int i = 0; i < 40; ++i) {
    shuffled += detail::sentence({17 * i % 53, ",", i + 0.5, ",", i % 2, "\n"});
    years += detail::sentence({1980 + i, ",", i + 0.5, ",", i % 2, "\n"});
  }
  const auto train = table_of(shuffled);
  CHECK((train.x.cols() == 1 && table_of(years).x.cols() == 2));
  // One column short, it lacks the label or the id.
  CHECK(table_of("61,0.5\n62,1.5\n", csv_options().through(train.schema)).x == column({0.5, 1.5}));
  CHECK(table_of("0.5,1\n1.5,0\n", csv_options().through(train.schema)).x == column({0.5, 1.5}));
}

TEST_CASE("a table may hold no number at all", "[tables][quick]") {
  const std::string header = GENERATE(as<std::string>(), "", "price;safety;verdict\n");
  const auto data =
      table_of(header + "high;low;bad\nhigh;good;fine\nlow;low;bad\nlow;good;fine\n", {.label_column = -1});
  CHECK((data.x.rows() == 4 && data.x.cols() == 4 && data.label_names == words{"bad", "fine"}));
}

TEST_CASE("a streamed table is the loaded one", "[tables][quick]") {
  const temporary_folder folder;
  detail::replace_file(folder.path / "table",
                       survey("n,size,colour,who,label\n") + "31,,?,last,no\n32,1,red,more,\n");
  const auto loaded = read_csv(folder.path / "table");
  const auto source = open_csv(folder.path / "table");
  CHECK((source.schema == loaded.schema && source.unlabelled_rows == 1));
  CHECK(distance(source.rows.sample(99), loaded.x) == 0);
}
