"""Each of the kubelet's declared settings goes where it wins, or is refused with what overrides it."""

import json

import pytest
import yaml
from folder_node import KUBELET_CONFIG, UNITS, nodesmith, reasons

from documents import KUBELET_HEADER, kct, patch, profile, text_of

UNIT, VENDOR_UNIT = f"{UNITS}/kubelet.service", "/usr/lib/systemd/system/kubelet.service"
DEFAULTS, DROP_INS = "/etc/default/kubelet", "/etc/kubernetes/kubelet.d"
CONFIG_FLAG = f"--config={KUBELET_CONFIG}"


def service(command, *lines):
    return "\n".join(["[Service]", *lines, f"ExecStart={command}", ""])


def with_flags(node, flags, config=CONFIG_FLAG, form='FLAGS="{}"\n'):
    node.write(KUBELET_CONFIG, KUBELET_HEADER)
    node.write(UNIT, service(f"/usr/bin/kubelet {config} $FLAGS", f"EnvironmentFile=-{DEFAULTS}"))
    node.write(DEFAULTS, form.format(flags))


def settings(node):
    return {one["key"].removeprefix("kubelet."): one for one in node.run("status")["settings"]}


def applied_and_removed(node, *documents, look):
    """What `look` gives in between. Each setting must win, and removal must give the old bytes."""
    before = node.snapshot(state=False)
    node.apply(*documents)
    assert all(one["effective"] == one["wanted"] for one in settings(node).values())
    assert node.run("status")["drift"] == []
    seen = look()
    node.run("remove --all")
    assert node.snapshot() == before
    return seen


EDITS = [
    (
        "--max-pods=50 --event-qps=7 --v=2",
        {"maxPods": 200, "eventRecordQPS": 20},
        "--max-pods=200 --event-qps=20 --v=2",
    ),
    (
        "--kube-api-qps 10 --pod-max-pids -1",
        {"kubeAPIQPS": 50, "podPidsLimit": 9},
        "--kube-api-qps 50 --pod-max-pids 9",
    ),
    ("--max_pods=1 --max-pods=2", {"maxPods": 3}, "--max_pods=1 --max-pods=3"),
    ("--serialize-image-pulls --v=2", {"serializeImagePulls": False}, "--serialize-image-pulls=false --v=2"),
    ("--anonymous-auth=true", {"authentication": {"anonymous": {"enabled": False}}}, "--anonymous-auth=false"),
    ("--cluster-dns=10.0.0.1", {"clusterDNS": ["10.0.0.2", "10.0.0.3"]}, "--cluster-dns=10.0.0.2,10.0.0.3"),
    ("--feature-gates=A=true,B=true", {"featureGates": {"B": False, "C": True}}, "--feature-gates=A=true,B=false"),
    ("--kube-reserved=cpu=1", {"kubeReserved": {"memory": "1Gi"}}, "--kube-reserved=cpu=1,memory=1Gi"),
    ("--kube-reserved= --v=2", {"kubeReserved": {"memory": "1Gi"}}, "--kube-reserved=memory=1Gi --v=2"),
    (
        "--eviction-hard=memory.available<1Gi",
        {"evictionHard": {"nodefs.available": "5%"}},
        "--eviction-hard=memory.available<1Gi,nodefs.available<5%",
    ),
    (
        "--register-with-taints=a=b:NoSchedule",
        {"registerWithTaints": [{"key": "c", "effect": "NoExecute"}]},
        "--register-with-taints=c:NoExecute",
    ),
]


@pytest.mark.parametrize(
    "form", ['FLAGS="{}"\n', "# FLAGS=--max-pods=9\r\nFLAGS={}\r\nOTHER=--max-pods=9", "FLAGS='\\\n {}'\n"]
)
@pytest.mark.parametrize(("flags", "values", "edited"), EDITS)
def test_a_flag_is_changed_where_it_stands_and_others_stay(node, form, flags, values, edited):
    with_flags(node, flags, form=form)
    assert applied_and_removed(node, patch(**values), look=lambda: node.read(DEFAULTS)) == form.format(edited)


