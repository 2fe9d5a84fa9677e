// Owners that clean up when their scope ends.
#pragma once

#include <unistd.h>

#include <memory>
#include <utility>

namespace nodesmith {

/// A file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd() {
    if (fd_ >= 0) ::close(fd_);
  }

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

template <auto release>
struct ReleasedBy {
  void operator()(auto* object) const { release(object); }
};

/// An object of a C library, with the function that frees it.
template <class T, auto release>
using Owned = std::unique_ptr<T, ReleasedBy<release>>;

}  // namespace nodesmith
