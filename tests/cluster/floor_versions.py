"""The `floor` tier runs on what it is for. Only that tier names this file, and no other collects it."""

import yaml

from pools import CHART


def test_kubernetes_is_the_oldest_that_the_chart_allows(site):
    version = site.api.get("/version")
    allowed = yaml.safe_load((CHART / "Chart.yaml").read_text())["kubeVersion"]
    assert allowed == f">={version['major']}.{version['minor']}.0-0"


def test_helm_4_has_installed_the_chart_with_server_side_apply(site):
    assert site.lab.helm("version", "--template={{.Version}}").stdout.startswith("v4.")
    role = site.api.get("/apis/rbac.authorization.k8s.io/v1/clusterroles/nodesmith-controller")
    assert [(one["manager"], one["operation"]) for one in role["metadata"]["managedFields"]] == [("helm", "Apply")]