def test_a_flag_that_says_the_same_in_other_words_stays(node):
    with_flags(node, "--sync-frequency=60s --fail-swap-on=t")
    node.apply(patch(syncFrequency="1m0s", failSwapOn=True))
    assert node.read(DEFAULTS) == 'FLAGS="--sync-frequency=60s --fail-swap-on=t"\n'


HOLDERS = {
    "the line": lambda flag: service(f"/usr/bin/kubelet \\\n  {CONFIG_FLAG} \\\n  {flag}"),
    "a quoted word": lambda flag: service(f'/usr/bin/kubelet {CONFIG_FLAG} "{flag}"'),
    "Environment": lambda flag: service(f"/usr/bin/kubelet {CONFIG_FLAG} $A", f'Environment="B=1" "A=--v=2 {flag}"'),
    "one variable for one flag": lambda flag: service(
        f"/usr/bin/kubelet {CONFIG_FLAG} ${{A}}", f"Environment=A={flag}"
    ),
    "env": lambda flag: service(f"/usr/bin/env A=b /usr/bin/nice -n 1 /opt/bin/kubelet {CONFIG_FLAG} {flag}"),
    "a shell": lambda flag: service(f"/bin/sh -c 'cd /; exec /usr/bin/kubelet {CONFIG_FLAG} {flag}'"),
}
THRESHOLD = patch(evictionHard={"nodefs.available": "7%"})


@pytest.mark.parametrize("holder", HOLDERS)
def test_a_flag_in_the_nodes_own_unit_is_changed_there(node, holder):
    node.write(KUBELET_CONFIG, KUBELET_HEADER)
    node.write(UNIT, HOLDERS[holder]("--eviction-hard=nodefs.available<1%%"))
    seen = applied_and_removed(node, THRESHOLD, look=lambda: node.read(UNIT))
    assert seen == HOLDERS[holder]("--eviction-hard=nodefs.available<7%%")


@pytest.mark.parametrize("holder", HOLDERS)
def test_a_packages_unit_is_left_alone_and_a_drop_in_follows_it(node, holder):
    node.write(KUBELET_CONFIG, KUBELET_HEADER)
    unit = HOLDERS[holder]("--eviction-hard=nodefs.available<1%%")
    node.write(VENDOR_UNIT, unit)
    assert applied_and_removed(node, THRESHOLD, look=lambda: node.read(VENDOR_UNIT)) == unit

    assert node.apply(THRESHOLD)["reload"]
    node.write(VENDOR_UNIT, HOLDERS[holder]("--eviction-hard=memory.available<1Gi,nodefs.available<1%%"))
    assert reasons(node.run("status")["drift"]) == ["Drift"]
    node.apply(THRESHOLD)
    [drop_in] = node.path(f"{UNIT}.d").iterdir()
    assert "--eviction-hard=memory.available<1Gi,nodefs.available<7%%" in drop_in.read_text()


def test_a_file_of_variables_wins_over_environment_and_specifiers_are_filled_in(node):
    node.write("/etc/hostname", "a.example\n")
    node.write("/etc/kubelet/a.yaml", KUBELET_HEADER)
    node.write("/etc/default/kubelet.env", "A=--max-pods=2\n")
    lines = ("EnvironmentFile=/etc/default/%N.env", "Environment=A=--max-pods=1")
    node.write(UNIT, service("/usr/bin/kubelet --config=%E/kubelet/%l.yaml $A", *lines))
    node.apply(patch(maxPods=3, podsPerCore=4))
    assert {key: one["source"] for key, one in settings(node).items()} == {
        "maxPods": "--max-pods in /etc/default/kubelet.env",
        "podsPerCore": "/etc/kubelet/a.yaml",
    }


