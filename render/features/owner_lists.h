// The files and marked blocks that are named for their owner, and list what it sets: sysctls, sysfs, modules, host
// names and a unit's variables. Two owners never meet in one, so what passes from one owner to another is a single
// entry.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "base/text.h"

namespace nodesmith {

/// Starts the names of the file with an owner's variables for a unit, and of the drop-in that reads it. That sorts
/// after zz-nodesmith.conf.
constexpr std::string_view variables_prefix = "zz-nodesmith_env-";

std::string sysctl_list_of(const std::string& owner);
/// Whether a file of sysctls is that of any owner.
bool is_sysctl_list(const std::string& path);
std::string sysfs_list_of(const std::string& owner);
std::string module_list_of(const std::string& owner);

class OwnerList {
 public:
  /// What each entry is about, without its value: "sysctl vm.swappiness".
  using Subjects = std::set<std::string>;

  /// Nothing if the owner's file at `path` is no list.
  static std::optional<OwnerList> in_file(const std::string& path, const std::string& owner);
  static OwnerList in_block() { return {Kind::Block, ""}; }

  [[nodiscard]] Subjects subjects_in(const std::string& text) const;
  /// `text` without those entries. Empty if they were its last.
  [[nodiscard]] std::string without(const std::string& text, const Subjects& subjects) const;
  /// The file that only names this one, and goes with it. Empty if there is none.
  [[nodiscard]] std::string companion() const;

 private:
  enum class Kind : std::uint8_t { Sysctls, Sysfs, Modules, Variables, Block };

  OwnerList(Kind kind, std::string path) : kind_(kind), path_(std::move(path)) {}
  [[nodiscard]] Strings lines_of(const std::string& text) const;
  /// One for each host name of the line, in their order. Any other line has one at most.
  [[nodiscard]] Strings subjects_of(const std::string& line) const;

  Kind kind_;
  std::string path_;
};

}  // namespace nodesmith
