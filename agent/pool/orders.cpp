#include "agent/pool/orders.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "agent/pool/trial.h"

namespace nodesmith {
namespace {

/// An agent may be silent because it downloads, or because it hangs. One more node is asked each time that this passes.
constexpr Duration time_to_answer = 30s;

/// A release that had no orders has left only reports.
bool is_told(const Pool& pool, const PoolNode& node) {
  const NodeReport* report = node.report_for(pool.name);
  if (node.orders.contains(pool.name)) return node.orders.at(pool.name).revision == pool.revision;
  return report != nullptr && report->revision == pool.revision;
}

bool could_take_turn(const Pool& pool, const PoolNode& node) {
  const bool is_held = node.turn && node.turn->state == Turn::State::Failed && node.turn->profile != pool.name;
  return node.ready != PoolNode::Ready::Unknown && node.unwritable.empty() && !is_held &&
         node.trouble_of(pool.name).empty();
}

enum class Prospect : std::uint8_t { Willing, Silent, Useless };

/// Of a node that has been told the pool's revision.
Prospect prospect_of(const Pool& pool, const PoolNode& node, const Pacing& pacing) {
  const bool in_turn = pool.turn_of(node) != nullptr && node.turn->revision == pool.revision;
  if (can_testify(pool, node) || (in_turn && node.ready != PoolNode::Ready::Unknown)) return Prospect::Willing;
  if (!could_take_turn(pool, node)) return Prospect::Useless;
  if (pool.report_of(node) == nullptr) return Prospect::Silent;
  if (!pool.asks_for_turn(node)) return Prospect::Useless;
  // The nodes that are down may be waiting for this very revision, and need no room to take it.
  const Hindrance hindrance = pacing.hindrance(pool, node).by;
  return hindrance == Hindrance::NoDrain || hindrance == Hindrance::NodesDown ? Prospect::Useless : Prospect::Willing;
}

/// The nodes that may be canaries: those of `canarySelector`, or all if it has nothing to change on those.
std::vector<const PoolNode*> canary_choice(const Pool& pool, const std::vector<PoolNode>& nodes) {
  std::vector<const PoolNode*> members;
  std::vector<const PoolNode*> selected;
  for (const auto& node : nodes) {
    if (!pool.matches(node) || node.skipped) continue;
    members.push_back(&node);
    if (std::ranges::includes(node.labels, pool.rollout.canary_selector)) selected.push_back(&node);
  }
  const auto is_unchanged = [&](const PoolNode* node) { return pool.is_done(*node) && !can_testify(pool, *node); };
  return !selected.empty() && std::ranges::all_of(selected, is_unchanged) ? members : selected;
}

/// For each node that has refused or had nothing to change, two more are asked, so a large pool is soon through.
std::set<std::string> nodes_to_ask(const Pool& pool, const std::vector<PoolNode>& nodes, const Pacing& pacing,
                                   WallTime time) {
  std::set<std::string> asked;
  std::vector<const PoolNode*> others;
  std::map<Prospect, std::int64_t> count;
  for (const PoolNode* node : canary_choice(pool, nodes)) {
    if (is_told(pool, *node)) {
      asked.insert(node->name);
      ++count[prospect_of(pool, *node, pacing)];
    } else if (could_take_turn(pool, *node)) {
      others.push_back(node);
    }
  }
  const std::int64_t lacking = pool.rollout.canary - count[Prospect::Willing];
  if (lacking <= 0) return asked;
  const std::int64_t overdue = std::min(count[Prospect::Silent], (time - pool.memory.since) / time_to_answer);
  const std::int64_t more = lacking + count[Prospect::Useless] + overdue - count[Prospect::Silent];
  std::ranges::stable_sort(others, [&](auto* one, auto* other) { return is_better_canary(pool, *one, *other); });
  others.resize(std::clamp<std::int64_t>(more, 0, std::ssize(others)));
  for (const PoolNode* node : others) asked.insert(node->name);
  return asked;
}

class Orders {
 public:
  Orders(const Pool& pool, const std::vector<PoolNode>& nodes, const Pacing& pacing, WallTime time)
      : pool_(&pool),
        way_back_(pool.way_back()),
        is_for_all_(pool.mode == Mode::Plan || (!pool.memory.halt && (pool.is_proven() || pool.rollout.canary == 0))) {
    if (!is_for_all_ && !pool.memory.halt) asked_ = nodes_to_ask(pool, nodes, pacing, time);
  }

