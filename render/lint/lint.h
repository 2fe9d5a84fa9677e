// Judges workloads by the rules of Cube, GPU and sandbox pools. docs/reference/lint.md lists the rules.
#pragma once

#include <string>
#include <vector>

#include "render/spec/document.h"

namespace nodesmith {

/// A rule that a workload breaks. The problem's place says the same as the other members, for people.
struct LintFinding {
  Problem problem;
  std::string file;
  int line = 0;
  std::string object;
  std::string container;  ///< Empty for a field of the pod.
  std::string field;
};

struct LintReport {
  Strings workloads;                  ///< The titles of those that were judged.
  std::size_t skipped = 0;            ///< Documents that make no pods.
  std::vector<LintFinding> findings;  ///< By workload, and then by line.
  Problems warnings;                  ///< What the input alone cannot settle.
  Problems errors;                    ///< What could not be read. All else has been judged.
};

LintReport lint_sources(const std::vector<Source>& sources);

}  // namespace nodesmith
