// One watch cache's requests: a list, then one watch after another, and what to do when one of them ends.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "agent/kube/connection.h"
#include "agent/kube/event_splitter.h"
#include "agent/kube/object_store.h"

namespace nodesmith {

class Follower final : public WatchCache {
 public:
  /// `connection` and `transfers` must outlive it.
  Follower(Collection spec, KubeConnection& connection, CURLM* transfers);
  Follower(const Follower&) = delete;
  Follower& operator=(const Follower&) = delete;
  ~Follower() override;

  [[nodiscard]] const std::map<std::string, Json>& objects() const override { return store_.objects(); }
  [[nodiscard]] std::optional<Problem> trouble() const override { return trouble_; }
  void offer(const Json& object) override { store_.offer(object); }

  /// Takes in what libcurl has received, and starts the next request if it is due.
  void advance();
  /// When `advance` has work even if nothing arrives.
  [[nodiscard]] Moment next_due() const;
  /// libcurl has ended `transfer`, which may be another watch cache's.
  void note_end(const CURL* transfer, CURLcode code);
  /// Nobody has served the request in flight for a while, so its failure would say little about the server.
  void note_neglect();
  /// Whether the objects or the trouble have changed since the last call.
  bool take_changed();

 private:
  struct Attempt {
    std::unique_ptr<Exchange> exchange;
    Duration lifetime{};  ///< Of a watch, once it is answered.
    EventSplitter splitter;
    std::optional<Moment> answered;
    std::optional<CURLcode> end;
    std::optional<KubeAnswer> error_event;
    bool settled = false;  ///< A watch that has stood for a moment with no error.
    bool neglected = false;
  };

  void start();
  void read_events();
  void finish(CURLcode code);
  void take_page(Json& page);
  void handle_refusal(const Attempt& attempt, const KubeAnswer& answer);
  void list_again();
  void back_off(std::optional<Problem> problem, Duration at_least = {});
  void set_trouble(std::optional<Problem> problem);

  ObjectStore store_;
  KubeConnection& connection_;
  CURLM* transfers_;
  std::unique_ptr<Attempt> attempt_;
  Moment due_;  ///< The deadline of the attempt, or else the start of the next.
  bool listing_ = true;
  std::string next_page_;
  std::optional<Problem> trouble_;
  bool trouble_changed_ = false;
  // Since a watch last settled:
  int failures_ = 0;
  int relists_ = 0;
  bool excused_ = false;
  bool denied_ = false;
};

}  // namespace nodesmith
