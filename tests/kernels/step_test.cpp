#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>

#include "src/apsp/step_choice.hpp"

namespace rankwise::apsp {
namespace {

// strtod rounds a decimal correctly, however long it is.
TEST(Step, QuotientIsRoundedOnce) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 20'000; ++trial) {
    const int128 size = (int128{static_cast<int64_t>(random() >> 2)} << 64 | random()) >> random() % 120;
    const int128 value = trial % 2 == 0 ? size : -size;
    const int places = trial % 19;
    const auto divisor = static_cast<int64_t>(std::pow(10.0L, places));
    const std::string text = fmt::format("{}e-{}", value, places);
    ASSERT_EQ(rounded_quotient(value, divisor), std::stod(text)) << text;
  }
}

TEST(Step, QuotientJustPastATieRoundsAway) {
  const int128 tie = (int128{1} << 100) + (int128{1} << 47);
  EXPECT_EQ(rounded_quotient(tie, 1), 0x1p100);
  EXPECT_EQ(rounded_quotient(tie + 1, 1), 0x1p100 + 0x1p48);
}

TEST(Step, CountsTheDecimalThatWasWritten) {
  std::mt19937_64 random(2);
  const Step nano{1, 1'000'000'000, 0};
  for (int trial = 0; trial < 20'000; ++trial) {
    const int64_t thousandths = static_cast<int64_t>(random() % 2'000'000'000'000) - 1'000'000'000'000;
    const double weight = std::stod(fmt::format("{}e-3", thousandths));
    ASSERT_TRUE(gives_back(weight, 1000));
    ASSERT_EQ(nano.count(weight), thousandths * 1'000'000) << weight;
  }
  EXPECT_FALSE(gives_back(0.1 + 0.2, 1'000'000'000));
}

TEST(Step, WeightsBetweenStepsRoundUp) {
  const Step quarter = step_of_size(0.25).value();
  EXPECT_EQ(quarter.count(0.26), 2);
  EXPECT_EQ(quarter.count(-0.26), -1);
  EXPECT_EQ(quarter.count(int64_t{-3}), -12);
  const Step tenths = step_of_size(0.3).value();
  EXPECT_EQ(tenths.count(0.9), 3);
  EXPECT_EQ(tenths.count(0.91), 4);
  EXPECT_EQ(tenths.count(int64_t{1}), 4);
  EXPECT_EQ(tenths.length(3), 0.9);
  EXPECT_EQ(step_of_size(1000).value().count(int64_t{1001}), 2);
  EXPECT_EQ((Step{1, 1, 900}.count(1e-300)), 1);
}

TEST(Step, BinaryStepIsTheFinestAtWhichDistancesFit) {
  EXPECT_EQ(choose_step(std::nullopt, 1, 2).exponent, -61);
  EXPECT_EQ(choose_step(std::nullopt, 0.75, 2).exponent, -62);
  EXPECT_EQ(choose_step(std::nullopt, 1, 1025).exponent, -51);
  EXPECT_EQ(choose_step(std::nullopt, 1, 1024).exponent, -52);
  EXPECT_TRUE(choose_step(1, (int64_t{1} << 62) - 1, 2).is_one());
  EXPECT_EQ(choose_step(1, int64_t{1} << 62, 2).exponent, 1);
  EXPECT_EQ(choose_step(std::nullopt, 5e-324, 2).length(1), 5e-324);
}

}  // namespace
}  // namespace rankwise::apsp
