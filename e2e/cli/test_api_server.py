"""The commands beside a real API server and operator, and the mistakes that need no kubelet."""

import json
import os
import subprocess
from pathlib import Path

import pytest
import yaml

from e2e.cli.support import fail, firesteel, login, manifest, succeed
from e2e.harness.command import SUBMIT
from e2e.harness.paths import ROOT, binary
from e2e.harness.process import CommandError, run
from e2e.harness.terminal import on_terminal

NO_WAIT = "--conf=spark.kubernetes.submission.waitAppCompletion=false"


def kubectl(*arguments, stdin=""):
    return run("kubectl", *arguments, stdin=stdin, timeout=120).stdout


def apply(application, namespace="default"):
    kubectl("apply", "-f-", f"--namespace={namespace}", stdin=json.dumps(application))


def await_state(name, state, namespace="default"):
    condition = f"--for=jsonpath={{.status.applicationState.state}}={state}"
    kubectl("wait", f"sparkapp/{name}", condition, "--timeout=100s", f"--namespace={namespace}")


def kubeconfig(folder, user=None, **cluster):
    config = yaml.safe_load(Path(login()["KUBECONFIG"]).read_text())
    config["clusters"][0]["cluster"] |= cluster
    config["users"][0]["user"] |= user or {}
    (folder / "kubeconfig").write_text(json.dumps(config))
    return f"--kubeconfig={folder}/kubeconfig"


@pytest.fixture(scope="module")
def before_the_install():
    """What the commands say while the cluster has no definitions."""
    commands = [["list"], ["status", "job"], ["kill", "job"], [*SUBMIT, "local:///job.sql"]]
    return [fail(*command) for command in commands]


@pytest.fixture(scope="module", autouse=True)
def operator(before_the_install):
    kubectl("apply", "--server-side", "-f", ROOT / "crds")
    kubectl("wait", "--for=condition=Established", "crds", "--all")
    for namespace in "full", "strict", "unwatched":
        kubectl("create", "namespace", namespace)
    program = binary("firesteel-operator", os.environ.get("PROFILE", "dev"))
    with subprocess.Popen([program, "--namespaces=default,full,strict"], stderr=subprocess.DEVNULL) as process:
        yield
        process.kill()


def test_a_cluster_without_the_definitions_is_told_to_install_them(before_the_install):
    assert all("no SparkApplication resource\nTo fix: install" in error for error in before_the_install)


def test_a_cluster_that_cannot_be_used_is_explained(tmp_path):
    assert "To fix: set KUBECONFIG" in fail("list", env={"HOME": str(tmp_path)})
    assert "kubectl config get-contexts" in fail("list", "--context=nowhere")
    assert "check that the cluster is up" in fail("list", kubeconfig(tmp_path, server="https://127.0.0.1:1"))
    assert "To fix: log in again" in fail("list", kubeconfig(tmp_path, {"token": "expired"}))
    assert "kubectl create namespace absent" in fail(*SUBMIT, "-nabsent", "local:///job.sql")
    guest = kubeconfig(tmp_path, {"as": "guest"})
    for command in ["list"], ["status", "a"], ["logs", "a"], ["kill", "a"], ["ui", "a"], [*SUBMIT, "local:///a.sql"]:
        error = fail(command[0], guest, *command[1:])
        assert "is forbidden" in error
        assert "auth can-i --list" in error


def test_a_wrong_name_or_namespace_gets_the_right_one():
    apply(manifest("monthly-report"))
    assert "did you mean monthly-report?" in fail("status", "montly-report")
    assert "did you mean monthly-report?" in fail("logs", "monthly-report-driver")
    assert "did you mean monthly-report -n default?" in fail("kill", "monthly-report", "-nfull")
    assert "firesteel list -A" in fail("ui", "other")


def test_an_application_is_submitted_listed_shown_and_killed(tmp_path):
    (tmp_path / "daily.py").write_text("print(1)")
    name = succeed(*SUBMIT, NO_WAIT, "--conf=spark.my.password=hunter2", tmp_path / "daily.py").strip()
    await_state(name, "SUBMITTED")
    assert kubectl("get", "secret", f"{name}-files", "-ojsonpath={.metadata.ownerReferences[0].name}") == name
    report = json.loads(succeed("status", f"sparkapp/{name}", "-ojson"))
    assert (report["state"], report["engine"], report["driverPod"]) == ("SUBMITTED", "Native", f"{name}-driver")
    assert report in json.loads(succeed("list", "-A", "-ojson"))
    assert "hunter2" not in str(report)
    assert [name, "Python", "Native", "SUBMITTED"] in [row.split()[:4] for row in succeed("list").splitlines()]
    assert "-f waits" in fail("logs", name)
    assert succeed("kill", "--wait=false", name) == f"{name} deleted\n"


