"""The real spark-submit and the operator make the same objects of the same specs, but for the listed differences.

Run it with `e2e/apiserver pytest e2e/differential`. PROFILE=release uses the release build of the operator.
Both sides' objects are compared as the API server stored them. The executor is the pod that Spark's own builder makes
of each side's properties and template.
"""

import base64
import json
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from e2e.differential.cases import BASE, CASES
from e2e.differential.spark import Spark
from e2e.harness.cluster import TIMEOUT_SECONDS, Object
from e2e.harness.paths import ROOT, binary
from e2e.harness.process import run

Facts = dict[str, object]
TEMPLATE_KEY = "spark.kubernetes.executor.podTemplateFile"
MAIN = r"(driver|executor)\.spec\.containers\.spark-kubernetes-\w+"

# A pattern for the paths that may differ, and why they do.
DIFFERENCES = {
    r"\w+\.metadata\.(labels|annotations)\.sparkoperator\.k8s\.io/.*": "The operator marks its objects.",
    r"\w+\.metadata\.owners": "The application owns the objects, which are made before the driver pod is.",
    r"service\.spec\.selector\.(?!spark-role$|spark-app-selector$).*": (
        "Spark selects by every label, so editing one would cut the executors off."
    ),
    r"driver\.spec\.volumes\.spark-conf-volume-driver\.(configMap|secret)\..*": (
        "Properties may hold credentials, so they are in a Secret."
    ),
    rf"conf\.{TEMPLATE_KEY}|conf\.spark\.kubernetes\.executor\.podTemplateContainerName"
    rf"|driver\.spec\.volumes\.pod-template-volume\..*|{MAIN}\.volumeMounts\.pod-template-volume\..*": (
        "There is always an executor template, in that Secret. It does the work of Kubeflow's webhook."
    ),
    r"conf\.spark\.kubernetes\.executor\.(secrets|secretKeyRef)\..*": "The template has them already.",
    rf"(hadoop-files|kerberos|secrets):{MAIN}\.volumeMounts\.(hadoop-\w+|krb5-file|tls-volume)\.readOnly"
    rf"|{MAIN}\.volumeMounts\.spark-conf-volume-driver\.readOnly": (
        "Kubernetes mounts every Secret and ConfigMap read-only, whether or not that is spelled out."
    ),
    rf"credential-in-env:({MAIN}\.env|conf\.spark\.executorEnv)\.DB_PASSWORD.*": "A credential is no literal value.",
    r"claims-on-demand:driver\.spec\.volumes\.scratch\..*": "Kubernetes makes the claim, for an ephemeral volume.",
    r"conf\.spark\.kubernetes\.executor\.podNamePrefix": "The operator names executors after the attempt.",
    r"conf\.spark\.master": "The driver uses the cluster's own address, and not the submitter's.",
    r"conf\.spark\.app\.submitTime": "The spark-submit in the driver pod sets it.",
    r"conf\.spark\.kubernetes\.(submission\.waitAppCompletion|driver\.podTemplateFile)": "Only a submitter reads them.",
}


def kubectl(*args: str, stdin: object = None) -> Object:
    """Runs kubectl, and returns the object or list that it prints."""
    found: Object = json.loads(run("kubectl", *args, "--output=json", stdin=json.dumps(stdin)).stdout)
    return found


def create(objects: list[Object], *flags: str) -> list[Object]:
    """Creates several objects, and returns them as stored."""
    listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
    printed = run("kubectl", "create", "--filename=-", '--output=jsonpath={@}{"\\n"}', *flags, stdin=listed).stdout
    return [json.loads(line) for line in printed.split("\n") if line]


def flatten(path: str, value: object) -> Iterator[tuple[str, object]]:
    """The leaves of `value` by their paths. Named items go by name, so the last of a name wins, as in `env`."""
    if isinstance(value, list) and value and all(isinstance(item, dict) and "name" in item for item in value):
        value = {item["name"]: {key: part for key, part in item.items() if key != "name"} for item in value}
    if isinstance(value, dict) and value:
        for key, part in value.items():
            yield from flatten(f"{path}.{key}", part)
    else:
        yield path, value


def shape(found: Object) -> Object:
    """What the creator of an object chose."""
    metadata = {key: found["metadata"].get(key, {}) for key in ("name", "labels", "annotations")}
    owners = [owner["kind"] for owner in found["metadata"].get("ownerReferences", [])]
    return {
        "metadata": {key: part for key, part in metadata.items() if part} | {"owners": owners},
        "spec": found["spec"],
    }


