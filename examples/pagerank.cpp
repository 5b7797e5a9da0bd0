// PageRank by the power method. Each entry (i, j) of a Matrix Market file links page i to page j.
// Usage: example_pagerank FILE.mtx
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <vector>

#include <upsweep/algorithms/radix_sort.hpp>
#include <upsweep/algorithms/spmv.hpp>

#include "matrix_market.hpp"

namespace {

constexpr double damping = 0.85;

/// Entry (j, i) is the chance that a reader of page i follows the link to page j.
sparse_matrix transitions(const sparse_matrix& links) {
  std::vector<Eigen::Triplet<double>> chances;
  for (int page = 0; page < links.rows(); ++page) {
    const int count = links.outerIndexPtr()[page + 1] - links.outerIndexPtr()[page];
    for (sparse_matrix::InnerIterator link(links, page); link; ++link) {
      chances.emplace_back(link.index(), page, 1.0 / count);
    }
  }
  const auto pages = std::max(links.rows(), links.cols());
  sparse_matrix matrix(pages, pages);
  matrix.setFromTriplets(chances.begin(), chances.end());
  return matrix;
}

std::vector<double> pagerank(const sparse_matrix& follow) {
  const auto pages = static_cast<double>(follow.rows());
  std::vector<double> rank(follow.rows(), 1 / pages), next(follow.rows());
  for (double change = 1; change > 1e-9; rank.swap(next)) {
    upsweep::spmv(follow, rank, next, damping);
    // Readers who follow no link start again anywhere.
    const double restart = (1 - std::accumulate(next.begin(), next.end(), 0.0)) / pages;
    change = 0;
    for (std::size_t i = 0; i < next.size(); ++i)
      change += std::abs((next[i] += restart) - rank[i]);
  }
  return rank;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: example_pagerank FILE.mtx");
  std::vector<double> rank = pagerank(transitions(read_matrix_market(argv[1])));
  std::vector<int> pages(rank.size());
  std::iota(pages.begin(), pages.end(), 1);
  upsweep::radix_sort(upsweep::reversed(rank), upsweep::reversed(pages));
  for (std::size_t i = 0; i < std::min<std::size_t>(10, pages.size()); ++i) {
    std::printf("page %d: %.6f\n", pages[i], rank[i]);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
