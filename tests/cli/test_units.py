"""A profile's units: their files and links."""

import os
import subprocess

from folder_node import UNITS

from documents import profile

SERVICE = "[Service]\nExecStart=/bin/true\n"
INSTALLED = f"{SERVICE}[Install]\nWantedBy=multi-user.target\n"
WANTS = f"{UNITS}/multi-user.target.wants"
VENDOR = "/usr/lib/systemd/system"


def unit(name="a.service", **fields):
    return profile(units=[{"name": name, **fields}])


def instance(content):
    return profile(units=[{"name": "t@one.service", "enabled": True}, {"name": "t@.service", "content": content}])


def printing(text):
    return f"${{EXPR|printf %s '{text}'|END}}"


def complaints(node, name="a.service"):
    environment = {**os.environ, "SYSTEMD_UNIT_PATH": f"{node.path(UNITS)}:"}
    command = ["systemd-analyze", "verify", "--man=no", name]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    return result.stderr or result.returncode or None


def test_a_unit_with_an_install_section_is_enabled_and_removed_again(node):
    report = node.apply(unit(content=INSTALLED, dropIns={"10-a.conf": "[Service]\nNice=1\n"}))
    assert "start a.service" in report["notDone"]
    assert node.read(f"{UNITS}/a.service.d/10-a.conf") == "[Service]\nNice=1\n"
    assert os.readlink(node.path(f"{WANTS}/a.service")) == f"{UNITS}/a.service"
    assert complaints(node) is None
    node.run("remove --all")
    assert node.snapshot() == {}


def test_a_unit_of_the_node_is_disabled_until_the_removal(node):
    node.write(f"{VENDOR}/a.service", INSTALLED)
    node.path(WANTS).mkdir(parents=True)
    node.path(f"{WANTS}/a.service").symlink_to(f"{VENDOR}/a.service")
    before = node.snapshot()
    assert "stop a.service" in node.apply(unit(enabled=False))["notDone"]
    assert not node.path(f"{WANTS}/a.service").is_symlink()
    node.run("remove --all")
    assert node.snapshot() == before


def test_a_masked_unit_is_refused(node):
    node.path(UNITS).mkdir(parents=True)
    node.path(f"{UNITS}/a.service").symlink_to("/dev/null")
    assert node.refusal(unit(content=INSTALLED)).startswith("UnitMasked a.service")


def test_an_instance_is_linked_to_its_template(node):
    node.apply(instance(INSTALLED))
    assert os.listdir(node.path(WANTS)) == ["t@one.service"]
    assert os.readlink(node.path(f"{WANTS}/t@one.service")) == f"{UNITS}/t@.service"


def test_a_changed_template_restarts_its_declared_instances(node):
    node.apply(instance(INSTALLED))
    assert "restart t@one.service" in node.apply(instance(INSTALLED.replace("true", "false")))["notDone"]


def test_an_install_section_may_name_the_instance(node):
    node.apply(instance(f"{SERVICE}[Install]\nWantedBy=group@%i.target\n"))
    assert node.path(f"{UNITS}/group@one.target.wants/t@one.service").is_symlink()


def test_enabling_a_unit_enables_those_that_it_lists_under_also(node):
    node.write(f"{VENDOR}/a.service", f"{SERVICE}[Install]\nAlso=a.socket\n")
    node.write(f"{VENDOR}/a.socket", "[Socket]\nListenStream=/run/a\n[Install]\nWantedBy=sockets.target\n")
    node.apply(unit(enabled=True))
    assert node.path(f"{UNITS}/sockets.target.wants/a.socket").is_symlink()


def test_what_an_expression_prints_stays_plain_text_in_a_command(node):
    text = printing('5% $A "b"')
    node.apply(unit(content=f'[Unit]\nDescription={text} %n\n[Service]\nExecStart=/bin/echo \\\n "{text}" ${{A}}\n'))
    lines = node.read(f"{UNITS}/a.service").splitlines()
    assert (lines[1], lines[4]) == ('Description=5%% $A "b" %n', r' "5%% $$A \"b\"" ${A}')
    assert complaints(node) is None


def test_what_an_expression_prints_stays_plain_text_in_a_variable(node):
    text = printing(r'{"a": "b\n"}')
    node.apply(unit(content=f'{SERVICE}Environment="A={text}"\n'))
    assert node.read(f"{UNITS}/a.service").splitlines()[-1] == r'Environment="A={\"a\": \"b\\n\"}"'
    assert complaints(node) is None


def test_an_expression_cannot_add_a_line(node):
    error = node.refusal(unit(content=SERVICE + "User=${EXPR|echo a; echo b|END}\n"))
    assert error.startswith("ExpressionUnusable")
    assert "spec.units[0].content" in error
