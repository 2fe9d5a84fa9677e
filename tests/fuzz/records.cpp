#include "tests/fuzz/records.h"

#include "agent/kube/json.h"

namespace nodesmith {
namespace {

void compare_numbers(const Json& given, const Json& kept) {
  if (kept.is_number()) expect_same(json_text(kept), json_text(given), "a number is read as it is, or refused");
  if (!kept.is_structured() || given.type() != kept.type()) return;
  if (kept.is_array()) {
    for (std::size_t i = 0; i < kept.size(); ++i) compare_numbers(given.at(i), kept[i]);
  } else {
    for (const auto& [name, member] : kept.items()) compare_numbers(at(given, {name}), member);
  }
}

}  // namespace

void expect_numbers_kept(std::string_view input, std::string_view printed) {
  const Json given = json_from(input);
  Json kept = json_from(printed);
  // A record is printed in the oldest version that can hold it.
  if (at(given, {"version"}) == 2 && at(kept, {"version"}) == 1) kept.erase("version");
  compare_numbers(given, kept);
}

void expect_inside_the_node(const std::string& path) {
  if (path.empty()) return;
  // A system call would read it only up to a null.
  const bool inside = path.starts_with('/') && !contains(path + '/', "/../") && !contains(path, {"\0", 1});
  expect(inside, cat(escaped(path), " is an absolute path that leads nowhere else"));
}

void expect_usable(Duration timeout) { expect(timeout >= 0s, "a timeout is not negative"); }

void expect_usable(const Job& job) {
  expect_usable(job.timeout);
  for (const auto& [name, content] : job.files) {
    expect_inside_the_node(path_under("/job", name));
    expect(folder_of(path_under("/job", name)) == "/job", "a job's files are in its folder");
  }
}

}  // namespace nodesmith
