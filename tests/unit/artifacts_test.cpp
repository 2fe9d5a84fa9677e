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

TEST_CASE("sizes are read as Kubernetes writes them") {
  CHECK(parse_size("1024") == 1024U);
  CHECK(parse_size("2k") == 2000U);
  CHECK(parse_size("500M") == 500'000'000U);
  CHECK(parse_size("10Gi") == 10ULL << 30U);
  CHECK(parse_size("1.5Gi") == 3ULL << 29U);
  CHECK(parse_size("2GiB") == 2ULL << 30U);
  for (const auto* text : {"", "Gi", "-1", "1.5", "1.Gi", ".5Gi", "1.2.3G", "500m", "1Gb", "1iB", "1e3", "16Ei"}) {
    CAPTURE(text);
    CHECK_FALSE(parse_size(text));
  }
}

TEST_CASE("sizes are printed to a tenth of their unit") {
  CHECK(size_text(1023) == "1023 B");
  CHECK(size_text(4096) == "4 KiB");
  CHECK(size_text((1U << 20U) - 1) == "1 MiB");
  CHECK(size_text(3ULL << 29U) == "1.5 GiB");
  CHECK(size_text(UINT64_MAX) == "16 EiB");
  CHECK(parse_size(size_text(3ULL << 29U)) == 3ULL << 29U);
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
