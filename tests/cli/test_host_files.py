"""A profile's files, sysctls, modules and host names, and what a folder leaves undone."""

import pytest
from folder_node import reasons

from documents import profile
from tarballs import sha256

HOSTS = "/etc/hosts"
LOCALHOST = "127.0.0.1 localhost\n"


def hosts(name, ip="10.0.0.1", hostname=None):
    return profile(name, hostsEntries=[{"ip": ip, "hostnames": [hostname or f"{name}.example"]}])


def block(name, ip="10.0.0.1"):
    return f"# BEGIN nodesmith nodeprofile/{name}\n{ip} {name}.example\n# END nodesmith nodeprofile/{name}\n"


def settings_in(node, path):
    return [line for line in node.read(path).splitlines() if not line.startswith("#")]


def test_expressions_count_only_in_a_file_that_asks_for_them(node):
    text = "${EXPR|echo a|END} ${HOME}\n"
    node.apply(profile(files=[{"path": "/a", "content": text, "expand": True}, {"path": "/b", "content": text}]))
    assert (node.read("/a"), node.read("/b")) == ("a ${HOME}\n", text)


def test_a_file_is_not_emptied_because_its_content_is_left_out(node):
    node.write("/etc/fstab", "theirs\n")
    node.run("apply", profile(files=[{"path": "/etc/fstab", "mode": "0600"}]), expect=None)
    assert node.read("/etc/fstab") == "theirs\n"


def test_sysctls_and_modules_are_written_for_the_next_boot_and_removed_again(node):
    sysctls = {"vm.max_map_count": 262144, "net/ipv4/conf/eth0.1/rp_filter": "2"}
    node.apply(profile(sysctls=sysctls, kernelModules=["br_netfilter"]))
    assert settings_in(node, "/etc/sysctl.d/zz-nodesmith-p.conf") == [
        "net.ipv4.conf.eth0/1.rp_filter = 2",
        "vm.max_map_count = 262144",
    ]
    assert settings_in(node, "/etc/modules-load.d/nodesmith-p.conf") == ["br_netfilter"]
    node.run("remove --all")
    assert node.snapshot() == {}


def test_two_owners_cannot_give_a_sysctl_two_values(node):
    rivals = profile("a", sysctls={"vm.swappiness": "1"}), profile("b", sysctls={"vm.swappiness": "2"})
    assert node.refusal(*rivals).startswith("OwnerConflict")


def test_a_folder_lists_what_only_a_node_can_do(node):
    document = profile(
        kernelModules=["dummy"], sysctls={"vm.swappiness": "1"}, images=[{"reference": "a.example/b:1"}], packages=["c"]
    )
    assert node.apply(document)["notDone"] == [
        "load dummy",
        "set vm.swappiness to 1",
        "pull a.example/b:1",
        "install c",
    ]


@pytest.mark.parametrize(
    ("spec", "place"),
    [
        ({"sysctls": {"swappiness": "1"}}, "sysctls.swappiness"),
        ({"kernelModules": ["dummy numdummies=2"]}, "kernelModules[0]"),
        ({"packages": ["a b"]}, "packages[0]"),
        ({"images": [{"reference": "https://a.example/b"}]}, "images[0].reference"),
        ({"hostsEntries": [{"ip": "10.0.1", "hostnames": ["a"]}]}, "hostsEntries[0].ip"),
        ({"files": [{"path": "/a", "content": "a", "mode": 420}]}, "files[0].mode"),
    ],
)
def test_a_wrong_value_is_refused_with_its_place(node, spec, place):
    error = node.refusal(profile(**spec), expect=2)
    assert error.startswith("InvalidValue")
    assert f"spec.{place}: " in error


@pytest.mark.parametrize("line_end", ["\n", "\r\n"], ids=["LF", "CRLF"])
@pytest.mark.parametrize("ended", [True, False], ids=["ended", "unended"])
def test_a_block_follows_the_line_ends_of_the_file_and_leaves_no_trace(node, line_end, ended):
    original = f"{LOCALHOST}::1 localhost".replace("\n", line_end) + line_end * ended
    node.write(HOSTS, original)
    node.apply(hosts("a"))
    assert node.read(HOSTS) == f"{LOCALHOST}::1 localhost\n{block('a')}".replace("\n", line_end)
    node.run("remove --all")
    assert node.read(HOSTS) == original


