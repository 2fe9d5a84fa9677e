// Puts the outcomes of expressions, and the values of variables, into a document's text.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/text.h"
#include "render/expr/expression.h"

namespace nodesmith {

/// Where the text is going, which decides what may be put into it, and how.
enum class Destination : std::uint8_t {
  File,       ///< Anything, as it is.
  Line,       ///< One line, as it is.
  UnitValue,  ///< One line, in which systemd must not see a specifier.
  UnitWords,  ///< Nor a quote or an escape.
  ExecLine,   ///< Nor a variable.
};

enum class OnFailure : std::uint8_t { Keep, Fail };

struct Substituted {
  std::string text;
  Strings commands;  ///< Those of the expressions in it, the ones inside variables included.
};

/// The state of one pass over an owner's documents.
class Substitution {
 public:
  /// Without `outcomes`, expressions stay as they are written, and the pass only checks them and collects commands.
  explicit Substitution(const Outcomes* outcomes = nullptr, OnFailure on_failure = OnFailure::Keep)
      : outcomes_(outcomes), on_failure_(on_failure) {}

  /// What is put in is never scanned again. `place` goes into problems.
  Result<Substituted> apply(std::string_view text, Destination destination, const std::string& place);

  /// Blames `commands` for a text that cannot stand at `place`.
  Failure unusable(const Strings& commands, const std::string& place, std::string_view why);

  [[nodiscard]] bool has_outcomes() const { return outcomes_ != nullptr; }
  /// Every distinct command, in the order of first use.
  [[nodiscard]] const Strings& commands() const { return commands_; }
  /// The commands that gave no usable value.
  [[nodiscard]] const std::set<std::string>& suspects() const { return suspects_; }

  std::map<std::string, Substituted> variables;
  Problems warnings;

 private:
  Result<std::optional<Substituted>> value_of(const Segment& segment, const std::string& place);

  const Outcomes* outcomes_;
  OnFailure on_failure_;
  std::size_t bytes_put_in_ = 0;
  Strings commands_;
  std::set<std::string> suspects_;
};

}  // namespace nodesmith
