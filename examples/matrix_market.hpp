// Eigen's Matrix Market reader, with the patterns and symmetries that it leaves to its caller.
#pragma once

#include <Eigen/SparseCore>
#include <cctype>
#include <complex>
#include <fstream>
#include <stdexcept>
#include <string>
#include <unsupported/Eigen/SparseExtra>
#include <vector>

using sparse_matrix = Eigen::SparseMatrix<double, Eigen::RowMajor>;

/// A pattern's entries become 1, and complex entries their magnitudes.
inline sparse_matrix read_matrix_market(const std::string& path) {
  std::ifstream file(path);
  std::string banner;
  if (!std::getline(file, banner)) throw std::runtime_error("cannot read " + path);
  for (char& c : banner) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  const auto says = [&](const char* word) { return banner.find(word) != std::string::npos; };

  // Complex, since that reads every field, and is zero where a pattern has no value.
  Eigen::SparseMatrix<std::complex<double>, Eigen::RowMajor> stored;
  if (!says("%%matrixmarket") || !says("coordinate") || !Eigen::loadMarket(stored, path)) {
    throw std::runtime_error(path + " is not a sparse (coordinate) Matrix Market file");
  }
  const bool pattern = says("pattern"), complex = says("complex"), skew = says("skew");
  const bool mirrored = says("symmetric") || says("hermitian");
  if (mirrored && stored.rows() != stored.cols()) {
    throw std::runtime_error(path + " is said to be symmetric, but is not square");
  }
  std::vector<Eigen::Triplet<double>> entries;
  for (int row = 0; row < stored.rows(); ++row) {
    for (decltype(stored)::InnerIterator it(stored, row); it; ++it) {
      const double value = pattern ? 1 : complex ? std::abs(it.value()) : it.value().real();
      entries.emplace_back(row, it.index(), value);
      if (mirrored && it.index() != row)
        entries.emplace_back(it.index(), row, skew ? -value : value);
    }
  }
  sparse_matrix matrix(stored.rows(), stored.cols());
  matrix.setFromTriplets(entries.begin(), entries.end());
  return matrix;
}