def test_each_owner_has_a_block_and_other_lines_stay(node):
    node.write(HOSTS, LOCALHOST)
    node.apply(hosts("a"), hosts("b"))
    node.write(HOSTS, node.read(HOSTS) + "10.9.9.9 theirs\n")
    assert node.run("status --exit-code")["drift"] == []
    node.apply(hosts("a", "10.0.0.2"))
    assert node.read(HOSTS) == f"{LOCALHOST}{block('a', '10.0.0.2')}{block('b')}10.9.9.9 theirs\n"
    node.run("remove nodeprofile/a")
    assert node.read(HOSTS) == f"{LOCALHOST}{block('b')}10.9.9.9 theirs\n"


def test_an_edited_block_is_drift_and_the_next_apply_repairs_it(node):
    node.write(HOSTS, LOCALHOST)
    node.apply(hosts("a"))
    node.edit(HOSTS, "10.0.0.1", "10.9.9.9")
    assert reasons(node.run("status --exit-code", expect=3)["drift"]) == ["Drift"]
    assert reasons(node.run("remove --all --dry-run")["warnings"]) == ["LeftInPlace"]
    node.apply(hosts("a"))
    assert node.read(HOSTS) == LOCALHOST + block("a")


def test_a_block_that_has_lost_a_mark_is_not_guessed_at(node):
    node.apply(hosts("a"))
    node.edit(HOSTS, "# END nodesmith nodeprofile/a\n", "10.9.9.9 theirs\n")
    assert node.refusal(hosts("a")).startswith(f"NodeFileInvalid {HOSTS}: the marks of the block of nodeprofile/a")


def test_a_name_that_the_file_gives_another_address_is_a_warning(node):
    node.write(HOSTS, "10.9.9.9 a.example\n")
    [warning] = node.apply(hosts("a"))["warnings"]
    assert "a.example has the address 10.9.9.9" in warning["message"]


def test_a_name_that_another_owner_gives_another_address_does_not_pass_in_silence(node):
    node.apply(hosts("a"))
    report = node.run("apply", hosts("b", "10.0.0.2", "a.example"), expect=None)
    assert report["warnings"] or report["errors"]


@pytest.mark.parametrize(
    "source",
    [{"content": "local\n"}, {"artifacts": [{"path": "/srv/zone", "sha256": sha256(b"local\n")}]}],
    ids=["text", "artifact"],
)
def test_a_link_at_a_files_path_is_replaced_and_comes_back(node, source):
    node.write("/srv/zone", "local\n")
    node.write("/usr/share/zoneinfo/UTC", "universal\n")
    node.path("/etc").mkdir()
    node.path("/etc/localtime").symlink_to("../usr/share/zoneinfo/UTC")
    before = node.snapshot()

    node.apply(profile(files=[{"path": "/etc/localtime", **source}]))
    assert (node.read("/etc/localtime"), node.mode("/etc/localtime")) == ("local\n", 0o644)
    assert node.read("/usr/share/zoneinfo/UTC") == "universal\n"
    node.run("remove --all")
    assert node.snapshot() == before


def test_each_owner_of_a_file_gets_its_restarts(node):
    owners = [
        profile(name, files=[{"path": "/etc/a", "content": "a", "restart": [f"{name}.service"]}]) for name in "xy"
    ]
    both = {"restart x.service", "restart y.service"}
    assert both <= set(node.apply(*owners)["notDone"])
    for one in owners:
        node.write("/etc/a", "changed")
        assert both <= set(node.apply(one)["notDone"])


@pytest.mark.parametrize(
    ("written", "meant"),
    [("2.097152e+06", "2097152"), ("1e+06", "1000000"), ("core+e+%p", "core+e+%p"), ("1  2", "1 2")],
)
def test_a_sysctl_that_helm_has_printed_with_an_exponent_is_a_whole_number(node, written, meant):
    node.apply(profile(sysctls={"fs.file-max": written}))
    assert node.read("/etc/sysctl.d/zz-nodesmith-p.conf").endswith(f"\nfs.file-max = {meant}\n")
