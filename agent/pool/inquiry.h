// How `pool diff` and `pool settings` ask the nodes. The command stores an inquiry, the controller makes of it a
// question for each pool, and the agents store their answers. All are Secrets, since documents may hold credentials.
// docs/reference/previews.md says who may read which.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "agent/pool/model.h"
#include "agent/pool/record_fields.h"

namespace nodesmith {

struct Inquiry {
  bool is_diff = false;               ///< Otherwise it is about settings.
  Strings documents;                  ///< Each a Kubernetes object in JSON.
  Strings pools;                      ///< Those that a diff would delete, or whose settings are wanted.
  Strings fields;                     ///< Of the kubelet's, beside those that a pool sets.
  std::int64_t patience_seconds = 0;  ///< How long the command waits for a further answer.
};

struct Question {
  std::string pool;
  bool is_diff = false;
  Strings fields;
  // The pool as the documents would make it.
  std::string revision;  ///< Empty if they delete it.
  bool plans_only = false;
  bool reverts = false;
  std::map<std::string, Labels> selectors;  ///< Of all the pools that there would be.
  Strings hosts;         ///< Other pools, whose agents may plan for the nodes that would join this one.
  bool trusted = false;  ///< Whoever asks may edit profiles, and so is root anyway.
  /// Each node answers at its own moment within this, so that the API server is not swamped.
  std::int64_t spread_milliseconds = 0;

  /// Those that the node would be in.
  [[nodiscard]] Strings pools_of(const PoolNode& node) const;
  [[nodiscard]] bool selects(const PoolNode& node) const { return is_among(pool, pools_of(node)); }
  /// The pool whose agent answers for the node. Empty if none does.
  [[nodiscard]] std::string answerer_on(const PoolNode& node) const;
  bool operator==(const Question&) const = default;
};

/// What the controller tells the command.
struct InquiryReply {
  Problems errors;  ///< Then nobody is asked.
  std::vector<Question> questions;
  /// By pool, and then by the likeness of their answers: the nodes that have answered.
  std::map<std::string, std::map<std::string, Strings>> answered;
};

// clang-format off
void each_field(Inquiry& r, auto each) {
  each("diff", r.is_diff); each("documents", r.documents); each("pools", r.pools); each("fields", r.fields);
  each("patienceSeconds", r.patience_seconds);
}
void each_field(Question& r, auto each) {
  each("pool", r.pool); each("diff", r.is_diff); each("fields", r.fields); each("revision", r.revision);
  each("plansOnly", r.plans_only); each("reverts", r.reverts); each("selectors", r.selectors); each("hosts", r.hosts);
  each("trusted", r.trusted); each("spreadMilliseconds", r.spread_milliseconds);
}
void each_field(InquiryReply& r, auto each) {
  each("errors", r.errors); each("questions", r.questions); each("answered", r.answered);
}
// clang-format on

/// The most that the content of any of these Secrets may take.
constexpr std::size_t most_inquiry_bytes = 1'000'000;

/// Where inquiries, replies and answers are.
std::string inquiries_path();
inline std::string reply_name(const std::string& id) { return id + "-reply"; }
std::string answer_name(const std::string& id, const std::string& pool, const std::string& node);

/// A Secret that belongs to the inquiry `id`. `part` is "inquiry", "reply" or "answer".
Json inquiry_secret(const std::string& id, const char* part, const std::string& name, const Json& content);
Json content_of(const Json& inquiry_secret);

// The keys of a pool's Secret of questions. Neither an id nor a pool's name has an underscore.
inline std::string question_key(const std::string& id, const std::string& pool) { return cat(id, '_', pool); }
inline std::string documents_key(const std::string& question_key) { return question_key + "_documents"; }

}  // namespace nodesmith
