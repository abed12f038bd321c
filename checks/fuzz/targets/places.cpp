// The search for two bytes in a text, against a look at each byte.
#include "../../../src/places.hpp"

#include "../harness.hpp"

namespace ecbatch::fuzz {

bool check(Input input) {
  const u8 one = take(input), other = take(input);
  std::vector<i64> expected;
  for (std::size_t i = 0; i < input.size(); ++i) {
    if (input[i] == one || input[i] == other) expected.push_back(i64(i));
  }
  std::vector<i64> found;
  text::add_places(input, one, other, found);
  REQUIRE(found == expected);
  return !expected.empty();
}

}  // namespace ecbatch::fuzz
