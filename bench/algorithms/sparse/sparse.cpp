// Each .mtx file in the folder that UPSWEEP_MATRICES names joins the built-in matrices.
#include <cstdlib>
#include <filesystem>
#include <set>

#include <upsweep/algorithms/spmv.hpp>

#include "matrix_market.hpp"
#include "support/contest.hpp"

namespace upsweep::bench {
namespace {

constexpr int entries = 20'000'000;

/// `fill(row, add)` calls `add(column, value)` for each entry of a row, from left to right.
template <class Fill>
sparse_matrix from_rows(int rows, int columns, const Fill& fill) {
  sparse_matrix matrix(rows, columns);
  matrix.reserve(entries + entries / 16);
  for (int row = 0; row < rows; ++row) {
    matrix.startVec(row);
    fill(row, [&](int column, double value) { matrix.insertBack(row, column) = value; });
  }
  matrix.finalize();
  return matrix;
}

sparse_matrix stencil() {
  constexpr int side = 2000;
  return from_rows(side * side, side * side, [](int row, const auto& add) {
    if (row >= side) add(row - side, -1);
    if (row % side > 0) add(row - 1, -1);
    add(row, 4);
    if (row % side < side - 1) add(row + 1, -1);
    if (row < side * (side - 1)) add(row + side, -1);
  });
}

sparse_matrix few_heavy_rows() {
  static constexpr int size = entries / 4 / 5;
  constexpr int heavy = entries / 4 * 3 / size;
  return from_rows(size, size, [](int row, const auto& add) {
    const bool full = row >= size / 3 && row < size / 3 + heavy;
    const int last = full ? size : std::min(size, row + 3);
    for (int column = full ? 0 : std::max(0, row - 2); column < last; ++column) add(column, 0.5);
  });
}

sparse_matrix along_the_diagonal(const sparse_matrix& block) {
  const auto copies = static_cast<int>((entries - 1) / std::max<long>(block.nonZeros(), 1) + 1);
  const auto height = static_cast<int>(block.rows());
  const auto width = static_cast<int>(block.cols());
  return from_rows(copies * height, copies * width, [&](int row, const auto& add) {
    for (sparse_matrix::InnerIterator it(block, row % height); it; ++it) {
      add(row / height * width + it.index(), it.value());
    }
  });
}

void multiply(contest& race, const sparse_matrix& a) {
  const Eigen::VectorXd x = Eigen::VectorXd::Random(a.cols());
  Eigen::VectorXd y(a.rows());
  Eigen::setNbThreads(threads().count());
  race.add("upsweep", [&] { spmv(a, x, y); });
  race.add("Eigen with OpenMP", [&] { y.noalias() = a * x; });
  race.run();
}

const bool sparse_added = [] {
  add_contest("2-D stencil", [](contest& race) { multiply(race, stencil()); });
  add_contest("3/4 of the entries in 15 rows",
              [](contest& race) { multiply(race, few_heavy_rows()); });
  std::set<std::filesystem::path> files;
  if (const char* folder = std::getenv("UPSWEEP_MATRICES")) {
    for (const auto& file : std::filesystem::directory_iterator(folder)) {
      if (file.path().extension() == ".mtx") files.insert(file.path());
    }
  }
  for (const auto& path : files) {
    add_contest(path.stem().string() + ", repeated", [path](contest& race) {
      multiply(race, along_the_diagonal(read_matrix_market(path)));
    });
  }
  return true;
}();

}  // namespace
}  // namespace upsweep::bench
