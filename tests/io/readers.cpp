// LIBSVM and CSV data files.

#include <rbfsvm/io/batches.hpp>
#include <sstream>

#include "catch.hpp"

namespace {

using names = std::vector<std::string>;

auto libsvm(const std::string& text, const rbfsvm::libsvm_options& options = {}) {
  std::istringstream in(text);
  return rbfsvm::read_libsvm<float>(in, options, "data.txt");
}

auto csv(const std::string& text, const rbfsvm::csv_options& options = {}) {
  std::istringstream in(text);
  return rbfsvm::read_csv<double>(in, options, "data.csv");
}

}  // namespace

TEST_CASE("LIBSVM text in every form is the clean file", "[readers][quick]") {
  const std::string text =
      GENERATE(as<std::string>(), "1 1:0.5 3:-2\n-1\n1 2:1e3\n", "+1 1:+0.5 3:-2\n-1.0\n+1 2:1E3",
               "1 1:0.5 3:-2\r\n-1\r\n1 2:1000\r\n", "1 1:0.5 3:-2\r-1\r1 2:1000\r",
               "\xef\xbb\xbf"
               "1\t1:.5\t3:-2\n-1 \n  1 2: 1000\n",
               "# title\n\n1 1:0.5 3:-2 # note\n\n-1\n1 2:1000\n\n",
               "1 qid:4 1:0.5 3:-2\n-1 qid:4\n1 qid:5 2:1000\n", "1 3:-2 2:0 1:0.5\n-1\n1 2:1000\n");
  CAPTURE(text);
  const auto data = libsvm(text);
  Eigen::Matrix3f x;
  x << 0.5, 0, -2, 0, 0, 0, 0, 1000, 0;
  REQUIRE((data.x.rows() == 3 && data.x.cols() == 3));
  CHECK((Eigen::MatrixXf(data.x) == x && data.y == Eigen::Vector3d(1, -1, 1) && data.label_names.empty()));
}

