"""Runs the Jobs of `helm uninstall`, which the simulated kubelets do not."""

from nodelab.commands import run
from nodelab.pods import arguments_of
from pools import NAMESPACE, NODESMITH

PODS = f"/api/v1/namespaces/{NAMESPACE}/pods"


def run_hook(operator, event, timeout="80s"):
    """As the kubelet would: with the arguments and the account of the Job's pod, whose status then has the outcome."""
    lab, query = operator.lab, f"{PODS}?labelSelector=job-name=nodesmith-{event}&fieldSelector=status.phase=Running"
    [pod] = operator.wait_for(f"the pod of {event}", lambda: operator.api.get(query)["items"])
    kubeconfig = lab.folder / "hook.conf"
    kubeconfig.write_text(lab.token_kubeconfig(operator.api.token(NAMESPACE, pod["spec"]["serviceAccountName"], pod)))
    words = arguments_of(pod)
    words[words.index("--timeout") + 1] = timeout
    result = run(lab.network.inside([NODESMITH, *words, "--kubeconfig", kubeconfig]), check=False, timeout=90)
    status = {"status": {"phase": "Failed" if result.returncode else "Succeeded"}}
    operator.api.patch(f"{PODS}/{pod['metadata']['name']}/status", status)
    return result
