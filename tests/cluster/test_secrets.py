"""No credential reaches an Event, a Node, a status, a workload or a log, whatever becomes of a rollout."""

import json
from pathlib import Path

import planted
from documents import profile
from planted import Secrets
from pools import NAMESPACE, POOL_LABEL, as_input

from .simulated import fault


def public_texts(site, pool):
    """All that can be read without access to the documents or to Secrets."""
    lists = ["/api/v1/events", "/api/v1/nodes", f"/api/v1/namespaces/{NAMESPACE}/pods", "/apis/apps/v1/daemonsets"]
    return {
        **{path: json.dumps(site.api.get(path)) for path in lists},
        **{node.name: site.kubelets.log(node) for node in pool.nodes},
        "status": json.dumps(pool.status()),
        "pool status": pool.command("status") + pool.command("status", "-o", "json"),
        "controller": site.controller.process.output() + site.controller.metrics(),
    }


def test_no_secret_shows_when_a_rollout_succeeds_fails_or_is_invalid(site, pool):
    editions = [Secrets("first"), Secrets("second")]
    node = pool.add_node(files={"/srv/a": planted.ARTIFACT.decode()})
    for path, text in planted.node_files(editions[0]).items():
        file = Path(f"{node.root}{path}")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        file.chmod(0o600)

    def apply(*documents):
        *inputs, head = documents
        head["spec"] |= {"nodeSelector": {POOL_LABEL: pool.name}, "rollout": {"soak": "0s"}}
        site.lab.apply([*map(as_input, inputs), head])

    def search_once_it_says(words):
        site.wait_for(f"{words} in the status", lambda: words in json.dumps(pool.status()))
        texts = public_texts(site, pool)
        for secrets in editions:
            assert {where: found for where, text in texts.items() if (found := secrets.found_in(text))} == {}
            assert secrets.readable_under(Path(node.root)) == {}

    apply(*planted.documents(editions[0], pool.name))
    pool.wait_rolled_out(1)
    search_once_it_says("RolledOut")
    # The same search does find them where they belong.
    assert len(editions[0].found_in(json.dumps(pool.objects("secrets")))) > 30

    pool.set_environment(fault("EIO"))
    # Each document makes a revision, and the one fault must not be spent on one that is replaced at once.
    pool.command("pause")
    apply(*planted.documents(editions[1], pool.name))
    pool.wait_seen()
    pool.command("resume")
    site.wait_for(
        "the Events", lambda: "RolloutHalted" in site.events(pool.name) and "IoError" in site.events(node.name)
    )
    search_once_it_says("Input/output error")

    pool.set_environment({})
    pool.patch(images=[{"reference": f"https://me:{editions[1]('an invalid image')}@a.example/b"}])
    search_once_it_says("not an image reference")

    fetching = planted.downloads(editions[1], "127.0.0.1:1")["files"]
    apply(profile(pool.name, **fetching, images=[], downloads={"retries": 0}))
    site.wait_for("the download to fail", lambda: "127.0.0.1:1/a" in json.dumps(site.node(node)))
    search_once_it_says("127.0.0.1:1/a")