class Side:
    """What one submission left in its namespace."""

    def __init__(self, namespace: str, objects: list[Object], spark: Spark, folder: Path) -> None:
        objects = [found for found in objects if found["metadata"]["namespace"] == namespace]
        self.namespace = namespace
        [self.driver] = [found for found in objects if found["kind"] == "Pod"]
        [self.service] = [found for found in objects if found.get("spec", {}).get("clusterIP") == "None"]
        files: dict[str, bytes] = {}
        for found in objects:
            for key, data in found.get("data", {}).items():
                files[key] = base64.b64decode(data) if found["kind"] == "Secret" else data.encode()
        (folder / "properties").write_bytes(files["spark.properties"])
        self.properties = spark.read_properties(folder / "properties")
        local = dict(self.properties)
        if TEMPLATE_KEY in local:
            template = files.get("podspec-configmap-key") or files[Path(local[TEMPLATE_KEY]).name]
            (folder / "template").write_bytes(template)
            local[TEMPLATE_KEY] = str(folder / "template")
        # An empty list is the same as none.
        for key in ["spark.jars", "spark.submit.pyFiles"]:
            self.properties.setdefault(key, "")
        self.executor = spark.executor(local)
        self.executor["metadata"]["namespace"] = namespace

    def facts(self) -> Facts:
        """Every leaf of the objects, with the names that each submission makes up replaced."""
        objects = {"driver": self.driver, "executor": self.executor, "service": self.service}
        dumped = json.dumps({name: shape(found) for name, found in objects.items()} | {"conf": self.properties})
        made_up = {
            re.escape(self.service["metadata"]["name"]): "SERVICE",
            self.properties["spark.app.id"]: "APP_ID",
            self.namespace: "NAMESPACE",
            r"job-[0-9a-f]{8}(?=-exec)|drivers-choice": "PREFIX",
            r"kube-api-access-\w+": "TOKEN",
            r"/var/data/spark-[-\w]+": "LOCAL_DIR",
        }
        for pattern, name in made_up.items():
            dumped = re.sub(pattern, name, dumped)
        return {path: leaf for name, part in json.loads(dumped).items() for path, leaf in flatten(name, part)}


@pytest.fixture(scope="module")
def operator() -> Iterator[None]:
    """The operator, running with the administrator's rights."""
    assert os.environ.get("FIRESTEEL_TEST_APISERVER"), "run this under e2e/apiserver"
    run("kubectl", "apply", "--filename", ROOT / "crds")
    # kubectl fails to wait for a condition while there are none, as is so until the names are accepted.
    for state in ["jsonpath={.status.acceptedNames.listKind}", "condition=Established"]:
        run("kubectl", "wait", f"--for={state}", "--filename", ROOT / "crds")
    with subprocess.Popen([binary("firesteel-operator", os.environ.get("PROFILE", "dev"))]) as process:
        yield
        process.kill()


@pytest.fixture(scope="module")
def differences(operator: None, tmp_path_factory: pytest.TempPathFactory) -> dict[str, dict[str, list[object]]]:
    """For each case, the paths at which the sides differ, with Spark's value and the operator's."""
    folder = tmp_path_factory.mktemp("differential")
    specs = {
        name: {key: part for key, part in (BASE | case).items() if part is not None} for name, case in CASES.items()
    }
    namespaces = [f"{side}--{name}" for name in specs for side in ("theirs", "ours")]
    core = {"apiVersion": "v1", "kind": "ServiceAccount"}
    create([core | {"kind": "Namespace", "metadata": {"name": name}} for name in namespaces])
    create(
        [
            core | {"metadata": {"name": account, "namespace": namespace}}
            for namespace in namespaces
            for account in ["default", *(["first", "second"] if "account" in namespace else [])]
        ]
    )
    kind = {"apiVersion": "sparkoperator.k8s.io/v1beta2", "kind": "SparkApplication"}
    create([kind | {"metadata": {"name": "job", "namespace": f"ours--{name}"}, "spec": specs[name]} for name in specs])

    # Kubeflow's operator runs spark-submit as this user. The locale makes the JVM's text UTF-8.
    os.environ.update(HADOOP_USER_NAME="spark", LC_ALL="C.UTF-8")
    spark = Spark()
    for name, spec in specs.items():
        spark.submit(spec, f"theirs--{name}", folder)
    state = "--for=jsonpath={.status.applicationState.state}"
    run("kubectl", "wait", "sparkapplications", "--all", "--all-namespaces", state, f"--timeout={TIMEOUT_SECONDS}s")
    for found in kubectl("get", "sparkapplications", "--all-namespaces")["items"]:
        assert found["status"]["applicationState"]["state"] == "SUBMITTED", found

    objects = kubectl("get", "pods,services,configmaps,secrets", "--all-namespaces")["items"]
    sides = [Side(namespace, objects, spark, folder) for namespace in namespaces]
    for side, stored in zip(sides, create([side.executor for side in sides], "--dry-run=server"), strict=True):
        side.executor = stored
    facts = [side.facts() for side in sides]
    return {
        name: {
            path: [theirs.get(path), ours.get(path)]
            for path in sorted(theirs | ours)
            if theirs.get(path) != ours.get(path)
        }
        for name, theirs, ours in zip(specs, facts[::2], facts[1::2], strict=True)
    }


def is_listed(pattern: str, case: str, path: str) -> bool:
    """A pattern that begins with the name of a case and a colon counts only there."""
    return any(re.fullmatch(pattern, subject) for subject in (path, f"{case}:{path}"))


@pytest.mark.parametrize("case", CASES)
def test_the_objects_agree(case: str, differences: dict[str, dict[str, list[object]]]) -> None:
    found = differences[case].items()
    assert {path: pair for path, pair in found if not any(is_listed(rule, case, path) for rule in DIFFERENCES)} == {}


def test_every_listed_difference_exists(differences: dict[str, dict[str, list[object]]]) -> None:
    paths = [(case, path) for case, found in differences.items() for path in found]
    assert [rule for rule in DIFFERENCES if not any(is_listed(rule, *found) for found in paths)] == []
