#include "base/units.hpp"

#include <gtest/gtest.h>

#include "base/error.hpp"

namespace dispatchprobe {
namespace {

TEST(Units, DurationsTakeUnitsAsPeopleTypeThem) {
  EXPECT_EQ(parse_duration("1ms"), 1'000'000);
  EXPECT_EQ(parse_duration(" 1.5 US "), 1'500);
  EXPECT_EQ(parse_duration("5µs"), 5'000);
  EXPECT_EQ(parse_duration("0"), 0);
  EXPECT_EQ(parse_duration("1d"), 24 * parse_duration("1h"));
  EXPECT_EQ(parse_duration("1h"), 3600 * second);
}

TEST(Units, AmbiguousOrImpossibleDurationsAreRefused) {
  for (const char* text : {"5", "", "-1ms", "1 fortnight", "nan", "infs", "1e30s", "1,5ms"}) {
    EXPECT_THROW(parse_duration(text), BadInput) << text;
  }
}

TEST(Units, SizesTellBinaryFromDecimalUnits) {
  EXPECT_EQ(parse_size("16KiB"), 16'384U);
  EXPECT_EQ(parse_size("16kB"), 16'000U);
  EXPECT_EQ(parse_size("1.5M"), 1'572'864U);
  EXPECT_EQ(parse_size("12"), 12U);
  EXPECT_THROW(parse_size("-4"), BadInput);
}

TEST(Units, CountsAreWhole) {
  EXPECT_EQ(parse_count("1024"), 1024U);
  EXPECT_THROW(parse_count("1.5"), BadInput);
  EXPECT_THROW(parse_count("six"), BadInput);
}

TEST(Units, FiguresShowThreeDigits) {
  EXPECT_EQ(format_duration(950), "950 ns");
  EXPECT_EQ(format_duration(4'210'000), "4.21 ms");
  EXPECT_EQ(format_duration(999'900), "1.00 ms");
  EXPECT_EQ(format_duration(-19'600), "-19.6 µs");
  EXPECT_EQ(format_size(16'384), "16 KiB");
  EXPECT_EQ(format_size(1'572'864), "1.50 MiB");
  EXPECT_EQ(format_count(1'234'567), "1,234,567");
}

}  // namespace
}  // namespace dispatchprobe
