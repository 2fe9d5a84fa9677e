#include "base/architecture.h"
#include "base/digest.h"
#include "hostexec/download.h"
#include "tests/unit/support.h"

namespace nodesmith {
namespace {

std::string elf_header(char bits, char order, char first, char second) {
  return cat("\177ELF", bits, order, std::string(12, '\0'), first, second);
}

TEST_CASE("an architecture is known by Kubernetes' name and by the kernel's") {
  for (const auto& name : known_architectures()) CHECK(architecture_named(name) == name);
  CHECK(architecture_named("AArch64") == "arm64");
  CHECK(architecture_named("x86_64") == "amd64");
  CHECK(architecture_named("loongarch64") == "loong64");
  CHECK_FALSE(architecture_named("arm"));
}

TEST_CASE("only a program for some node has an architecture") {
  CHECK(architecture_of(elf_header(2, 1, 62, 0)) == "amd64");
  CHECK(architecture_of(elf_header(2, 1, '\xB7', 0)) == "arm64");
  CHECK(architecture_of(elf_header(2, 1, 2, 1)) == "loong64");
  CHECK(architecture_of(elf_header(2, 2, 0, 22)) == "s390x");
  CHECK_FALSE(architecture_of(elf_header(2, 2, 0, 21)));      // Big-endian POWER.
  CHECK_FALSE(architecture_of(elf_header(1, 1, '\xF3', 0)));  // 32-bit RISC-V.
  CHECK_FALSE(architecture_of(elf_header(2, 1, '\xF7', 0)));  // eBPF.
  CHECK_FALSE(architecture_of(elf_header(2, 1, 62, 0).substr(0, 19)));
  CHECK_FALSE(architecture_of("#!/bin/sh\necho a script\n"));
}

TEST_CASE("a digest does not depend on how its bytes are divided") {
  Sha256 digest;
  for (const auto* part : {"a", "", "bc"}) digest.add(part);
  CHECK(digest.hex() == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  CHECK(sha256("") == "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
}

TEST_CASE("a printable URL has no credential, even if it is malformed") {
  CHECK(printable_url("https://me:p@ss@host:8443/a@1/b?key=secret#secret") == "https://host:8443/a@1/b");
  CHECK(printable_url("http://[::1]/a") == "http://[::1]/a");
  CHECK(printable_url("me:secret@host:3128") == "host:3128");
  for (const auto* url : {"https://me:sec/ret@host/a", "https://me:sec?ret@host/a", "https://me:sec#ret@host/a"}) {
    CHECK(printable_url(url) == "https://***");
  }
}

}  // namespace
}  // namespace nodesmith
