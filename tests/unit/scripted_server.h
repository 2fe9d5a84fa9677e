// An HTTP server on loopback that gives prepared answers in order, and remembers what it was asked.
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <mutex>
#include <thread>

#include "base/owned.h"
#include "tests/unit/support.h"

namespace nodesmith {

struct Reply {
  int status = 200;
  std::string body = "{}";
  std::string headers;  ///< Each ends with "\r\n".
};

/// It serves one connection at a time, and leaves a request past the last reply unanswered.
class ScriptedServer {
 public:
  explicit ScriptedServer(std::vector<Reply> replies) : replies_(std::move(replies)) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    REQUIRE(bind(listener_.get(), reinterpret_cast<sockaddr*>(&address), size) == 0);
    REQUIRE(listen(listener_.get(), 8) == 0);
    REQUIRE(getsockname(listener_.get(), reinterpret_cast<sockaddr*>(&address), &size) == 0);
    url_ = cat("http://127.0.0.1:", ntohs(address.sin_port));
    thread_ = std::thread([this] { serve(); });
  }
  ScriptedServer(const ScriptedServer&) = delete;
  ScriptedServer& operator=(const ScriptedServer&) = delete;
  /// Its clients must be gone.
  ~ScriptedServer() {
    shutdown(listener_.get(), SHUT_RDWR);
    thread_.join();
  }

  [[nodiscard]] const std::string& url() const { return url_; }
  /// The request line and the headers of each.
  [[nodiscard]] Strings requests() const {
    const std::lock_guard lock(mutex_);
    return requests_;
  }
  [[nodiscard]] int connections() const {
    const std::lock_guard lock(mutex_);
    return connections_;
  }

 private:
  void serve() {
    while (const Fd peer{accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
      std::string received;
      std::array<char, 4096> block{};
      for (bool first = true;; first = false) {
        const ssize_t size = read(peer.get(), block.data(), block.size());
        if (size <= 0) break;
        received.append(block.data(), static_cast<std::size_t>(size));
        const std::lock_guard lock(mutex_);
        if (first) ++connections_;
        if (contains(received, "\r\n\r\n")) answer(peer, std::exchange(received, {}));
      }
    }
  }

  void answer(const Fd& peer, std::string request) {
    requests_.push_back(std::move(request));
    if (requests_.size() > replies_.size()) return;
    const Reply& reply = replies_[requests_.size() - 1];
    const std::string bytes = cat("HTTP/1.1 ", reply.status, " X\r\nContent-Length: ", reply.body.size(), "\r\n",
                                  reply.headers, "\r\n", reply.body);
    send(peer.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  }

  std::vector<Reply> replies_;
  Fd listener_{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  std::string url_;
  mutable std::mutex mutex_;
  Strings requests_;
  int connections_ = 0;
  std::thread thread_;
};

}  // namespace nodesmith
