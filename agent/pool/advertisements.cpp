#include "agent/pool/advertisements.h"

#include <algorithm>
#include <optional>

namespace nodesmith {
namespace {

using Pools = std::map<std::string, Pool>;

/// An advertisement that a node has, with all that its pools' agents say of it.
struct Claim {
  const Pool* pool = nullptr;  ///< Whose `advertisement` it is.
  const Advertisement* advertisement = nullptr;
  Strings profiles;
  std::optional<std::string> failing;
  bool passing = false;
};

/// A kubelet can write the record on its Node, and must not get rid of labels that it may not touch itself.
bool belongs_to_kubernetes(const std::string& label) {
  return contains(label, "kubernetes.io/") || contains(label, "k8s.io/");
}

Labels ready_labels_to_manage(const Advertisement& advertisement, const PoolNode& node) {
  Labels labels = advertisement.ready;
  if (!advertisement.ceded_under.empty() && std::ranges::includes(node.labels, advertisement.ceded_under))
    std::erase_if(labels, [&](const auto& label) { return label.first != ready_label(advertisement.name); });
  return labels;
}

class Labeller {
 public:
  Labeller(const Pools& pools, const PoolNode& node) : node_(&node), labels_(node.labels) {
    for (const auto& [name, pool] : pools) hear(pool);
    // Also the word of a pool that is about to remove another's runtime.
    for (auto& [name, claim] : claims_) {
      if (failing_.contains(name)) claim.failing = failing_.at(name);
    }
  }

  void decide(SmokeJudge& smoke) {
    for (const auto& [name, claim] : claims_) follow(claim, smoke);
    for (const auto& [name, record] : node_->advertisements) {
      if (!claims_.contains(name)) end_or_hold(name, record, smoke);
    }
    for (const auto& [name, why] : failing_) {
      // The agent waits for this before it removes a handler, even one of a revision that we know nothing of.
      if (!claims_.contains(name)) unwanted_.insert(ready_label(name));
    }
    for (const auto& [name, record] : records_) {
      for (const Labels* kept : {&record.enabling, &record.ready})
        std::erase_if(unwanted_, [&](const std::string& label) { return kept->contains(label); });
    }
    for (const auto& label : unwanted_) labels_.erase(label);
  }

  void write_to(PoolNode& node) {
    node.labels = std::move(labels_);
    node.advertisements = std::move(records_);
  }

 private:
  void hear(const Pool& pool) {
    const auto found = node_->reports.find(pool.name);
    const NodeReport* report = found == node_->reports.end() ? nullptr : &found->second;
    if (!pool.lists(*node_)) {
      // It has left, and is yet to get the revert label.
      if (pool.reverts && report != nullptr) unknown_.push_back(pool.name);
      return;
    }
    if (report != nullptr) hear_troubles(*report);
    if (report == nullptr || (!report->applied.empty() && !pool.advertisements.contains(report->applied)))
      return unknown_.push_back(pool.name);
    known_.push_back(pool.name);
    if (report->applied.empty()) return;
    for (const Advertisement& advertisement : pool.advertisements.at(report->applied))
      add_claim(pool, advertisement, *report);
  }

  /// One that is leaving counts as failing, so that no more pods come for it.
  void hear_troubles(const NodeReport& report) {
    failing_.insert(report.failing.begin(), report.failing.end());
    for (const auto& name : report.leaving) failing_[name] = "it is being removed";
    leaving_.insert(report.leaving.begin(), report.leaving.end());
  }

  /// Of two pools with one advertisement, the stricter counts.
  void add_claim(const Pool& pool, const Advertisement& advertisement, const NodeReport& report) {
    Claim& claim = claims_[advertisement.name];
    if (claim.advertisement == nullptr || (advertisement.smoke && !claim.advertisement->smoke)) {
      claim.pool = &pool;
      claim.advertisement = &advertisement;
    }
    claim.profiles.push_back(pool.name);
    claim.passing = claim.passing || is_among(advertisement.name, report.passing);
  }

  [[nodiscard]] bool have_we_set(const std::string& label) const {
    return std::ranges::any_of(node_->advertisements,
                               [&](const auto& one) { return one.second.enabling.contains(label); });
  }

  [[nodiscard]] bool is_on_node(const Labels::value_type& label) const {
    const auto found = node_->labels.find(label.first);
    return found != node_->labels.end() && found->second == label.second;
  }

