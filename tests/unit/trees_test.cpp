#include "hostexec/trees.h"

#include <sched.h>
#include <sys/mount.h>
#include <sys/wait.h>

#include <functional>
#include <utility>

#include "base/clock.h"
#include "tests/unit/support.h"

namespace nodesmith {
namespace {

namespace fs = std::filesystem;

enum class Verdict : std::uint8_t { Passed, Failed, NotPossible };

/// For a check that changes the process for good.
Verdict in_a_child(const std::function<Verdict()>& check) {
  const pid_t child = fork();
  if (child == 0) _exit(static_cast<int>(check()));
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  return WIFEXITED(status) ? static_cast<Verdict>(WEXITSTATUS(status)) : Verdict::Failed;
}

TEST_CASE("a tree goes whole, and what its links lead to stays") {
  const Scratch node;
  node.write("/kept/file", "kept");
  node.write("/tree/a/b/file", "");
  fs::create_symlink("../../kept", node.outside("/tree/a/link"));
  fs::create_symlink("kept", node.outside("/link"));
  for (const auto* path : {"/tree", "/link", "/absent", "/absent/too"}) must(remove_tree(node.root(), path));
  CHECK_FALSE(remove_tree(node.root(), "/"));
  CHECK_FALSE(remove_tree(node.root(), "/kept/.."));
  CHECK(must(node.root().list("/")) == Strings{"kept"});
  CHECK(node.read("/kept/file") == "kept");
}

TEST_CASE("an owner who is not root removes folders that are shut") {
  constexpr uid_t nobody = 65534;
  const Scratch node;
  const NodeRoot root = node.root();
  fs::permissions(node.outside("/"), fs::perms::all);
  const Verdict verdict = in_a_child([&] {
    if (geteuid() == 0 && setuid(nobody) != 0) return Verdict::NotPossible;
    node.write("/tree/a/file", "");
    fs::permissions(node.outside("/tree/a"), fs::perms::none);
    fs::permissions(node.outside("/tree"), fs::perms::owner_read | fs::perms::owner_exec);
    return remove_tree(root, "/tree") && !fs::exists(node.outside("/tree")) ? Verdict::Passed : Verdict::Failed;
  });
  CHECK(verdict != Verdict::Failed);
}

TEST_CASE("removal stops at a bind mount of the same file system") {
  const auto [source, point] = GENERATE(
      table<std::string, std::string>({{"/data", "/tree/a"}, {"/data", "/tree"}, {"/data/file", "/tree/a/file"}}));
  const Scratch node;
  node.write("/data/file", "kept");
  node.write("/tree/a/file", "");
  const Verdict verdict = in_a_child([&, from = node.outside(source), to = node.outside(point)] {
    if (unshare(CLONE_NEWNS) != 0 || mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0 ||
        mount(from.c_str(), to.c_str(), nullptr, MS_BIND, nullptr) != 0) {
      return Verdict::NotPossible;
    }
    const Status removed = remove_tree(node.root(), "/tree");
    return !removed && contains(removed.error().message, "mount point") ? Verdict::Passed : Verdict::Failed;
  });
  if (verdict == Verdict::NotPossible) WARN("not checked: this process may not mount");
  CHECK(verdict != Verdict::Failed);
  CHECK(node.read("/data/file") == "kept");
}

TEST_CASE("a stamp follows what is in a tree, and not the tree's name") {
  const Scratch node;
  const auto fingerprint = [&](const std::string& path) { return must(tree_fingerprint(node.root(), path)); };
  CHECK(fingerprint("/tree").empty());
  node.write("/old/a/file", "1");
  std::string last = fingerprint("/old");
  fs::rename(node.outside("/old"), node.outside("/tree"));
  fs::last_write_time(node.outside("/tree/a"), fs::file_time_type::clock::now() - 1h);
  CHECK(fingerprint("/tree") == last);

  const auto changed = [&] {
    const std::string before = std::exchange(last, fingerprint("/tree"));
    return before != last;
  };
  const std::string file = node.outside("/tree/a/file");
  const auto written = fs::last_write_time(file);
  node.write("/tree/a/file", "12");
  fs::last_write_time(file, written);
  CHECK(changed());
  fs::last_write_time(file, written - 1s);
  CHECK(changed());
  fs::permissions(file, fs::perms::owner_all);
  CHECK(changed());
  fs::rename(file, node.outside("/tree/a/other"));
  CHECK(changed());
  for (const auto* target : {"x", "y"}) {
    fs::remove(file);
    fs::create_symlink(target, file);
    CHECK(changed());
  }
}

}  // namespace
}  // namespace nodesmith