def test_sparks_own_settings_for_credentials_need_no_kubeconfig(tmp_path):
    config = yaml.safe_load(Path(login()["KUBECONFIG"]).read_text())
    cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
    conf = {"caCertFile": cluster["certificate-authority"], "oauthToken": user["token"]}
    flags = [f"--conf=spark.kubernetes.authenticate.submission.{key}={value}" for key, value in conf.items()]
    command = ["submit", f"--master=k8s://{cluster['server']}", "--deploy-mode=cluster", NO_WAIT, *flags]
    name = succeed(*command, "local:///job.sql", env={"HOME": str(tmp_path)}).strip()
    assert user["token"] not in kubectl("get", "sparkapp", name, "-ojson")


def test_ctrl_c_leaves_the_application_running_and_a_deletion_ends_the_following():
    for is_interrupted in True, False:
        with on_terminal(*SUBMIT, "local:///job.sql", env=login()) as terminal:
            name = terminal.until(": created")
            terminal.until(": SUBMITTED")
            if is_interrupted:
                terminal.type("\x03")
                terminal.until(f"firesteel kill {name} -n default")
                assert (terminal.process.wait(), "SUBMITTED" in succeed("status", name)) == (130, True)
            else:
                kubectl("delete", "sparkapp", name)
                terminal.until(f"{name} was deleted")
                assert terminal.process.wait() == 1


def test_a_namespace_that_no_operator_watches_is_reported():
    flags = ["--show-only=templates/deployment.yaml", "--set=spark.jobNamespaces={default,full}"]
    chart = run("helm", "template", "firesteel", ROOT / "charts/firesteel", *flags)
    with on_terminal(*SUBMIT, "-nunwatched", "local:///job.sql", env=login()) as terminal:
        name = terminal.until(": created")
        terminal.until("no operator is acting on it: none is installed\r\nTo fix: install Firesteel's chart")
    kubectl("apply", "-f-", stdin=chart.stdout)
    status = succeed("status", name, "-nunwatched")
    assert "it watches only default,full" in status
    assert "add unwatched to the chart's spark.jobNamespaces" in status


@pytest.fixture(scope="module")
def _limits():
    kubectl("-nfull", "create", "quota", "small", "--hard=pods=0")
    usage = json.dumps({"status": {"hard": {"pods": "0"}, "used": {"pods": "0"}}})
    kubectl("-nfull", "patch", "quota", "small", "--subresource=status", "--type=merge", "-p", usage)
    kubectl("label", "namespace", "strict", "pod-security.kubernetes.io/enforce=restricted")
    for namespace in "full", "strict":
        kubectl(f"-n{namespace}", "create", "serviceaccount", "default")


@pytest.mark.usefixtures("_limits")
@pytest.mark.parametrize(
    ("flags", "cause", "cure"),
    [
        (["-nfull"], "exceeded quota: small", "kubectl -n full describe resourcequota small"),
        (["--executor-memory=2Gi"], '"2Gi" for spark.executor.memory', "write 2g for 2Gi"),
        (
            ["--conf=spark.kubernetes.authenticate.driver.serviceAccountName=sprak"],
            'serviceaccount "sprak" not found',
            "correct driver.serviceAccount",
        ),
        (
            ["--conf=spark.kubernetes.executor.limit.core=1"],
            "spark.kubernetes.executor.limit.core",
            "write spark.kubernetes.executor.limit.cores for",
        ),
        (["-nstrict", "--conf=spark.kubernetes.container.image=spark"], "violates PodSecurity", "securityContext"),
    ],
)
def test_a_refused_application_has_its_cause_and_cure_everywhere(flags, cause, cure):
    done = firesteel(*SUBMIT, "-ojson", *flags, "local:///job.py")
    report = json.loads(done.stdout)
    assert (done.returncode, report["state"]) == (1, "FAILED")
    where = (report["name"], f"-n{report['namespace']}")
    stored = json.loads(kubectl("get", "sparkapp", *where, "-ojson"))["status"]["applicationState"]["errorMessage"]
    for text in done.stderr, succeed("status", *where), stored:
        said, _, advice = text.partition("To fix:")
        assert (cause in said, cure in advice) == (True, True), text


@pytest.mark.parametrize(
    ("executor", "words"),
    [({"memory": "2Gi"}, "such as 512m or 2g"), ({"instance": 2}, 'unknown field "spec.executor.instance"')],
)
def test_kubectl_is_refused_a_bad_field(executor, words):
    with pytest.raises(CommandError, match=words):
        apply(manifest(executor=executor))


def test_a_misspelt_setting_is_reported_while_the_application_goes_on():
    with on_terminal(*SUBMIT, "--conf=spark.executor.memroy=4g", "local:///job.sql", env=login()) as terminal:
        name = terminal.until(": created")
        terminal.until("did you mean spark.executor.memory?")
    for text in succeed("status", name), kubectl("describe", "sparkapp", name):
        assert "spark.executor.memroy is not a setting" in text
