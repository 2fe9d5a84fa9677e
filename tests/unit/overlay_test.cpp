#include "render/node/overlay.h"

#include "tests/unit/support.h"

namespace nodesmith {
namespace {

TEST_CASE("an overlay lists a new file and its new folders at every level") {
  const Scratch scratch;
  scratch.write("/etc/old", "");
  const NodeRoot root = scratch.root();
  Overlay changed(root);
  changed.put("/opt/tool/new", FileState::file(""));
  CHECK(must(changed.list("/")) == Strings{"etc", "opt"});
  CHECK(must(changed.list("/opt")) == Strings{"tool"});
  CHECK(must(changed.list("/opt/tool")) == Strings{"new"});
}

}  // namespace
}  // namespace nodesmith