  [[nodiscard]] Order order_for(const PoolNode& node) const {
    const Pool& pool = *pool_;
    Order order = node.order_for(pool.name);
    const NodeReport* report = node.report_for(pool.name);
    const bool is_back = pool.turn_of(node) == nullptr && report != nullptr && report->has() == order.before;
    if (is_back || pool.is_proven()) order.before.clear();
    // It had nothing to change, or has lost its order with its Node.
    const bool has_it = report != nullptr && report->applied == pool.revision && pool.matches(node);
    if (has_it && order.before.empty() && pool.memory.halt && pool.memory.halt->undoes) order.before = way_back_;
    const std::string revision = revision_for(node, order);
    if (std::exchange(order.revision, revision) != revision) {
      order.changed = {};
      order.late = !node.orders.contains(pool.name) && report == nullptr && pool.is_proven();
    }
    // A node that comes back before it has acted on that must not take it for a `pool repair`.
    if (order.repair == last_request && report != nullptr) order.repair = report->repair;
    if (!pool.repair.empty() && (pool.repair.size() == 1 || is_among(node.name, pool.repair)))
      order.repair = pool.repair.front();
    if (is_among(pool.name, node.reverting)) order.repair = last_request;
    return order;
  }

 private:
  [[nodiscard]] std::string revision_for(const PoolNode& node, const Order& order) const {
    const Pool& pool = *pool_;
    if (node.skipped) return "";
    if (!pool.matches(node)) return is_among(pool.name, node.reverting) ? empty_revision : "";
    if (is_for_all_ || asked_.contains(node.name)) return pool.revision;

    const NodeReport* report = node.report_for(pool.name);
    const std::string has = report == nullptr ? "" : report->applied;
    if (pool.memory.halt && pool.memory.halt->undoes) {
      if (!order.before.empty()) return order.before;

    } else if (pool.turn_of(node) != nullptr ? node.turn->revision == pool.revision
                                             : pool.memory.halt && !has.empty() && order.revision == pool.revision) {
      // It gets no turn while the pool is halted, and a retry need not tell every node again.
      return pool.revision;
    }
    // The last rollout does not go on either: this edit may be its cure.
    return has.empty() ? for_new_nodes() : has;
  }

  [[nodiscard]] std::string for_new_nodes() const {
    const PoolRevision* own = pool_->entry_for(pool_->revision);
    return own != nullptr && own->proven && (!own->halted || way_back_.empty()) ? pool_->revision : way_back_;
  }

  const Pool* pool_;
  std::string way_back_;
  bool is_for_all_;
  std::set<std::string> asked_;
};

}  // namespace

bool is_better_canary(const Pool& pool, const PoolNode& one, const PoolNode& other) {
  const auto rank = [&](const PoolNode& node) {
    const Order& order = node.order_for(pool.name);
    return std::tuple(order.before.empty(), node.ready, node.starting, !order.canary, node.is_control_plane());
  };
  return rank(one) < rank(other);
}

void give_orders(const Pool& pool, std::vector<PoolNode>& nodes, const Pacing& pacing, WallTime time) {
  const Orders orders(pool, nodes, pacing, time);
  for (auto& node : nodes) {
    if (is_among(pool.name, node.enrolled)) node.orders[pool.name] = orders.order_for(node);
  }
}

}  // namespace nodesmith
