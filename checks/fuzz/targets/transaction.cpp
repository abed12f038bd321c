// The reader of transactions, against one that decodes any RLP into a tree, encodes it again to see
// that it was canonical, and then looks at the tree's shape.
#include "core/format/transaction.hpp"

#include <cctype>
#include <optional>
#include <string_view>

#include "../harness.hpp"

namespace ecbatch::fuzz {
namespace {

struct Item {
  bool is_list = false;
  Bytes bytes{};
  std::vector<Item> items{};
};

Bytes encoded(const Item& item) {
  Bytes content = item.bytes;
  for (const Item& each : item.items) {
    const Bytes inner = encoded(each);
    content.insert(content.end(), inner.begin(), inner.end());
  }
  if (!item.is_list && content.size() == 1 && content[0] < 0x80) return content;
  Bytes head;
  for (std::size_t left = content.size(); content.size() > 55 && left != 0; left /= 256) {
    head.insert(head.begin(), u8(left));
  }
  head.insert(head.begin(), u8((item.is_list ? 0xc0 : 0x80) +
                               (head.empty() ? content.size() : 55 + head.size())));
  head.insert(head.end(), content.begin(), content.end());
  return head;
}

// It takes any encoding of a length.
std::optional<Item> decoded(Input& rest) {
  if (rest.empty()) return {};
  const u8 first = take(rest);
  if (first < 0x80) return Item{.bytes = {first}};
  Item item{.is_list = first >= 0xc0};
  std::size_t length = first % 0x40;
  if (length > 55) {
    if (length - 55 > rest.size()) return {};
    std::size_t digits = length - 55;
    for (length = 0; digits > 0; --digits) length = length * 256 + take(rest);
  }
  if (length > rest.size()) return {};
  Input content = rest.first(length);
  rest = rest.subspan(length);
  if (!item.is_list) item.bytes.assign(content.begin(), content.end());
  while (item.is_list && !content.empty()) {
    auto inner = decoded(content);
    if (!inner) return {};
    item.items.push_back(*inner);
  }
  return item;
}

bool is_string(const Item& item) { return !item.is_list; }
bool is_address(const Item& item) { return is_string(item) && item.bytes.size() == 20; }
bool is_hash(const Item& item) { return is_string(item) && item.bytes.size() == 32; }

bool is_integer(const Item& item) {
  return is_string(item) && item.bytes.size() <= 32 && (item.bytes.empty() || item.bytes[0] != 0);
}

bool is_list_of(const Item& item, bool (*is_one)(const Item&)) {
  return item.is_list && std::ranges::all_of(item.items, is_one);
}

bool is_access(const Item& item) {
  return item.items.size() == 2 && is_address(item.items[0]) && is_list_of(item.items[1], is_hash);
}

bool is_authorization(const Item& item) {
  if (item.items.size() != 6 || !is_address(item.items[1])) return false;
  return std::ranges::all_of(std::array{0, 2, 3, 4, 5},
                             [&](int i) { return is_integer(item.items[i]); });
}

// No input here is long enough for a blob, so what follows a transaction must have none.
bool is_without_blobs(const Item& wrapper) {
  const auto& items = wrapper.items;
  const bool has_version = items.size() == 5 && encoded(items[1]) == Bytes{1};
  if (items.size() != (has_version ? 5 : 4) || items[0].items.size() != 14) return false;
  const auto is_empty = [](const Item& item) { return item.is_list && item.items.empty(); };
  return is_empty(items[0].items[10]) && std::all_of(items.end() - 3, items.end(), is_empty);
}

bool has_shape(const std::vector<Item>& fields, u8 type) {
  constexpr std::size_t kCounts[] = {9, 11, 12, 14, 13}, kRecipients[] = {3, 4, 5, 5, 5};
  if (fields.size() != kCounts[type]) return false;
  const std::size_t to = kRecipients[type];
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const Item& field = fields[i];
    bool fits = is_integer(field);
    if (i == to) fits = is_address(field) || (type < 3 && is_string(field) && field.bytes.empty());
    if (i == to + 2) fits = is_string(field);
    if (i == to + 3 && type != 0) fits = is_list_of(field, is_access);
    if (i == 10 && type == 3) fits = is_list_of(field, is_hash);
    if (i == 9 && type == 4) fits = is_list_of(field, is_authorization);
    if (!fits) return false;
  }
  return true;
}

Bytes padded(Bytes digits) {
  digits.insert(digits.begin(), 32 - digits.size(), 0);
  return digits;
}

struct Expected {
  Bytes message, signature;
  bool is_known = true;  // A v of more than 64 bits is left to the tests.
};

std::optional<Expected> expected_of(Input input) {
  const u8 type = !input.empty() && input[0] >= 1 && input[0] <= 4 ? take(input) : 0;
  Input rest = input;
  auto tree = decoded(rest);
  if (!tree || !std::ranges::equal(encoded(*tree), input)) return {};
  if (type == 3 && is_without_blobs(*tree)) tree = Item(tree->items[0]);
  auto& fields = tree->items;
  if (!has_shape(fields, type)) return {};

  const std::vector<Item> last(fields.end() - 3, fields.end());
  fields.resize(fields.size() - 3);
  if (type == 0 && last[0].bytes.size() > 8) return Expected{{}, {}, false};
  u64 v = last[0].bytes.size() > 8 ? 2 : 0;
  for (const u8 digit : last[0].bytes.size() > 8 ? Bytes{} : last[0].bytes) v = v * 256 + digit;
  if (type == 0 ? v != 27 && v != 28 && v < 35 : v > 1) return {};
  if (v >= 35) {
    fields.resize(9);
    for (u64 chain = (v - 35) / 2; chain != 0; chain /= 256) {
      fields[6].bytes.insert(fields[6].bytes.begin(), u8(chain));
    }
  }
  Expected expected{encoded(*tree), padded(last[1].bytes)};
  if (type != 0) expected.message.insert(expected.message.begin(), type);
  for (const u8 digit : padded(last[2].bytes)) expected.signature.push_back(digit);
  expected.signature.push_back(u8(type == 0 ? 1 - v % 2 : v));
  return expected;
}

// Mutation seldom keeps the nested lengths right, so an input is also read as a series of choices.
// They give a field the form that its letter names, or now and then another.
Item chosen(char form, Input& choices) {
  constexpr std::string_view kForms = "ivadhHAU";
  const u8 choice = take(choices);
  if (choice >= 0xf8) form = kForms[choice % kForms.size()];
  Item item{.is_list = std::isupper(form) != 0};
  const auto fill = [&](std::size_t length) { item.bytes.assign(length, take(choices) | 1); };
  const auto list = [&](std::string_view forms) {
    Item inner{.is_list = true};
    for (const char each : forms) inner.items.push_back(chosen(each, choices));
    return inner;
  };
  if (form == 'i') fill(choice % 33);
  if (form == 'v' && choice % 2 != 0) item.bytes = {choice < 0x80 ? u8{1} : u8(choice / 4 - 8)};
  if (form == 'a') fill(20);
  if (form == 'd') fill(choice);
  if (form == 'h') fill(32);
  for (int i = 0; item.is_list && i < choice % 3; ++i) {
    item.items.push_back(form == 'H' ? chosen('h', choices) : list(form == 'A' ? "aH" : "iaiiii"));
  }
  return item;
}

Bytes built_from(Input choices) {
  constexpr std::string_view kFields[] = {"iiiaidvii", "iiiiaidAvii", "iiiiiaidAvii",
                                          "iiiiiaidAiHvii", "iiiiiaidAUvii"};
  const u8 type = take(choices) % 5;
  Item tree{.is_list = true};
  for (const char form : kFields[type]) tree.items.push_back(chosen(form, choices));
  Bytes bytes = encoded(tree);
  if (type != 0) bytes.insert(bytes.begin(), type);
  return bytes;
}

bool is_read_alike(Input input) {
  transaction::Signed found{};
  std::array<u8, transaction::kSignatureBytes> signature{};
  const bool is_read = transaction::read(input, found, signature) == transaction::Verdict::kRead;
  const auto expected = expected_of(input);
  REQUIRE(is_read == expected.has_value());
  if (!expected) return false;
  Bytes message(message_size(found));
  write_message(message.data(), found);
  REQUIRE(!expected->is_known ||
          (message == expected->message && std::ranges::equal(signature, expected->signature)));
  return true;
}

}  // namespace

bool check(Input input) {
  const bool as_it_is = is_read_alike(input);
  return is_read_alike(built_from(input)) || as_it_is;
}

}  // namespace ecbatch::fuzz