def test_two_owners_share_one_flag_and_each_takes_only_its_own_back(node):
    with_flags(node, "--kube-reserved=cpu=1")
    node.apply(patch("a", kubeReserved={"memory": "1Gi"}), patch("b", kubeReserved={"pid": "9", "cpu": "2"}))
    node.run("remove nodeprofile/a")
    assert node.read(DEFAULTS) == 'FLAGS="--kube-reserved=cpu=2,pid=9"\n'


def test_a_whole_config_wins_over_the_nodes_flags_but_not_over_its_own(node):
    with_flags(node, "--max-pods=50 --v=2 --sync-frequency=5s")
    raw = KUBELET_HEADER + "maxPods: 200\nsyncFrequency: 0s\nlogging: {verbosity: 0}\n"
    seen = applied_and_removed(node, kct(raw=raw), look=lambda: (node.read(DEFAULTS), node.read(KUBELET_CONFIG)))
    assert seen == ('FLAGS="--max-pods=200 --v=2 --sync-frequency=5s"\n', raw)

    error = node.refusal(kct(raw=raw, service={"execStart": f"/usr/bin/kubelet {CONFIG_FLAG} --max-pods=9"}))
    assert error.startswith("SettingOverridden kubelet.maxPods")
    assert f"wants 200, but it would be 9, by --max-pods in {UNIT}" in error


def test_a_kubelet_with_no_config_gets_flags_for_the_fields_that_have_them(node):
    with_flags(node, "--v=2", config="")
    values = {"containerLogMaxFiles": 3, "featureGates": {"A": True, "B": False}}
    seen = applied_and_removed(node, patch(**values), look=lambda: (node.read(DEFAULTS), node.read(KUBELET_CONFIG)))
    assert seen == ('FLAGS="--v=2 --container-log-max-files=3 --feature-gates=A=true,B=false"\n', KUBELET_HEADER)


def with_drop_ins(node, **files):
    with_flags(node, f"--config-dir={DROP_INS}")
    for name, text in files.items():
        node.write(f"{DROP_INS}/{name.replace('_', '/')}.conf", KUBELET_HEADER + text)


def test_a_drop_in_of_ours_wins_over_the_nodes_also_in_subfolders(node):
    with_drop_ins(node, a="maxPods: 1\ncpuCFSQuota: false\n", b_c="kubeReserved: {cpu: '1', memory: 1Gi}\n")
    document = patch(maxPods=2, cpuCFSQuota=None, kubeReserved={"cpu": "2"}, podsPerCore=3)
    seen = applied_and_removed(node, document, look=lambda: node.read(f"{DROP_INS}/zz-nodesmith.conf"))
    wanted = {"maxPods": 2, "cpuCFSQuota": None, "kubeReserved": {"cpu": "2"}}
    assert yaml.safe_load(seen) == yaml.safe_load(KUBELET_HEADER) | wanted


def test_drop_ins_merge_key_by_key(node):
    with_drop_ins(node, a="kubeReserved: {cpu: 80m}\n", b="kubeReserved: {memory: 1Gi}\n")
    node.apply(patch(cpuManagerPolicy="static"))


@pytest.mark.parametrize(
    ("arrange", "values", "culprit"),
    [
        (lambda node: with_drop_ins(node, zzz_a="maxPods: 1\n"), {"maxPods": 2}, f"{DROP_INS}/zzz/a.conf"),
        (lambda node: with_flags(node, "--max-pods=1"), {"maxPods": None}, f"--max-pods in {DEFAULTS}"),
        (lambda node: with_flags(node, "--provider-id=a"), {"providerID": 'a "b" $c'}, "--provider-id"),
        (
            lambda node: with_flags(node, "--cluster-dns=1.1.1.1 --cluster-dns=2.2.2.2"),
            {"clusterDNS": ["3.3.3.3"]},
            "--cluster-dns",
        ),
    ],
)
def test_a_setting_that_cannot_be_made_to_win_is_refused_with_what_overrides_it(node, arrange, values, culprit):
    arrange(node)
    error = node.refusal(patch(**values))
    assert error.startswith("SettingOverridden kubelet.")
    assert culprit in error


