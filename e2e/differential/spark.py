"""Apache Spark's own code, in one JVM: spark-submit, and the builder of executor pods that a driver uses."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pyspark.java_gateway import launch_gateway

from e2e.harness.cluster import Object

PREFIX = "spark.kubernetes"
# The fields that Kubeflow's operator passes as a setting, as the prefix of settings, and as a flag.
KEYS = {
    "image": f"{PREFIX}.container.image",
    "imagePullPolicy": f"{PREFIX}.container.image.pullPolicy",
    "imagePullSecrets": f"{PREFIX}.container.image.pullSecrets",
    "memoryOverheadFactor": f"{PREFIX}.memoryOverheadFactor",
    "pythonVersion": f"{PREFIX}.pyspark.pythonVersion",
    "sparkConf": "",
    "hadoopConf": "spark.hadoop.",
    "nodeSelector": f"{PREFIX}.node.selector.",
}
ROLE_KEYS = {
    "cores": "spark.ROLE.cores",
    "memory": "spark.ROLE.memory",
    "memoryOverhead": "spark.ROLE.memoryOverhead",
    "javaOptions": "spark.ROLE.extraJavaOptions",
    "instances": "spark.ROLE.instances",
    "coreRequest": f"{PREFIX}.ROLE.request.cores",
    "coreLimit": f"{PREFIX}.ROLE.limit.cores",
    "image": f"{PREFIX}.ROLE.container.image",
    "serviceAccount": f"{PREFIX}.authenticate.ROLE.serviceAccountName",
    "podName": f"{PREFIX}.ROLE.pod.name",
    "kubernetesMaster": f"{PREFIX}.ROLE.master",
    "deleteOnTermination": f"{PREFIX}.ROLE.deleteOnTermination",
    "labels": f"{PREFIX}.ROLE.label.",
    "annotations": f"{PREFIX}.ROLE.annotation.",
    "serviceLabels": f"{PREFIX}.ROLE.service.label.",
    "serviceAnnotations": f"{PREFIX}.ROLE.service.annotation.",
}
FLAGS = {
    "mainClass": "--class",
    "proxyUser": "--proxy-user",
    "jars": "--jars",
    "files": "--files",
    "pyFiles": "--py-files",
    "archives": "--archives",
    "repositories": "--repositories",
    "excludePackages": "--exclude-packages",
}


def text(value: object) -> str:
    """A field's value as spark-submit takes it."""
    return ",".join(value) if isinstance(value, list) else value if isinstance(value, str) else json.dumps(value)


def mapped(fields: Object, keys: dict[str, str], role: str = "") -> Iterator[tuple[str, str]]:
    """The settings for those of `fields` that are in `keys`."""
    for field, key in keys.items():
        if isinstance(value := fields.get(field), dict):
            yield from ((key.replace("ROLE", role) + name, item) for name, item in value.items())
        elif value is not None:
            yield key.replace("ROLE", role), text(value)


def settings(spec: Object, folder: Path) -> dict[str, str]:
    """The settings that Kubeflow's operator passes for `spec`, with its defaults. Templates are saved in `folder`."""
    found = {f"{PREFIX}.driver.pod.name": "job-driver"}
    for role in ("driver", "executor"):
        found |= {f"spark.{role}.cores": "1", f"spark.{role}.memory": "1g"}
    if "dynamicAllocation" not in spec:
        found["spark.executor.instances"] = "1"
    found.update(mapped(spec, KEYS))
    for name, value in spec.get("dynamicAllocation", {}).items():
        key = name.replace("TrackingEnabled", "Tracking.enabled").replace("TrackingTimeout", "Tracking.timeout")
        found[f"spark.dynamicAllocation.{key}"] = text(value)
    for role, env_prefix in [("driver", f"{PREFIX}.driverEnv."), ("executor", "spark.executorEnv.")]:
        fields = spec.get(role, {})
        found.update(mapped(fields, ROLE_KEYS | {"envVars": env_prefix}, role))
        for name, source in fields.get("envSecretKeyRefs", {}).items():
            found[f"{PREFIX}.{role}.secretKeyRef.{name}"] = f"{source['name']}:{source['key']}"
        for secret in fields.get("secrets", []):
            found[f"{PREFIX}.{role}.secrets.{secret['name']}"] = secret["path"]
        if "template" in fields:
            template = folder / f"{role}.json"
            template.write_text(json.dumps({"apiVersion": "v1", "kind": "Pod", **fields["template"]}))
            found[f"{PREFIX}.{role}.podTemplateFile"] = str(template)
    return found


