#include "tests/fuzz/fuzz.h"

#include <cstdlib>
#include <iostream>

namespace nodesmith {

void expect(bool holds, std::string_view property, Where where) {
  if (holds) return;
  std::cerr << where.file_name() << ':' << where.line() << ": expected that " << property << '\n';
  std::abort();
}

void expect_same(std::string_view got, std::string_view wanted, std::string_view property, Where where) {
  if (got != wanted) expect(false, cat(property, "\n  got:    ", escaped(got), "\n  wanted: ", escaped(wanted)), where);
}

std::pair<std::string_view, std::string_view> cut_at(std::string_view text, std::string_view separator) {
  const auto at = text.find(separator);
  if (at == std::string_view::npos) return {text, {}};
  return {text.substr(0, at), text.substr(at + separator.size())};
}

}  // namespace nodesmith
