// What libFuzzer calls: fuzzer --target=NAME [its own options, folders and files]
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <span>

#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/json_mutation.h"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

namespace nodesmith {
namespace {

struct Target {
  std::string_view name;
  void (*check)(std::string_view input);
  bool reads_json = false;
};

constexpr std::array<Target, 11> targets = {{{"blocks", fuzz_blocks},
                                             {"cri", fuzz_cri},
                                             {"documents", fuzz_documents},
                                             {"expressions", fuzz_expressions},
                                             {"ledger", fuzz_ledger, true},
                                             {"toml", fuzz_toml},
                                             {"turns", fuzz_turns, true},
                                             {"undo_log", fuzz_undo_log, true},
                                             {"units", fuzz_units},
                                             {"watch", fuzz_watch},
                                             {"yaml", fuzz_yaml}}};
const Target* chosen = nullptr;

std::string_view text_of(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

std::string with_other_bytes(std::string text) {
  const std::size_t size = text.size();
  text.resize(size + 32);
  text.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(text.data()), size, text.size()));
  return text;
}

}  // namespace

// libFuzzer leaves options that start with two dashes alone.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  for (const std::string_view argument : std::span(*arguments, static_cast<std::size_t>(*count))) {
    for (const Target& target : targets) {
      if (argument == cat("--target=", target.name)) chosen = &target;
    }
  }
  if (chosen != nullptr) return 0;
  std::cerr << "fuzzer: give --target=NAME, with one of:";
  for (const Target& target : targets) std::cerr << ' ' << target.name;
  std::cerr << '\n';
  std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  chosen->check(text_of(data, size));
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t most, unsigned seed) {
  const bool keep_json = chosen->reads_json && seed % 8 != 0;
  const std::string json = keep_json ? mutated_json(text_of(data, size), seed, with_other_bytes) : "";
  if (json.empty() || json.size() > most) return LLVMFuzzerMutate(data, size, most);
  std::ranges::copy(json, data);
  return json.size();
}

}  // namespace nodesmith
