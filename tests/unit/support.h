// What the unit tests share.
#pragma once

#include <catch2/catch.hpp>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/error.h"
#include "hostexec/node_root.h"

namespace nodesmith {

/// The value of a result that must not have failed.
template <class T>
T must(Result<T> result) {
  if (!result) FAIL(result.error().text());
  return unwrap(std::move(result));
}

/// A real folder that stands for a node, and goes with its scope.
class Scratch {
 public:
  Scratch() : path_(std::filesystem::temp_directory_path() / "nodesmith-test-XXXXXX") {
    REQUIRE(mkdtemp(path_.data()) != nullptr);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { std::filesystem::remove_all(path_); }

  [[nodiscard]] std::string outside(std::string_view path) const { return cat(path_, path); }
  [[nodiscard]] NodeRoot root() const { return must(NodeRoot::open(path_)); }

  void write(std::string_view path, std::string_view content) const {
    std::filesystem::create_directories(outside(folder_of(path)));
    std::ofstream(outside(path)) << content;
  }
  [[nodiscard]] std::string read(std::string_view path) const { return must(root().read(path)).value_or("(absent)"); }

 private:
  std::string path_;
};

}  // namespace nodesmith
