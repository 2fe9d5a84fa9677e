// What must hold for each record that is stored on a node and could be read.
#pragma once

#include "agent/guard/job.h"
#include "tests/fuzz/fuzz.h"

namespace nodesmith {

/// `printed` is the record that was read from `input`.
void expect_numbers_kept(std::string_view input, std::string_view printed);
/// Unless it is empty.
void expect_inside_the_node(const std::string& path);
void expect_usable(Duration timeout);
void expect_usable(const Job& job);

}  // namespace nodesmith
