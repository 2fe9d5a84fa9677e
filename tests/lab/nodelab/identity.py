"""The files that differ from node to node: what `kubeadm join` and a cloud's first boot would leave."""

import json

from . import network
from .cluster import API_SERVER
from .pki import Authority
from .tarballs import File, Link

_CLIENT_CERTIFICATE = "/var/lib/kubelet/pki/kubelet-client-current.pem"


def files(hostname: str, number: int, authority: Authority, admin_kubeconfig: str) -> dict[str, File | Link]:
    address = network.node_address(number)
    client = authority.client(f"{hostname}-client", f"/O=system:nodes/CN=system:node:{address}")
    serving = authority.server(hostname, f"IP:{address}", f"DNS:{hostname}")
    flags = f"--hostname-override={address} --node-ip={address}"
    return {
        "/etc/hostname": File(f"{hostname}\n"),
        "/etc/hosts": File(f"127.0.0.1 localhost\n{address} {hostname}\n{network.GATEWAY} {network.REGISTRY_HOST}\n"),
        # Nothing listens there, so the look-up of any other name fails at once.
        "/etc/resolv.conf": File(f"nameserver {network.GATEWAY}\n"),
        "/etc/default/lab-network": File(f"ADDRESS={address}/{network.PREFIX_LENGTH}\nGATEWAY={network.GATEWAY}\n"),
        "/etc/cni/net.d/10-lab.conflist": File(_pod_network(number)),
        "/etc/kubernetes/pki/ca.crt": File(authority.root.certificate.read_text()),
        "/etc/kubernetes/admin.conf": File(admin_kubeconfig, 0o600),
        "/etc/kubernetes/kubelet.conf": File(authority.kubeconfig(API_SERVER, _CLIENT_CERTIFICATE), 0o600),
        "/var/lib/kubelet/kubeadm-flags.env": File(f'KUBELET_KUBEADM_ARGS="{flags}"\n'),
        "/var/lib/kubelet/pki/kubelet.crt": File(serving.certificate.read_text()),
        "/var/lib/kubelet/pki/kubelet.key": File(serving.key.read_text(), 0o600),
        "/var/lib/kubelet/pki/kubelet-client-first.pem": File(
            client.certificate.read_text() + client.key.read_text(), 0o600
        ),
        _CLIENT_CERTIFICATE: Link("kubelet-client-first.pem"),
    }


def _pod_network(number: int) -> str:
    """macvlan adds no address to the node, where a second one would break expressions that look up the node's IP."""
    first, last = network.pod_range(number)
    addresses = {"subnet": network.SUBNET, "rangeStart": first, "rangeEnd": last, "gateway": network.GATEWAY}
    ipam = {"type": "host-local", "ranges": [[addresses]], "routes": [{"dst": "0.0.0.0/0"}]}
    plugin = {"type": "macvlan", "master": "eth0", "ipam": ipam}
    return json.dumps({"cniVersion": "1.0.0", "name": "lab", "plugins": [plugin]}, indent=2) + "\n"
