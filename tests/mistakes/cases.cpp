// Calls that must not compile. The first error of each must hold the words in the comment after it.
#include <Eigen/Core>
#include <list>
#include <string>
#include <vector>

#include <upsweep/upsweep.hpp>

namespace up = upsweep;

struct person {
  std::string name;
  int age;
};

struct some_policy {};

std::vector<int> x, y, starts;
const std::vector<int> fixed;
std::list<int> list;
std::vector<person> people;
std::vector<long double> reals;
Eigen::MatrixXi m;
const Eigen::MatrixXi fixed_m;

const auto square = [](int a) { return a * a; };
const auto discard = [](int, int) {};
auto counting = [calls = 0](int a, int b) mutable { return ++calls, a + b; };
const auto younger = [](const person& a, const person& b) { return a.age < b.age; };

void scans() {
  up::inclusive_scan(x, fixed);                             // the output is const
  up::exclusive_scan(up::threads(2), y, fixed, 0);          // Are the arguments swapped?
  up::inclusive_scan(x, up::transformed(y, square));        // the output is const or read-only
  up::counts_to_offsets(y, fixed);                          // The counts come first
  up::counts_to_offsets(x);                                 // the offsets are missing
  up::inclusive_scan(x);                                    // the output is missing
  up::inclusive_scan(x, up::plus{}, y);                     // it comes before the operator
  up::inclusive_scan(x.begin(), x.end(), y.begin());        // whole ranges, not iterators
  up::inclusive_scan(x, std::back_inserter(y));             // whole ranges, not iterators
  (void)up::reduce(x.data(), x.data() + 2);                 // whole ranges, not iterators
  up::inclusive_scan(some_policy{}, x, y);                  // takes no execution policy
  up::inclusive_scan(x, y, up::threads(2));                 // must be the first argument
  up::inclusive_scan(list, y);                              // with a size and random access
  up::exclusive_scan(x, y);                                 // needs an initial value
  up::exclusive_scan(x, y, up::plus{}, 0);                  // exclusive scans take (init, op)
  up::exclusive_scan(x, y, up::maximum{});                  // exclusive scans take (init, op)
  up::inclusive_scan(x, y, 0, up::plus{});                  // reductions take (op, init)
  (void)up::reduce(x, 0);                                   // reductions take (op, init)
  up::inclusive_scan(x, y, square);                         // take two values
  (void)up::reduce(x, discard);                             // and return one
  up::inclusive_scan(x, y, counting);                       // drop mutable
  up::exclusive_scan(x, y, "zero");                         // the initial value does not convert
  up::inclusive_scan(people, y);                            // do not convert to those of the output
  up::segmented_reduce(x, starts, y);                       // upsweep::offsets(starts)
  up::segmented_inclusive_scan(x, y, up::offsets(starts));  // where the segments are
  up::segmented_reduce(x, up::offsets(starts), fixed);      // the output is const
  up::grouped_reduce(x, starts, y);                         // upsweep::groups(ids, count)
  up::sliding_reduce(x, 2.0, y);                            // the window's length, an integer
  up::sliding_reduce(x, y, 2);                              // the output is missing
}

void axes() {
  const up::strided view(x.data(), {2, 2});
  const up::strided fixed_view(fixed.data(), {2, 2});
  up::inclusive_scan(view, view);                          // needs an axis
  up::inclusive_scan(m, m, 1);                             // pass upsweep::axis(k)
  up::inclusive_scan(view, fixed_view, up::axis(0));       // the output is const
  up::exclusive_scan(m, fixed_m, up::axis(0), 0);          // the output is const
  up::inclusive_scan(x, y, up::axis(0));                   // wrap a flat container
  up::inclusive_scan(m + m, m, up::axis(0));               // call eval()
  up::inclusive_scan(m, m, up::axis(0), square);           // take two values
  (void)up::reduce(m);                                     // takes flat ranges
  up::segmented_reduce(m, up::offsets(starts), y);         // takes flat ranges
  up::inclusive_scan(m, up::axis(0));                      // the output is missing
  up::exclusive_scan(m.col(0), m.col(1), 0, up::axis(0));  // straight after the output
}

void sorts() {
  up::radix_sort(people);                                      // this key cannot be sorted
  up::radix_sort(people, &person::name);                       // this key cannot be sorted
  up::radix_sort(reals, y, up::descending);                    // this key cannot be sorted
  up::radix_sort(people, younger);                             // takes no comparison
  up::radix_sort(x, std::greater<>());                         // upsweep::descending
  up::radix_sort(x, &person::age);                             // the projection must be callable
  up::radix_sort(fixed);                                       // is const or read-only
  up::radix_sort(x.begin(), x.end());                          // whole ranges, not iterators
  up::radix_sort(up::reversed(x), y);                          // reverse both
  up::radix_argsort(people, &person::age, y);                  // receives the indices
  up::radix_sort(m);                                           // takes flat ranges
  up::radix_sort(x, true);                                     // is upsweep::ascending or
  up::radix_sort(people, &person::age, std::greater<>());      // is upsweep::ascending or
  up::radix_argsort(people, y, up::descending, &person::age);  // the order comes last
}

void standard_forms() {
  using namespace up::numeric;
  const auto a = list.begin(), b = list.end();
  inclusive_scan(x, y);                                        // take iterators
  inclusive_scan(a, b, fixed.begin());                         // the output is const
  exclusive_scan(a, b, a, std::plus<>(), 0);                   // are out of place
  reduce(a, b, 0, square);                                     // the total so far and an element
  transform_reduce(a, b, 0, square, std::plus<>());            // the transform must take one
  transform_reduce(a, b, a, 0, std::plus<>(), std::negate());  // an element of each range
  inclusive_scan(a, b, y);                                     // the output must be an iterator
  transform_reduce(a, b, y, 0);                                // the second range must be
  exclusive_scan(a, b, a);                                     // needs an initial value
  exclusive_scan(a, b, a, std::plus<>());                      // are out of place
  reduce(a, b, std::multiplies<>());                           // are out of place
  inclusive_scan(a, b, a, discard);                            // and return their total
}

// No mistakes: a user's own functions of these names are still the ones called.
int reduce(const std::list<int>& values);
template <class It>
void radix_sort(It first, It last);

void own_functions() {
  using namespace upsweep;
  radix_sort(x.begin(), x.begin() + reduce(list));
}
