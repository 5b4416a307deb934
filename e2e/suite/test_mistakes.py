"""A new user's mistakes that only a real node shows. Each is reported with its cause and its cure.

They are all made at once, and none waits for a timeout. `e2e/cli` has those that need no kubelet.
"""

import json
from concurrent.futures import ThreadPoolExecutor

from e2e.harness.application import HELLO_QUERY, Application
from e2e.harness.cluster import Object, apply, await_object, find, follow, kubectl
from e2e.harness.command import firesteel

HUNGRY = "data = bytearray(b'x') * (1 << 30)"


def mounting(volume: Object) -> Object:
    return {"volumes": [{"name": "v", **volume}], "driver": {"volumeMounts": [{"name": "v", "mountPath": "/v"}]}}


def python(file: str, **driver: object) -> Object:
    driver = {"configMaps": [{"name": "mistakes", "path": "/job"}], **driver}
    return {"type": "Python", "engine": "Native", "mainApplicationFile": file, "driver": driver}


# The name, the spec, words of the cause and words of the cure.
MISTAKES: list[tuple[str, Object, str, str]] = [
    ("image", {"image": "localhost:1/firesteal:1"}, "firesteal", "imagePullSecrets"),
    ("executor-image", {"executor": {"image": "localhost:1/firesteal:1"}}, "firesteal", "executor.image"),
    ("rights", {"driver": {"serviceAccount": "default"}}, 'cannot get resource "pods"', "set driver.serviceAccount"),
    ("account", {"executor": {"serviceAccount": "sprak"}}, '"sprak" not found', "correct executor.serviceAccount"),
    ("quota", {"executor": {"priorityClassName": "rationed"}}, "exceeded quota", "describe resourcequota rationed"),
    ("secret", {"driver": {"envFrom": [{"secretRef": {"name": "s3"}}]}}, '"s3" not found', "create secret generic s3"),
    ("key", {"driver": {"envSecretKeyRefs": {"A": {"name": "mistakes", "key": "b"}}}}, "find key b", "add the key b"),
    ("config-map", mounting({"configMap": {"name": "sql"}}), '"sql" not found', "create configmap sql"),
    ("claim", mounting({"persistentVolumeClaim": {"claimName": "dta"}}), '"dta" not found', "correct claimName"),
    ("large", {"executor": {"memory": "100t"}}, "Insufficient memory", "executor.memory"),
    ("selector", {"nodeSelector": {"pool": "none"}}, "node affinity/selector", "--show-labels"),
    ("script", {"mainApplicationFile": "/home/me/job.sql"}, "/home/me/job.sql", "not on your machine"),
    ("data", {"sql": "SELECT * FROM parquet.`/home/me/data`"}, "/home/me/data", "not on your machine"),
    ("memory", python("/job/hungry.py", memory="128m", memoryOverhead="128m"), "OOMKilled", "driver.memoryOverhead"),
]


def check(name: str, spec: Object, cause: str, cure: str) -> None:
    def is_reported(text: str) -> bool:
        said, _, advice = text.partition("To fix:")
        return cause in said and cure in advice

    def message(application: Object) -> str:
        return str(application.get("status", {}).get("applicationState", {}).get("errorMessage", ""))

    Application.submit(name, spec if "mainApplicationFile" in spec else {"sql": HELLO_QUERY, **spec})
    assert is_reported(message(await_object("sparkapplication", name, lambda it: "To fix" in message(it))))
    assert is_reported(firesteel("status", name))
    selection = f"--field-selector=involvedObject.name={name},type=Warning"
    with follow("get", "events", selection, "--watch", '--output=jsonpath={@}{"\\n"}') as events:
        assert any(is_reported(json.loads(event)["message"]) for event in events)


def test_each_mistake_is_reported_with_its_cause_and_its_cure() -> None:
    rationed = {"matchExpressions": [{"scopeName": "PriorityClass", "operator": "In", "values": ["rationed"]}]}
    objects = [
        {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "rationed"}, "value": 0},
        {
            "kind": "ResourceQuota",
            "metadata": {"name": "rationed"},
            "spec": {"hard": {"pods": "0"}, "scopeSelector": rationed},
        },
        {"kind": "ConfigMap", "metadata": {"name": "mistakes"}, "data": {"hungry.py": HUNGRY}},
        {"kind": "Secret", "metadata": {"name": "mistakes"}, "stringData": {"a": "a"}},
    ]
    apply(*({"apiVersion": "v1"} | found for found in objects))
    try:
        await_object("resourcequota", "rationed", lambda found: "used" in found.get("status", {}))
        with ThreadPoolExecutor(len(MISTAKES)) as pool:
            checks = {mistake[0]: pool.submit(check, *mistake) for mistake in MISTAKES}
        assert {name: done.exception() for name, done in checks.items() if done.exception()} == {}
        firesteel("kill", *checks)
        assert find("pods", "--selector=spark-role=driver") == []
    finally:
        kubectl("delete", *(f"{found['kind']}/{found['metadata']['name']}" for found in objects))