def test_a_wrapper_script_is_read_and_not_edited(node):
    with_flags(node, "--event-qps=1")
    node.edit(UNIT, "/usr/bin/kubelet", "/opt/bin/start-kubelet")
    node.write("/opt/bin/start-kubelet", '#!/bin/sh\nset -e\nexec /usr/bin/kubelet "$@" \\\n  --max-pods=1\n', 0o755)
    assert "--max-pods in /opt/bin/start-kubelet" in node.refusal(patch(maxPods=2))
    assert (
        applied_and_removed(node, patch(eventRecordQPS=2), look=lambda: node.read(DEFAULTS))
        == 'FLAGS="--event-qps=2"\n'
    )


def test_one_owner_cannot_override_anothers_setting(node):
    with_flags(node, "")
    node.apply(patch(maxPods=2))
    error = node.refusal(profile("q", files=[{"path": DEFAULTS, "content": "FLAGS=--max-pods=1\n"}]))
    assert "nodeprofile/p wants 2, but it would be 1" in error


def test_status_shows_each_setting_and_a_new_flag_is_drift(node):
    with_flags(node, "")
    node.apply(patch(maxPods=200, staticPodURLHeader={"X-Key": ["hunter2"]}))
    assert settings(node)["maxPods"] == {
        "key": "kubelet.maxPods",
        "owners": ["nodeprofile/p"],
        "wanted": 200,
        "effective": 200,
        "source": KUBELET_CONFIG,
        "state": "Unverified",
        "why": "a folder has no running programs",
    }
    node.write(DEFAULTS, "FLAGS=--max-pods=50\n")
    text = node.text("status --exit-code", expect=3).stdout
    assert f"kubelet.maxPods 200 50 Unverified --max-pods in {DEFAULTS}" in " ".join(text.split())
    assert "hunter2" not in text + json.dumps(node.run("status"))


INVALID = [
    ({"maxPod": 1}, "maxPod", 'did you mean "maxPods"?'),
    ({"event-qps": 1}, "event-qps", 'did you mean "eventRecordQPS"?'),
    ({"authentication": {"anonymous": {"enable": True}}}, "enable", 'did you mean "enabled"?'),
    ({"authentication.anonymous.enabled": True}, "enabled", 'did you mean "authentication: anonymous: enabled"?'),
    ({"evictionHard": {"memory.availble": "1Gi"}}, "memory.availble", 'did you mean "memory.available"?'),
    ({"podPidsLimit": "lots"}, "podPidsLimit", "must be a number"),
    ({"maxPods": 1.5}, "maxPods", "must be a whole number"),
    ({"syncFrequency": "1d"}, "syncFrequency", "a duration with its unit"),
    ({"clusterDNS": "10.0.0.1"}, "clusterDNS", "must be a list"),
    ({"featureGates": {"A": "maybe"}}, "featureGates", "true or false"),
    ({"cpuManagerPolicy": "statik"}, "cpuManagerPolicy", 'did you mean "static"?'),
]


@pytest.mark.parametrize("whole", [False, True], ids=["patch", "raw"])
@pytest.mark.parametrize(("values", "place", "words"), INVALID)
def test_validate_refuses_what_the_kubelet_would_ignore_or_not_take(whole, values, place, words):
    document = kct(raw=KUBELET_HEADER + yaml.safe_dump(values)) if whole else patch(**values)
    [error] = json.loads(nodesmith("validate", "-f", "-", "-o", "json", input=text_of([document]), expect=2).stdout)[
        "errors"
    ]
    assert "at its line " in error["message"] if whole else place in error["place"]
    assert words in f"{error['message']} {error['hint']}"


def test_a_field_that_is_only_newer_passes_and_is_a_setting_like_any_other(node):
    with_flags(node, "")
    node.apply(patch(containerLogMaxAge="1h", logging={"colours": True}))
    assert sorted(settings(node)) == ["containerLogMaxAge", "logging.colours"]
