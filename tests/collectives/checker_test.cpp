// The checker must reject each kind of broken schedule, and say why.
#include <gtest/gtest.h>

#include <string>

#include <upsweep/collectives/checker.hpp>

namespace upsweep::collectives {
namespace {

using builder = void (*)(const problem&, schedule&);

/// The checker's complaint about `build` on blocks of two elements; empty if it has none.
std::string complaint(builder build, collective kind = collective::allreduce, int size = 2) {
  const auto any_cost = [](const problem&) { return cost{100, 100}; };
  try {
    check({kind, "broken", build, any_cost}, {.size = size, .count = 2});
  } catch (const schedule_error& fault) {
    return fault.what();
  }
  return "";
}

#define EXPECT_SAYS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

/// Swaps inputs with the other of two ranks; the peer's lands in the output.
void start_swap(const problem& p, schedule& s) {
  s.send(1 - p.rank, input, 2);
  s.receive(1 - p.rank, output, 2);
}

void combine_in_order(const problem& p, schedule& s) {
  s.combine(output, p.rank == 0 ? input : output, p.rank == 0 ? output : input, 2);
}

void sound(const problem& p, schedule& s) {
  start_swap(p, s);
  s.wait();
  combine_in_order(p, s);
}

TEST(Checker, AcceptsASoundSchedule) { EXPECT_EQ(complaint(sound), ""); }

TEST(Checker, RejectsSendsThatNeedBuffering) {
  const builder both_send_first = [](const problem& p, schedule& s) {
    s.wait(s.send(1 - p.rank, input, 2));
    s.wait(s.receive(1 - p.rank, output, 2));
    combine_in_order(p, s);
  };
  EXPECT_EQ(complaint(both_send_first),
            "upsweep: rank 0 of 2, step 1: deadlock: nothing matches its send to rank 1");
}

TEST(Checker, RejectsWrongResults) {
  const builder own_first = [](const problem& p, schedule& s) {
    start_swap(p, s);
    s.wait();
    s.combine(output, input, output, 2);
  };
  const builder twice = [](const problem& p, schedule& s) {
    sound(p, s);
    combine_in_order(p, s);
  };
  const builder never = [](const problem&, schedule& s) { s.copy(output, input, 2); };
  const builder shifted = [](const problem& p, schedule& s) {
    sound(p, s);
    s.copy(output, output + 1, 1);
  };
  const builder crossed = [](const problem&, schedule& s) {
    s.combine(output, input, input + 1, 1);
  };
  EXPECT_SAYS(complaint(own_first), "not combined in rank order");
  EXPECT_SAYS(complaint(twice), "exactly once");
  EXPECT_SAYS(complaint(never), "exactly once");
  EXPECT_SAYS(complaint(shifted), "the wrong element");
  EXPECT_SAYS(complaint(crossed), "combines different elements");
  EXPECT_SAYS(complaint([](const problem&, schedule&) {}), "undefined");
}

TEST(Checker, RejectsRacesWithOpenMessages) {
  const builder early_read = [](const problem& p, schedule& s) {
    start_swap(p, s);
    s.copy(s.scratch(2), output, 2);
  };
  const builder early_write = [](const problem& p, schedule& s) {
    sound(p, s);
    s.send(1 - p.rank, output, 2);
    s.copy(output, input, 2);
  };
  EXPECT_SAYS(complaint(early_read), "an open message is writing");
  EXPECT_SAYS(complaint(early_write), "an open message is using");
  EXPECT_SAYS(complaint(start_swap), "never waited for");
}

TEST(Checker, RejectsStepsOutOfBounds) {
  const builder uneven = [](const problem& p, schedule& s) {
    s.wait(p.rank == 0 ? s.send(1, input, 1) : s.receive(0, output, 2));
  };
  const builder overlapping = [](const problem&, schedule& s) {
    const place spare = s.scratch(3);
    s.copy(spare, input, 2);
    s.copy(spare + 1, spare, 2);
  };
  EXPECT_SAYS(complaint(uneven), "has 1 elements, but 2 on rank 1");
  EXPECT_SAYS(complaint(overlapping), "partly overlap");
  EXPECT_SAYS(complaint([](const problem&, schedule& s) { s.copy(output, input, 3); }),
              "past the end");
  EXPECT_SAYS(complaint([](const problem&, schedule& s) { s.receive(0, input, 1); }),
              "to the input");
  EXPECT_SAYS(complaint([](const problem&, schedule& s) { s.signal(2); }), "no rank 2");
}

TEST(Checker, RejectsABarrierThatLetsARankOutEarly) {
  const builder one_round = [](const problem& p, schedule& s) {
    s.signal((p.rank + 1) % p.size);
    s.await_signal((p.rank + p.size - 1) % p.size);
    s.wait();
  };
  EXPECT_EQ(complaint(one_round, collective::barrier, 2), "");
  EXPECT_SAYS(complaint(one_round, collective::barrier, 3), "leave before rank 1 has entered");
}

TEST(Checker, RejectsFalseClaims) {
  const builder chain = find_algorithm(collective::scan, "chain").build;
  EXPECT_SAYS(complaint(chain, collective::scan, 3), "not the canonical one");
  algorithm boastful = find_algorithm(collective::allgather, "ring");
  boastful.stated_cost = find_algorithm(collective::allgather, "bruck").stated_cost;
  EXPECT_THROW(check(boastful, {.size = 8, .count = 1}), schedule_error);
  boastful = find_algorithm(collective::broadcast, "binomial");
  boastful.stated_cost = find_algorithm(collective::broadcast, "scatter-allgather").stated_cost;
  EXPECT_THROW(check(boastful, {.size = 8, .count = 8}), schedule_error);
}

}  // namespace
}  // namespace upsweep::collectives