TEST_CASE("bad LIBSVM text names the file, the line and the cause", "[readers][quick]") {
  CHECK_FILE_ERROR("data.txt, line 2: the index 2 is repeated", libsvm("1 1:1\n1 2:1 2:3\n"));
  CHECK_FILE_ERROR("line 1: '2' is not index:value", libsvm("1 2 3\n"));
  CHECK_FILE_ERROR("'1:nan' is not a finite number", libsvm("1 1:nan\n"));
  CHECK_FILE_ERROR("that float can hold", libsvm("1 1:1e60\n"));
  CHECK_FILE_ERROR("missing value", libsvm("nan 1:1\n"));
  CHECK_FILE_ERROR("line 2: '3:' has no value", libsvm("1 1:1\n1 1:1 3:"));
  CHECK_FILE_ERROR("'1:0,5'", libsvm("1 1:0,5\n"));
  CHECK_FILE_ERROR("where its label should be", libsvm("1:1 2:1\n"));
  CHECK_FILE_ERROR("CSV", libsvm("1,2,3\n"));
  CHECK_FILE_ERROR("line 2: the label '1' is a number", libsvm("Title\n1 1:1\n"));
  CHECK_FILE_ERROR("zero_based", libsvm("1 0:1\n"));
  CHECK_FILE_ERROR("4294967297", libsvm("+1 4294967297:1\n"));
  CHECK_FILE_ERROR("no rows", libsvm("# nothing\n"));
  CHECK_FILE_ERROR("compressed", libsvm("\x1f\x8b..."));
  CHECK_FILE_ERROR("No such file", rbfsvm::read_libsvm("no/such/file"));
  CHECK(libsvm("1 0:7\n", {.zero_based = true}).x.coeff(0, 0) == 7);
  CHECK(libsvm("+1 2000000000:1\n").x.cols() == 2'000'000'000);
  CHECK(libsvm("1 1:1\n", {.columns = 9}).x.cols() == 9);
}

TEST_CASE("CSV in every form is the clean file", "[readers][quick]") {
  const std::string text = GENERATE(
      as<std::string>(), "1.5,-2,0\n3,4.25,1\n5,6,0\n7.5,8,1\n",
      "a,b,c\r\n1.5,-2,0\r\n3,4.25,1\r\n5,6,0\r\n7.5,8,1",
      "Survey of 2024, spring\n\na,b,c\n1.5,-2,0\n3,4.25,1\n5,6,0\n7.5,8,1\n",
      "Survey,2024,\na,b,c\n1.5,-2,0\n3,4.25,1\n5,6,0\n7.5,8,1\n",
      "Survey\n1.5,-2,0\n3,4.25,1\n5,6,0\n7.5,8,1\n", "a;b;c\n1,5;-2;0\n3;4,25;1\n5;6;0\n7,5;8;1\n",
      "sep=;\n1.5;-2;0\n3;4.25;1\n5;6;0\n7.5;8;1\n", "1.5\t-2\t0\n3\t4.25\t1\n5\t6\t0\n7.5\t8\t1\n",
      " 1.5  -2 0\n3 4.25\t1 \n5 6 0\n7.5 8 1\n",
      "\"a\nb\",\"c, \"\"d\"\"\",e\n\"1,5\",\"-2\",\"0\"\n3,\"4,25\",1\n5,6,0\n\"7,5\",8,1\n",
      "\xef\xbb\xbf"
      "1.5, -2 ,0,\n\n,,,\n3,4.25,1,\n5,6,0,\n7.5,8,1,\n",
      "CLASS,a,b\n0,1.5,-2\n1,3,4.25\n0,5,6\n1,7.5,8\n", "1.5,no,-2\n3,yes,4.25\n5,no,6\n7.5,yes,8\n",
      ",a,b,y\n0,1.5,-2,0\n1,3,4.25,1\n2,5,6,0\n3,7.5,8,1\n",
      "# a,b,c\n1.5,-2,0\n3,4.25,1\n# a note\n5,6,0\n7.5,8,1\n",
      "2023,2024,label\n1.5,-2,0\n3,4.25,1\n5,6,0\n7.5,8,1\n");
  CAPTURE(text);
  const auto data = csv(text);
  Eigen::MatrixXd x(4, 2);
  x << 1.5, -2, 3, 4.25, 5, 6, 7.5, 8;
  REQUIRE((data.x.rows() == 4 && data.x.cols() == 2));
  CHECK((data.x == x && data.y == Eigen::Vector4d(0, 1, 0, 1)));
}

TEST_CASE("a row of units is not the header", "[files][quick]") {
  const auto data = csv("class,width,count\n-,cm,pieces\n1,0.5,3\n2,0.7,3\n1,0.2,4\n2,0.9,4\n");
  CHECK(data.label_column == 0);
  CHECK(data.x.rows() == 4);
  CHECK(csv("width,height,kind\ncm,cm,-\n1.5,2.5,1\n").feature_names ==
        std::vector<std::string>{"width", "height"});
}

TEST_CASE("CSV labels and columns", "[readers][quick]") {
  const auto train = csv("width,kind,height\n1,pear,2\n3,\"big, \"\"red\"\" apple\",4\n5,pear,6\n");
  CHECK((train.label_names == names{"big, \"red\" apple", "pear"} && train.y == Eigen::Vector3d(1, 0, 1)));
  CHECK((train.feature_names == names{"width", "height"} && train.label_column == 1));
  const auto test = csv("Height,Width,Kind\n2,1,PEAR\n4,3,fig\n",
                        {.label_names = train.label_names, .feature_names = train.feature_names});
  CHECK(
      (test.x == train.x.topRows(2) && test.y == Eigen::Vector2d(1, 2) && test.label_names.back() == "fig"));
  CHECK(csv("a,b\n1,pear.\n", {.label_names = train.label_names}).y[0] == 1);
  CHECK(csv("id,a,note,b\n7,1,so so,x\n8,2,fine,y\n", {.ignored_columns = {"ID", "note"}}).x ==
        Eigen::Vector2d(1, 2));
  CHECK(csv("1,2\n3,4\n", {.features = 2}).y.size() == 0);
  CHECK(csv("a,b\n1,2\n3,4\n", {.label_column = "A"}).y == Eigen::Vector2d(1, 3));
  CHECK(csv("1;2,5\n3;4,5\n").y == Eigen::Vector2d(2.5, 4.5));
  CHECK(csv("1,a\n2,A\n3,7\n", {.labels = rbfsvm::label_kind::text}).label_names == names{"7", "A", "a"});
}

TEST_CASE("bad or ambiguous CSV names the cause", "[readers][quick]") {
  CHECK_FILE_ERROR("line 1: column 1 holds 'oops'", csv("oops,2,0\n3,4,1\n5,6,0\n"));
  CHECK(csv("NA,NA,no\n3,4,yes\n5,6,no\n").x.row(0) == Eigen::RowVector2d(4, 5));
  CHECK_FILE_ERROR("line 3: there are 4 cells", csv("1,2,0\n3,4,1\n5,6,7,0\n"));

  CHECK_FILE_ERROR("UTF-16", csv(std::string("\xff\xfe"
                                             "1\0,\0",
                                             6)));
  CHECK_FILE_ERROR("not closed", csv("1,2,0\n3,4,1\n5,\"6,0\n"));
  CHECK_FILE_ERROR("decimals or thousands", csv("1,234;0\n5,678;1\n"));
  CHECK_FILE_ERROR("decimal mark", csv("1,5;0\n2.5;1\n"));
  CHECK_FILE_ERROR("full stop", csv("1,yes\n2,yes.\n"));
  CHECK_FILE_ERROR("letter case", csv("1,yes\n2,Yes\n"));
  CHECK_FILE_ERROR("could each be the label", csv("1,red,cat\n2,blue,dog\n"));
  CHECK_FILE_ERROR("could each be the label", csv("0,1.5\n1,2.5\n0,3.5\n1,4.5\n"));
  CHECK_FILE_ERROR("header or data", csv("0,1,2\n0.5,1.5,0\n2.5,3.5,1\n"));
  CHECK_FILE_ERROR("no column named 'z'", csv("a,b\n1,2\n", {.label_column = "z"}));
  CHECK_FILE_ERROR("one column", csv("1\n2\n"));
}

TEST_CASE("long files cross blocks with their line numbers", "[readers]") {
  std::string sparse;
  std::string table = "x,name\n";
  for (int i = 0; i < 200'000; ++i) {
    sparse += std::to_string(i % 3) + " " + std::to_string(i + 1) + ":2\n";
    table += std::to_string(i) + (i % 2 == 0 ? ",\"two\nlines\"\n" : ",one\n");
  }
  const auto data = libsvm(sparse);
  CHECK((data.x.nonZeros() == 200'000 && data.x.diagonal().sum() == 400'000 && data.y[199'999] == 1));
  const auto dense = csv(table);
  CHECK((dense.x == Eigen::VectorXd::LinSpaced(200'000, 0, 199'999) && dense.y.sum() == 100'000));
  CHECK_FILE_ERROR("line 200001:", libsvm(sparse + "1 x\n"));
  CHECK_FILE_ERROR("line 300002:", csv(table + "x,one\n"));
}

TEST_CASE("where two columns could be the label, both are named", "[readers][quick]") {
  using rbfsvm::label_kind;
  const auto both = [](const std::string& text, label_kind kind, const std::string& first,
                       const std::string& second) {
    for (const std::string& part : {first, second}) CHECK_FILE_ERROR(part, csv(text, {.labels = kind}));
  };
  both("cement,age,strength\n540.5,28,79.99\n332.5,7,40.27\n198.6,28,44.3\n266.1,7,47.03\n",
       label_kind::classes, "'age'", "-s 3");
  both("Gender,Age,Salary,Purchased\nMale,19,19000,0\nFemale,35,20000,1\nMale,26,43000,0\n",
       label_kind::classes, "'Gender'", "'Purchased'");
  both("area,class,price\n50,1,99.5\n70,2,120.5\n", label_kind::numbers, "'class'", "'price'");
  std::string pixels;
  std::string sorted;
  for (int i = 0; i < 600; ++i) {
    pixels +=
        std::to_string(i % 10) + "," + std::to_string(i * 7 % 256) + (i % 250 == 249 ? ",17\n" : ",0\n");
    sorted += std::to_string(i % 10) + "," + std::to_string(i * 7 % 256) + (i < 590 ? ",0\n" : ",1\n");
  }
  both(pixels, label_kind::classes, "column 1", "column 3");
  both(pixels.substr(0, pixels.find("\n9", 300)), label_kind::automatic, "column 1", "column 3");
  CHECK(csv(sorted).label_column == 2);
  CHECK(csv(pixels, {.label_column = 0}).y[9] == 9);
}

TEST_CASE("the separator is the one that fits the header", "[readers][quick]") {
  const std::string text =
      GENERATE(as<std::string>(), "mpg,origin,name\n18,usa,ford torino\n15,usa,buick skylark 320\n",
               "mpg,origin,name\n18,usa,galaxie 500\n15,usa,datsun 510\n");
  const auto data = csv(text, {.label_column = "origin", .ignored_columns = {"name"}});
  CHECK((data.x == Eigen::Vector2d(18, 15) && data.label_names == names{"usa"}));
  const auto format = [](const char* lines) {
    std::istringstream in(lines);
    return rbfsvm::format_of(in);
  };
  CHECK(format("1\t10:30\t0.5\n0\t11:45\t0.7\n") == rbfsvm::data_format::csv);
  CHECK(format("# a title\n1\n-1\t10:30 12: 5 # note\n") == rbfsvm::data_format::libsvm);
}

TEST_CASE("a later file is read through the training file's schema", "[readers][quick]") {
  const auto train =
      csv("id,a,pet,b\n1,0.5,cat,1.5\n2,2.5,dog,3.5\n3,4.5,eel,5.5\n", {.ignored_columns = {"id"}});
  const auto later = [&](const char* text) {
    return rbfsvm::read_csv<float>(std::istringstream(text), train.schema);
  };
  const auto test = later("B,Pet,note,A\n3.5,dog,x,2.5\n5.5,eel,y,4.5\n");
  CHECK((test.x == train.x.bottomRows(2).cast<float>() && test.y == Eigen::Vector2d(1, 2)));
  CHECK(later("b,a,batch\n1,2,7\n").y.size() == 0);
  CHECK_FILE_ERROR("'b'", later("a,pet\n1,dog\n"));

  const auto numbers = libsvm("1 0:1 4:2\n", {.zero_based = true}).schema;
  CHECK(Eigen::MatrixXd(rbfsvm::read_libsvm(std::istringstream("1 1:7\n"), numbers).x) ==
        Eigen::RowVectorXd::Unit(5, 1) * 7);
  CHECK_FILE_ERROR("'dog' is not", rbfsvm::read_libsvm(std::istringstream("dog 1:7\n"), numbers));
}

TEST_CASE("batches give every row once", "[readers][quick]") {
  std::string text = GENERATE(as<std::string>(), "", "label,a\n");
  const bool table = !text.empty();
  for (int i = 0; i < 40'000; ++i)
    text += std::string(i % 2 == 0 ? "odd" : "even") + (table ? "," : " 1:") + std::to_string(i) + "\n";
  std::istringstream in(text);
  double sum = 0;
  double labels = 0;
  int batches = 0;
  const auto add = [&](const rbfsvm::dataset<rbfsvm::samples<double>>& batch) {
    sum += batch.x.dense().sum();
    labels += batch.y.sum();
    ++batches;
  };
  rbfsvm::read_batches(in, {.features = 1, .label_names = {"a", "even", "odd"}}, add,
                       {.values = 10'000, .threads = 1});
  CHECK((sum == 39'999 * 20'000.0 && labels == 60'000 && batches > 2));
}

TEST_CASE("a very wide file is matched by name, and a line past the limit is refused", "[readers]") {
  std::string header = "label";
  std::string reversed = "label";
  std::string row = "\n1";
  for (int j = 0; j < 100'000; ++j) {
    header += ",c" + std::to_string(j);
    reversed += ",C" + std::to_string(99'999 - j);
    row += "," + std::to_string(j);
  }
  const auto train = csv(header + row);
  CHECK(rbfsvm::read_csv(std::istringstream(reversed + row), train.schema).x == train.x.reverse());
  CHECK_FILE_ERROR("longer than", libsvm("1" + std::string(std::size_t{1} << 29, ' ') + "1:1\n"));
}

TEST_CASE("numbers are read alike with every standard library and locale", "[readers][quick]") {
  using rbfsvm::to_number;
  for (const char* wrong : {"", "+", "-", ".", "++1", "+-1", " 1", "1 ", "1,5", "0x10", "1e", "1f", "inf",
                            "nan", "1e999", "1e-999"}) {
    CAPTURE(wrong);
    CHECK_FALSE(to_number(wrong));
  }
  CHECK((to_number("+.5") == 0.5 && to_number("-5.E+1") == -50 && to_number("0.1") == 0.1 &&
         to_number("1e-310") == 1e-310));
  CHECK((to_number<int>("010") == 10 && !to_number<int>("1.5") && !to_number<float>("1e39")));
}
