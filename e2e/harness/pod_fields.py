"""Values for the fields that both roles have, and what a pod that honours them looks like."""

import json

from e2e.harness.cluster import Object, apply, find, kubectl

# Each must arrive byte for byte.
TEXTS = ["a b", " padded ", "k=v:w", "# not a comment", "!", "back\\slash\\n", "two\nlines\n", "tab\t", "", "é語🔥"]
TEXTS += ["'\"`true`", "$HOME $$ ${x}", "--conf", "*"]
GPU = "example.com/gpu"


def create_what_fields_name() -> None:
    """Creates the objects that `role_fields` refers to, and gives each node some make-believe GPUs."""
    core = {"apiVersion": "v1", "metadata": {"name": "fields.v1"}}
    apply(
        core | {"kind": "ConfigMap", "data": {"key": "config", "spark-defaults.conf": "spark.a file\nspark.b file\n"}},
        core | {"kind": "Secret", "stringData": {"key": "secret"}},
        core | {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "value": 7},
    )
    for node in find("nodes"):
        patch = json.dumps({"status": {"capacity": {GPU: "8"}, "allocatable": {GPU: "8"}}})
        kubectl("patch", "node", node["metadata"]["name"], "--subresource=status", "--patch", patch)


def role_fields(image: str) -> Object:
    """All but `hostNetwork` and `schedulerName`. They need the volumes `data` and `scratch`, and a shell in `image`."""
    scratch = [{"name": "scratch", "mountPath": "/scratch"}]
    helper = {"image": image, "volumeMounts": scratch}
    on_linux = {"matchExpressions": [{"key": "kubernetes.io/os", "operator": "In", "values": ["linux"]}]}
    return {
        "cores": 2,
        "coreRequest": "500m",
        "coreLimit": "3",
        "memory": "600m",
        "memoryOverhead": "400m",
        "memoryLimit": "2Gi",
        "gpu": {"name": GPU, "quantity": 1},
        "labels": {"team": "a"},
        "annotations": {"note": " two\nlines "},
        "template": {"spec": {"activeDeadlineSeconds": 3600}},
        "env": [{"name": f"NEW_{index}", "value": text} for index, text in enumerate(TEXTS)]
        + [{"name": "REFERENCE", "value": "<$(OLD_0)> $$(OLD_0)"}, {"name": "API_TOKEN", "value": "hunter$$2"}],
        "envVars": {f"OLD_{index}": text for index, text in enumerate(TEXTS)} | {"DB_PASSWORD": "hunter2"},
        "envFrom": [{"prefix": "FROM_", "configMapRef": {"name": "fields.v1"}}],
        "envSecretKeyRefs": {"SOURCED": {"name": "fields.v1", "key": "key"}},
        "volumeMounts": [{"name": "data", "mountPath": "/data"}, *scratch],
        "configMaps": [{"name": "fields.v1", "path": "/config"}],
        "secrets": [{"name": "fields.v1", "path": "/secret", "secretType": "GCPServiceAccount"}],
        "initContainers": [helper | {"name": "init", "command": ["sh", "-c", "printf init > /scratch/from-init"]}],
        "sidecars": [helper | {"name": "side", "command": ["sleep", "3600"]}],
        "ports": [{"name": "extra", "protocol": "TCP", "containerPort": 9999}],
        "lifecycle": {"postStart": {"exec": {"command": ["sh", "-c", "printf hook > /scratch/from-hook"]}}},
        "securityContext": {"allowPrivilegeEscalation": False},
        "podSecurityContext": {"supplementalGroups": [4321]},
        "nodeSelector": {"kubernetes.io/os": "linux"},
        "affinity": {
            "nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [on_linux]}}
        },
        "tolerations": [{"key": "spot", "operator": "Exists"}],
        "priorityClassName": "fields.v1",
        "hostAliases": [{"ip": "127.0.0.9", "hostnames": ["alias.invalid"]}],
        "dnsConfig": {"options": [{"name": "attempts", "value": "4"}]},
        "shareProcessNamespace": True,
        "terminationGracePeriodSeconds": 1,
    }


def expected_env() -> dict[str, str]:
    """The variables that `role_fields` gives a process."""
    return {f"{kind}_{index}": text for kind in ("OLD", "NEW") for index, text in enumerate(TEXTS)} | {
        "REFERENCE": "<a b> $(OLD_0)",
        "API_TOKEN": "hunter$$2",
        "DB_PASSWORD": "hunter2",
        "FROM_key": "config",
        "SOURCED": "secret",
        "GOOGLE_APPLICATION_CREDENTIALS": "/secret/key.json",
    }


def check_pod(pod: Object, fields: Object, memory_request: str) -> None:
    """Checks a stored pod against the `role_fields` that it was made from."""
    spec, metadata = pod["spec"], pod["metadata"]
    [main] = [container for container in spec["containers"] if container["name"].startswith("spark-kubernetes-")]
    same = ["nodeSelector", "affinity", "priorityClassName", "hostAliases", "dnsConfig", "shareProcessNamespace"]
    same.append("terminationGracePeriodSeconds")
    assert {name: spec[name] for name in same} == {name: fields[name] for name in same}
    assert spec["securityContext"] == fields["podSecurityContext"]
    assert spec["activeDeadlineSeconds"] == 3600
    assert fields["tolerations"][0] in spec["tolerations"]
    assert [container["name"] for container in spec["initContainers"]] == ["init"]
    assert [container["name"] for container in spec["containers"] if container is not main] == ["side"]
    assert metadata["labels"]["team"] == "a"
    assert metadata["annotations"]["note"] == fields["annotations"]["note"]

    assert main["resources"] == {
        "requests": {"cpu": "500m", "memory": memory_request, GPU: "1"},
        "limits": {"cpu": "3", "memory": "2Gi", GPU: "1"},
    }
    assert main["lifecycle"] == fields["lifecycle"]
    assert main["securityContext"]["allowPrivilegeEscalation"] is False
    assert fields["ports"][0] in main["ports"]
    assert {"/data", "/scratch", "/config", "/secret"} <= {mount["mountPath"] for mount in main["volumeMounts"]}
    assert "hunter" not in json.dumps(pod)
