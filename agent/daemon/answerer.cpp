#include "agent/daemon/answerer.h"

#include <malloc.h>

#include "agent/pool/names.h"
#include "base/digest.h"
#include "hostexec/log.h"

namespace nodesmith {

Answerer::Answerer(KubeClient client, NodeLink& link, const Membership& membership, Answering answering)
    : client_(std::move(client)),
      membership_(membership),
      answering_(std::move(answering)),
      questions_(&link.follow({cat(names::collection("Secret", membership.name_space), names::name_query,
                                   names::questions_secret(membership.pool))})) {}

Json Answerer::secret_with(const std::string& id, const Question& question, Answer answer) const {
  answer.fit();
  // As it will be read: JSON has no room for what is not UTF-8.
  const Json content = json_from(json_text(json_of(std::move(answer))));
  Json secret = inquiry_secret(id, "answer", answer_name(id, question.pool, membership_.node), content);
  secret["metadata"]["annotations"] = {
      {names::answer_node, membership_.node},
      {names::answer_pool, question.pool},
      {names::answer_likeness, record_from<Answer>(content).likeness(membership_.node)}};
  return secret;
}

std::string Answerer::text_of(const std::string& key) const {
  return from_base64(text_at(questions_->objects().begin()->second, {"data", key})).value_or("");
}

void Answerer::answer(const std::string& key, Owed& owed, const PoolNode& member) {
  const Question& question = owed.question;
  const bool is_first_try = owed.secret.is_null();
  if (is_first_try) {
    if (question.is_diff) log_step(cat("plan revision ", question.revision, " of ", question.pool, " for a preview"));
    owed.secret = secret_with(split(key, '_').front(), question,
                              question.is_diff ? answering_.diff(question, text_of(documents_key(key)), member)
                                               : answering_.settings(question));
  }
  if (const auto created = client_.create(inquiries_path(), owed.secret);
      created || created.error().reason == Reason::ApiConflict) {
    owed = {};
  } else {
    if (is_first_try) log_warning(created.error());
    owed.due = now() + 2s + between(0ms, Duration(question.spread_milliseconds));
  }
  std::ignore = malloc_trim(0);
}

Moment Answerer::answer_all(const NodeLink& link) {
  Moment next = Moment::max();
  if (questions_->objects().empty()) {
    owed_.clear();
    return next;
  }
  const Json& data = at(questions_->objects().begin()->second, {"data"});
  std::erase_if(owed_, [&](const auto& one) { return !data.contains(one.first); });
  for (const auto& entry : data.items()) {
    if (split(entry.key(), '_').size() != 2) continue;
    const bool is_new = !owed_.contains(entry.key());
    const auto member = is_new || owed_.at(entry.key()).due <= now() ? link.node() : std::nullopt;
    if (is_new && !member) continue;
    Owed& owed = owed_[entry.key()];
    if (is_new) owed.question = record_from<Question>(json_from(text_of(entry.key())));
    if (is_new && owed.question.answerer_on(*member) == membership_.pool)
      owed.due = now() + between(0ms, Duration(owed.question.spread_milliseconds));
    if (member && owed.due <= now()) answer(entry.key(), owed, *member);
    if (member || owed.due > now()) next = std::min(next, owed.due);
  }
  return next;
}

}  // namespace nodesmith