class Spark:
    """A JVM with Spark's classes. It ends when this process does."""

    def __init__(self) -> None:
        self.gateway = launch_gateway()
        self.jvm = self.gateway.jvm
        self.spark = self.jvm.org.apache.spark
        # The gateway was itself started by spark-submit, whose settings every later one would inherit.
        for key in list(self.jvm.System.getProperties().stringPropertyNames()):
            if key.startswith("spark."):
                self.jvm.System.clearProperty(key)
        self.client = self.jvm.io.fabric8.kubernetes.client.KubernetesClientBuilder().build()

    def submit(self, spec: Object, namespace: str, folder: Path) -> None:
        """Runs spark-submit for `spec`, in cluster mode."""
        conf = settings(spec, folder) | {
            f"{PREFIX}.namespace": namespace,
            f"{PREFIX}.submission.waitAppCompletion": "false",
        }
        args = ["--master", f"k8s://{self.client.getMasterUrl().toString()}", "--deploy-mode", "cluster"]
        args += ["--name", conf.get("spark.app.name", "job")]
        for flag, value in mapped(spec | spec.get("deps", {}), FLAGS):
            args += [flag, value]
        for key, value in conf.items():
            args += ["--conf", f"{key}={value}"]
        args += [spec["mainApplicationFile"], *spec.get("arguments", [])]
        array = self.gateway.new_array(self.jvm.String, len(args))
        for index, arg in enumerate(args):
            array[index] = arg
        self.spark.deploy.SparkSubmit().doSubmit(array)

    def read_properties(self, path: Path) -> dict[str, str]:
        """A properties file, as a driver reads it."""
        found = self.spark.util.Utils.getPropertiesFromFile(str(path))
        return dict(self.jvm.scala.jdk.javaapi.CollectionConverters.asJava(found))

    def executor(self, properties: dict[str, str]) -> Object:
        """The pod that a driver with these properties would create for its first executor."""
        conf = self.spark.SparkConf(False)
        for key, value in properties.items():
            conf.set(key, value)
        conf.setIfMissing(f"{PREFIX}.executor.podNamePrefix", "drivers-choice")
        profiles = companion(self.spark.resource, "ResourceProfile")
        profiles.clearDefaultProfile()
        nothing = self.jvm.scala.Option.empty()
        pod_conf = companion(self.spark.deploy.k8s, "KubernetesConf").createExecutorConf(
            conf, "1", properties["spark.app.id"], nothing, 0
        )
        secret_file = companion(self.spark.internal.config, "package").AUTH_SECRET_FILE()
        security = self.spark.SecurityManager(conf, nothing, secret_file)
        builder = self.spark.scheduler.cluster.k8s.KubernetesExecutorBuilder()
        built = builder.buildFromFeatures(
            pod_conf, security, self.client, profiles.getOrCreateDefaultProfile(conf)
        ).pod()
        as_json = self.jvm.io.fabric8.kubernetes.client.utils.Serialization.asJson
        pod: Object = json.loads(as_json(built.pod()))
        pod["spec"].setdefault("containers", []).append(json.loads(as_json(built.container())))
        return pod


def companion(package: Any, name: str) -> Any:
    """A Scala object."""
    return getattr(getattr(package, f"{name}$"), "MODULE$")
