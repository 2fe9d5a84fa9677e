"""The queries of the dashboard and of the alerts, against what the controller serves."""

import json
import re
from functools import partial

import pytest
import yaml

from nodelab import cache, debian
from nodelab.commands import run
from pools import CHART

from .test_runtimes import CLASSES, KATA_NODE, add_node

DASHBOARD = json.loads((CHART / "dashboard.json").read_text())
TARGETS = [(panel, target) for panel in DASHBOARD["panels"] for target in panel["targets"]]
[ALERTS] = [group["rules"] for group in yaml.safe_load((CHART / "alerts.yaml").read_text())["groups"]]

GROUPING = re.compile(r"\b(?:by|without|on|ignoring) *\(([^)]*)\)")
# A name that is no function's, with its matchers.
SELECTOR = re.compile(r"(?<![\w$])([a-zA-Z_]\w*)\b(?! *\()(?:\{([^}]*)\})?")
MATCHER = re.compile(r'(\w+)[=!~]+"([^"]*)"')
OPERATORS = {"and", "or", "unless", "bool"}
# The controller serves each value of these at all times.
CLOSED = ("outcome", "ready")


def labels_by_metric(text):
    """Each metric's labels, with their values."""
    metrics = {}
    for name, labels in re.findall(r"^(\w+)(?:\{(.*)\})? ", text, re.MULTILINE):
        known = metrics.setdefault(name, {})
        for label, value in MATCHER.findall(labels):
            known.setdefault(label, set()).add(value)
    return metrics


def not_served(query, metrics, legend=""):
    """The metrics, labels and values that the query or its legend uses in vain."""
    selectors = [one for one in SELECTOR.findall(GROUPING.sub("", query)) if one[0] not in OPERATORS]
    assert selectors, query
    grouped = {label for labels in GROUPING.findall(query) for label in re.findall(r"\w+", labels)}
    missing = set(re.findall(r"\{\{(\w+)\}\}", legend)) - grouped
    missing |= grouped - {label for name, _ in selectors for label in metrics.get(name, {})}
    for name, matchers in selectors:
        if name not in metrics:
            missing.add(name)
            continue
        around = re.findall(rf"\bby \(([^)]*)\) \({name}\b", query)
        missing |= set(re.findall(r"\w+", " ".join(around))) - metrics[name].keys()
        for label, values in MATCHER.findall(matchers):
            if label not in metrics[name]:
                missing.add(label)
            elif label in CLOSED:
                missing |= set(values.split("|")) - metrics[name][label]
    return missing


@pytest.fixture
def _no_classes(site):
    yield
    site.api.delete(CLASSES)


@pytest.mark.usefixtures("_no_classes")
def test_each_query_uses_only_what_the_controller_serves_and_each_metric_has_a_panel(site, pool):
    # A runtime and a warning, without which two metrics have no series.
    add_node(pool, KATA_NODE)
    pool.create(kata={}, kubelet={"patch": {"fromTheFuture": 5}})
    wanted = [f'nodesmith_pool_{name}_nodes{{pool="{pool.name}"' for name in ("runtime", "warning")]
    site.wait_for("those metrics", lambda: all(one in site.controller.metrics() for one in wanted))
    metrics = labels_by_metric(site.controller.metrics())

    for panel, target in TARGETS:
        assert not_served(target["expr"], metrics, target.get("legendFormat", "")) == set(), panel["title"]
    for rule in ALERTS:
        assert not_served(rule["expr"], metrics) == set(), rule["alert"]
    [variable] = [one for one in DASHBOARD["templating"]["list"] if one["name"] == "pool"]
    name, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", variable["query"]).groups()
    assert pool.name in metrics[name][label]

    shown = {name for _, target in TARGETS for name, _ in SELECTOR.findall(target["expr"])}
    assert {name for name in metrics if name.startswith("nodesmith_")} - shown == set()

    wrong = 'max by (zone) (nodesmith_pool_nodes{team="a", outcome=~"Failed|Lost"}) / pool_size'
    assert not_served(wrong, metrics, "{{pool}}") == {"zone", "team", "Lost", "pool_size", "pool"}


def test_each_panel_follows_the_chosen_data_source_and_pools():
    assert [one["name"] for one in DASHBOARD["templating"]["list"]] == ["datasource", "pool"]
    for panel, target in TARGETS:
        assert panel["datasource"]["uid"] == "${datasource}", panel["title"]
        for name, matchers in SELECTOR.findall(target["expr"]):
            assert ('pool=~"$pool"' in matchers) == name.startswith("nodesmith_pool_"), panel["title"]


@pytest.fixture(scope="module")
def promtool():
    """Unpacked, since installing the package would start a server."""
    fetch = partial(debian.unpack, "prometheus", debian.RELEASE)
    return cache.entry("prometheus", debian.RELEASE, fetch) / "usr/bin/promtool"


def test_prometheus_accepts_each_query(promtool, tmp_path):
    queries = [target["expr"].replace("$__rate_interval", "1m") for _, target in TARGETS]
    rules = [{"record": f"query{number}", "expr": query} for number, query in enumerate(queries)]
    (tmp_path / "rules.yaml").write_text(json.dumps({"groups": [{"name": "dashboard", "rules": rules}]}))
    printed = run([promtool, "check", "rules", tmp_path / "rules.yaml", CHART / "alerts.yaml"]).stdout
    assert re.findall(r"SUCCESS: (\d+) rules", printed) == [str(len(TARGETS)), str(len(ALERTS))]
