// The fuzzer's targets. Each takes any bytes, and aborts if a property does not hold for them. None runs a command or
// opens a path: what an input names is only ever text.
#pragma once

#include <source_location>
#include <string_view>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace nodesmith {

void fuzz_blocks(std::string_view input);
void fuzz_cri(std::string_view input);
void fuzz_documents(std::string_view input);
void fuzz_expressions(std::string_view input);
void fuzz_ledger(std::string_view input);
void fuzz_toml(std::string_view input);
void fuzz_turns(std::string_view input);
void fuzz_undo_log(std::string_view input);
void fuzz_units(std::string_view input);
void fuzz_watch(std::string_view input);
void fuzz_yaml(std::string_view input);

using Where = std::source_location;

void expect(bool holds, std::string_view property, Where where = Where::current());
void expect_same(std::string_view got, std::string_view wanted, std::string_view property,
                 Where where = Where::current());

template <class T>
T expect_value(Result<T> result, std::string_view property, Where where = Where::current()) {
  if (!result) expect(false, cat(property, ", but: ", result.error().text()), where);
  return unwrap(std::move(result));
}

/// What stands before and after the first `separator`. Without one, all stands before it.
std::pair<std::string_view, std::string_view> cut_at(std::string_view text, std::string_view separator);

}  // namespace nodesmith