  /// They go, unless a record comes to have them, or someone has given them another value.
  void release(const Labels& labels) {
    for (const auto& label : labels) {
      if (is_on_node(label) && !belongs_to_kubernetes(label.first)) unwanted_.insert(label.first);
    }
  }

  [[nodiscard]] Labels enabling_labels(const Claim& claim) const {
    // The node is drained by now, and the device plugin must go before its runtime does.
    if (leaving_.contains(claim.advertisement->name)) return {};
    Labels labels = claim.passing || claim.failing ? claim.advertisement->enabling : Labels();
    std::erase_if(labels, [&](const auto& label) {
      return !have_we_set(label.first) && (claim.failing.has_value() || is_on_node(label));
    });
    return labels;
  }

  [[nodiscard]] std::string missing_resources(const Advertisement& advertisement) const {
    Strings missing = advertisement.allocatable;
    std::erase_if(missing, [&](const std::string& name) { return is_among(name, node_->allocatable); });
    return missing.empty() ? "" : "the node has no allocatable " + join(missing, " or ");
  }

  void follow(const Claim& claim, SmokeJudge& smoke) {
    const Advertisement& advertisement = *claim.advertisement;
    const auto found = node_->advertisements.find(advertisement.name);
    const AdvertisementRecord last = found == node_->advertisements.end() ? AdvertisementRecord() : found->second;
    AdvertisementRecord record{
        .profiles = claim.profiles, .enabling = enabling_labels(claim), .shown = advertisement.shown};
    if (claim.failing) {
      record.why = claim.failing->empty() ? "a check fails" : *claim.failing;
    } else if (!claim.passing) {
      record.why = "its agent has not checked it yet";
    } else {
      record.why = missing_resources(advertisement);
      if (advertisement.smoke) smoke.judge(*claim.pool, advertisement, last, record);
    }
    if (advertisement.sharing && record.sharing.verdict.empty()) {
      record.sharing = {SharingRecord::unverified,
                        advertisement.smoke ? "no smoke pod has passed" : "the profile has no smoke pod"};
    }

    const Labels managed = ready_labels_to_manage(advertisement, *node_);
    if (record.why.empty()) record.ready = managed;
    for (const auto& [label, value] : managed) unwanted_.insert(label);
    Labels dropped = last.ready;
    std::erase_if(dropped, [&](const auto& label) { return advertisement.ready.contains(label.first); });
    release(dropped);
    release(last.enabling);
    if (found == node_->advertisements.end())
      unwanted_.insert(advertisement.displaces.begin(), advertisement.displaces.end());
    for (const Labels* given : {&record.enabling, &record.ready}) {
      for (const auto& [label, value] : *given) labels_[label] = value;
    }
    records_[advertisement.name] = std::move(record);
  }

  /// With none of its pools left on the node, it is forgotten, and its labels stay.
  void end_or_hold(const std::string& name, AdvertisementRecord record, SmokeJudge& smoke) {
    if (std::ranges::all_of(record.profiles, [&](const std::string& pool) { return is_among(pool, known_); })) {
      release(record.ready);
      return release(record.enabling);
    }
    std::erase_if(record.profiles, [&](const std::string& pool) { return !is_among(pool, unknown_); });
    if (record.profiles.empty()) return;
    if (const auto failing = failing_.find(name); failing != failing_.end()) {
      release(record.ready);
      record = {.profiles = record.profiles, .why = "a check fails", .enabling = record.enabling};
      if (!failing->second.empty()) record.why = failing->second;
    } else {
      smoke.leave_alone(name);
    }
    records_[name] = std::move(record);
  }

  const PoolNode* node_;
  Strings known_;    ///< The pools of which we know what they advertise here.
  Strings unknown_;  ///< Those of which we do not, though the node is their business.
  std::map<std::string, Claim> claims_;
  std::map<std::string, std::string> failing_;
  std::set<std::string> leaving_;
  Labels labels_;
  std::set<std::string> unwanted_;
  std::map<std::string, AdvertisementRecord> records_;
};

}  // namespace

SmokePlan decide_advertisements(Fleet& fleet, const SmokePods& pods, WallTime time) {
  SmokePlan plan;
  for (auto& node : fleet.nodes) {
    SmokeJudge smoke(node, pods, time, plan);
    Labeller labeller(fleet.pools, node);
    labeller.decide(smoke);
    labeller.write_to(node);
  }
  return plan;
}

}  // namespace nodesmith
