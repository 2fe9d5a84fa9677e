#include "agent/kube/client.h"
#include "agent/kube/event_splitter.h"
#include "agent/kube/leadership.h"
#include "agent/kube/object_store.h"
#include "agent/kube/watch_cache.h"
#include "tests/unit/scripted_server.h"

namespace nodesmith {
namespace {

Json object(const std::string& name, int version, int value = 0) {
  return {{"metadata", {{"name", name}, {"resourceVersion", cat(version)}}}, {"value", value}};
}

Reply page(const std::vector<Json>& items, int version, const std::string& next = "") {
  const Json metadata = {{"resourceVersion", cat(version)}, {"continue", next}};
  return {200, json_text({{"kind", "NodeList"}, {"apiVersion", "v1"}, {"metadata", metadata}, {"items", items}})};
}

std::string event(const std::string& type, const Json& subject) {
  return json_text({{"type", type}, {"object", subject}}) + '\n';
}

Strings names(const std::map<std::string, Json>& objects) {
  Strings keys;
  for (const auto& entry : objects) keys.push_back(entry.first);
  return keys;
}

KubeClient client_of(const ScriptedServer& server, const Scratch& scratch, const std::string& user = "{}") {
  scratch.write("/config", cat("current-context: x\ncontexts: [{name: x, context: {user: u}}]\n",
                               "users: [{name: u, user: ", user, "}]"));
  return must(KubeClient::open({.kubeconfig = scratch.outside("/config"), .server = server.url()}));
}

TEST_CASE("events come out whole wherever the reads end") {
  const std::string_view stream = "{\"a\":1}\n\n{\"b\":2}\n{\"unfinished\"";
  for (std::size_t size = 1; size <= stream.size(); ++size) {
    EventSplitter splitter;
    Strings lines;
    for (std::size_t start = 0; start < stream.size(); start += size) {
      for (auto& line : splitter.add(stream.substr(start, size))) lines.push_back(std::move(line));
    }
    CHECK(lines == Strings{"{\"a\":1}", "{\"b\":2}"});
  }
  EventSplitter small(3);
  CHECK(small.add("abc\nabcd\na\n") == Strings{"abc"});
  CHECK(small.overflowed());
}

TEST_CASE("an offered object yields to newer events only, and stays deleted") {
  ObjectStore store({});
  store.end_list("8");
  store.offer(object("a", 10, 2));
  store.take_event("MODIFIED", object("a", 9, 1));
  CHECK(store.objects().at("a")["value"] == 2);
  store.take_changed();
  store.take_event("MODIFIED", object("a", 11, 2));
  CHECK_FALSE(store.take_changed());
  store.take_event("DELETED", object("a", 12));
  store.offer(object("a", 11, 2));
  CHECK(store.objects().empty());

  store.offer(object("unselected", 13));
  store.take_event("BOOKMARK", object("", 14));
  CHECK(store.objects().empty());
}

TEST_CASE("a list replaces the objects once it is complete, but for what was written since") {
  ObjectStore store({});
  store.take_event("ADDED", object("gone", 1));
  store.take_event("ADDED", object("same", 2));
  store.begin_list();
  store.add_listed(object("same", 2));
  store.add_listed(object("written", 3, 1));
  store.offer(object("written", 6, 2));
  CHECK(store.objects().contains("gone"));
  store.end_list("5");
  CHECK(names(store.objects()) == Strings{"same", "written"});
  CHECK(store.objects().at("written")["value"] == 2);
}

TEST_CASE("a throttled request waits as it is told, unless it is an eviction") {
  const Scratch scratch;
  const ScriptedServer server({{429, "{}", "Retry-After: 1\r\n"}, {}, {429, "{}", "Retry-After: 60\r\n"}, {429}});
  KubeClient client = client_of(server, scratch);
  const Moment start = now();
  must(client.get("/api"));
  CHECK(now() - start >= 1s);
  CHECK(client.get("/api").error().reason == Reason::ApiRefused);
  CHECK(must(client.post_once("/api", Json::object())).status == 429);
  CHECK(server.connections() == 1);
}

TEST_CASE("a rotated token is used at once, and no message shows it") {
  const Scratch scratch;
  const ScriptedServer server({{}, {403, R"({"message": "not for\n\u001bsecond-one"})"}});
  scratch.write("/token", "first-one");
  KubeClient client = client_of(server, scratch, "{tokenFile: token}");
  must(client.get("/api"));
  scratch.write("/token", "second-one\n");
  CHECK(client.get("/api").error().message == "not for ***");
  CHECK(contains(server.requests().at(0), "Bearer first-one\r\n"));
  CHECK(contains(server.requests().at(1), "Bearer second-one\r\n"));
}

TEST_CASE("a plugin's credential is kept until it expires or is refused") {
  const Scratch scratch;
  const ScriptedServer server({{}, {}, {401}, {}});
  const auto give = [&](const std::string& token, const std::string& expiry) {
    scratch.write("/given", json_text({{"status", {{"token", token}, {"expirationTimestamp", expiry}}}}));
  };
  KubeClient client =
      client_of(server, scratch, cat("{exec: {command: cat, args: [", scratch.outside("/given"), "]}}"));
  give("a", "2001-01-01T00:00:00Z");
  must(client.get("/api"));
  give("b", "2201-01-01T00:00:00Z");
  must(client.get("/api"));
  give("c", "2201-01-01T00:00:00Z");
  must(client.get("/api"));
  std::string used;
  for (const auto& request : server.requests()) used += request.at(request.find("Bearer ") + 7);
  CHECK(used == "abbc");
}

TEST_CASE("a list whose token expires starts over, and gives each object once") {
  const Scratch scratch;
  const ScriptedServer server(
      {page({object("a", 1)}, 5, "x=+"), {410}, page({object("a", 1)}, 6, "y"), page({object("b", 2)}, 6)});
  Strings taken;
  must(client_of(server, scratch).list("/api/v1/nodes?labelSelector=l", [&](Json&& item) {
    taken.push_back(cat(text_at(item, {"kind"}), ' ', text_at(item, {"metadata", "name"})));
  }));
  CHECK(taken == Strings{"Node a", "Node b"});
  CHECK(contains(server.requests().at(1), "?labelSelector=l&limit=50&continue=x%3D%2B "));
}

TEST_CASE("a mirror resumes from a bookmark, and lists again after a 410 in any form") {
  const Reply gone = GENERATE(Reply{410}, Reply{200, event("ERROR", {{"code", 410}})});
  const Scratch scratch;
  const ScriptedServer server({page({object("a", 1)}, 5),
                               {200, event("ADDED", object("b", 6)) + event("BOOKMARK", object("", 9))},
                               gone,
                               page({object("half", 10)}, 11, "x"),
                               {410},
                               page({object("c", 12)}, 13)});
  WatchCaches caches(client_of(server, scratch));
  const WatchCache& cache = caches.add({.path = "/api/v1/nodes"});
  CHECK(cache.trouble());
  while (!cache.objects().contains("c")) {
    REQUIRE(caches.wait(now() + 20s));
    CHECK_FALSE(cache.trouble());
    CHECK_FALSE(cache.objects().contains("half"));
  }
  CHECK(names(cache.objects()) == Strings{"c"});
  CHECK(contains(server.requests().at(2), "watch=true&allowWatchBookmarks=true&resourceVersion=9&"));
  CHECK(server.connections() == 1);
}

TEST_CASE("a missing kind is trouble unless the mirror is optional") {
  const bool optional = GENERATE(false, true);
  const Scratch scratch;
  const ScriptedServer server({{404, "404 page not found"}});
  WatchCaches caches(client_of(server, scratch));
  const WatchCache& cache = caches.add({.path = "/apis/x/v1/things", .optional = optional});
  REQUIRE(caches.wait(now() + 20s));
  CHECK(cache.trouble().has_value() != optional);
}

TEST_CASE("what a starting server answers is an outage, and a denial that lasts is not") {
  const Scratch scratch;
  const ScriptedServer server({{403, R"({"message": "1"})"}, {429, R"({"message": "2"})"}, {403}});
  WatchCaches caches(client_of(server, scratch));
  const WatchCache& cache = caches.add({.path = "/api/v1/nodes"});
  for (const Reason reason : {Reason::ApiServerUnreachable, Reason::ApiServerUnreachable, Reason::ApiRefused}) {
    REQUIRE(caches.wait(now() + 20s));
    CHECK(cache.trouble().value().reason == reason);
  }
}

TEST_CASE("someone else's Lease expires by our clock, whatever time it states") {
  const Scratch scratch;
  const Json spec = {
      {"holderIdentity", "other"}, {"leaseDurationSeconds", 1}, {"renewTime", "2001-01-01T00:00:00.000000Z"}};
  const Reply lease{200, json_text({{"spec", spec}})};
  const ScriptedServer server({lease, lease, {}});
  Leadership leadership(client_of(server, scratch), "n", "lease", "me");
  CHECK_FALSE(leadership.hold());
  pause_for(time_until(leadership.next_due()));
  CHECK(leadership.hold());
  CHECK(leadership.term() == 1);
}

}  // namespace
}  // namespace nodesmith
