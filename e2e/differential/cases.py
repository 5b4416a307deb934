"""The specs that are sent both ways. Each is merged into BASE."""

from e2e.harness.cluster import Object

BASE: Object = {
    "type": "Scala",
    "sparkVersion": "4.1.3",
    "image": "spark:1",
    "mainClass": "example.Main",
    "mainApplicationFile": "local:///app/main.jar",
}
PYTHON: Object = {"type": "Python", "mainClass": None, "mainApplicationFile": "local:///app/main.py"}
TEXT = ["a b", "k=v", "#!:", "back\\slash\\n", "two\nlines", "tab\there", "é語🔥", "", "--conf", "'\"`"]


def both(**fields: object) -> Object:
    """The same fields in both roles."""
    return {"driver": fields, "executor": fields}


def conf(settings: dict[str, str]) -> Object:
    """`sparkConf`. A key with ROLE in it is set for both roles."""
    roles = ("driver", "executor")
    return {"sparkConf": {key.replace("ROLE", role): value for key, value in settings.items() for role in roles}}


def volume(name: str, path: str, /, **options: str) -> dict[str, str]:
    """The settings that give both roles the volume `name`, which is `<type>.<name>`."""
    prefix = f"spark.kubernetes.ROLE.volumes.{name}"
    return {f"{prefix}.mount.path": path} | {f"{prefix}.options.{key}": value for key, value in options.items()}


def with_template(role: str) -> Object:
    """A template, and fields that replace some of it."""
    template = {
        "metadata": {"labels": {"from": "template"}, "annotations": {"note": "template"}},
        "spec": {
            "tolerations": [{"key": "spot", "operator": "Exists"}],
            "nodeSelector": {"disk": "ssd"},
            "hostAliases": [{"ip": "10.0.0.1", "hostnames": ["db"]}],
            "securityContext": {"fsGroup": 185},
            "initContainers": [{"name": "fetch", "image": "fetch:1"}],
            "volumes": [{"name": "spark-local-dir-fast", "emptyDir": {}}],
            "containers": [
                {
                    "name": f"spark-kubernetes-{role}",
                    "command": ["/opt/wrapper"],
                    "env": [{"name": "A", "value": "template"}],
                    "ports": [{"name": "metrics", "containerPort": 8090}],
                    "resources": {"limits": {"ephemeral-storage": "1Gi", "memory": "1Mi"}},
                    "volumeMounts": [{"name": "spark-local-dir-fast", "mountPath": "/fast"}],
                },
                {"name": "side", "image": "side:1"},
            ],
        },
    }
    return {"template": template, "labels": {"from": "field"}, "envVars": {"A": "field"}}


CASES: dict[str, Object] = {
    "scala": {},
    "java-arguments": {"type": "Java", "arguments": TEXT},
    "class-in-image": {"mainApplicationFile": "spark-internal"},
    "remote-jar": {"mainApplicationFile": "https://example.invalid/main.jar"},
    "python": PYTHON | {"pythonVersion": "3", "arguments": ["10"]},
    "python-by-extension": PYTHON | {"type": "Scala"} | both(memory="4g"),
    "python-interpreters": PYTHON | conf({"spark.pyspark.python": "/a", "spark.pyspark.driver.python": "/b"}),
    "python-one-interpreter": PYTHON | conf({"spark.pyspark.python": "/venv/bin/python"}),
    "python-memory": PYTHON | conf({"spark.executor.pyspark.memory": "300m"}),
    "python-memory-unused": conf({"spark.executor.pyspark.memory": "300m"}),
    "r": {"type": "R", "mainClass": None, "mainApplicationFile": "local:///app/main.R"} | both(memory="3g"),
    "small-memory": both(memory="512m"),
    "large-memory": both(memory="37g"),
    "overhead": both(memory="2g", memoryOverhead="1g"),
    "overhead-factor": PYTHON | {"memoryOverheadFactor": "0.23"} | both(memory="7777m"),
    "role-overhead-factor": {"memoryOverheadFactor": "0.9"}
    | conf({"spark.ROLE.memory": "10g", "spark.ROLE.memoryOverheadFactor": "0.15"}),
    "least-overhead": conf({"spark.ROLE.minMemoryOverhead": "700m"}),
    "off-heap": conf({"spark.memory.offHeap.enabled": "true", "spark.memory.offHeap.size": "1500m"}),
    "cores": both(cores=3, coreRequest="1500m", coreLimit="4"),
    "gpus": conf(
        {
            "spark.ROLE.resource.gpu.amount": "2",
            "spark.ROLE.resource.gpu.vendor": "nvidia.com",
            "spark.task.resource.gpu.amount": "1",
        }
    ),
    "images": {"imagePullPolicy": "Always", "imagePullSecrets": ["one", "two"]}
    | {"driver": {"image": "driver:1"}, "executor": {"image": "executor:1"}},
    "latest-image": {"image": "spark:latest"},
    "driver-account": {"driver": {"serviceAccount": "first"}},
    "accounts": {"driver": {"serviceAccount": "first"}, "executor": {"serviceAccount": "second"}},
    "metadata": both(labels={"team": "a", "example.com/b": ""}, annotations={"note": "x y", "id": "{{APP_ID}}"}),
    "names": {"driver": {"podName": "my.driver"}}
    | conf({"spark.app.name": " My ETL_job (é) #2 ", "spark.kubernetes.executor.podNamePrefix": "mine"}),
    "env": both(
        envVars={f"V{index}": text for index, text in enumerate(TEXT)},
        envSecretKeyRefs={"KEY": {"name": "keys", "key": "first"}},
    ),
    "credential-in-env": both(envVars={"DB_PASSWORD": "hunter2"}),
    "conf-text": conf({f"spark.text.{index} {text}".replace("=", ""): text for index, text in enumerate(TEXT)}),
    "secrets": both(secrets=[{"name": "tls", "path": "/tls", "secretType": "Generic"}]),
    "java-options": both(javaOptions='-Da=b -Dquoted="c d" -XX:+UseG1GC'),
    "hadoop-conf": {"hadoopConf": {"fs.s3a.endpoint": "http://store.invalid", "fs.s3a.secret.key": "hunter2"}},
    "proxy-user": {"proxyUser": "alice"},
    "jars-and-files": {
        "deps": {
            "jars": ["local:///a.jar", "local:///b.jar"],
            "files": ["local:///c"],
            "archives": ["local:///d.zip#d"],
        }
    },
    "python-files": PYTHON | {"deps": {"pyFiles": ["local:///a.py", "local:///b.zip"], "jars": ["local:///c.jar"]}},
    "repositories": {"deps": {"repositories": ["https://example.invalid"], "excludePackages": ["a:b", "c:d"]}},
    "dynamic-allocation": {
        "dynamicAllocation": {
            "enabled": True,
            "initialExecutors": 2,
            "minExecutors": 1,
            "maxExecutors": 5,
            "shuffleTrackingEnabled": True,
            "shuffleTrackingTimeout": 60000,
        }
    },
    "executors": {"executor": {"instances": 7, "deleteOnTermination": False}},
    "placement": {"nodeSelector": {"zone": "1", "pool": "any"}}
    | conf({"spark.kubernetes.ROLE.node.selector.pool": "spot", "spark.kubernetes.scheduler.name": "packer"}),
    "role-scheduler": conf({"spark.kubernetes.scheduler.name": "a", "spark.kubernetes.driver.scheduler.name": "b"}),
    "ports": conf(
        {
            "spark.driver.port": "7001",
            "spark.driver.blockManager.port": "7002",
            "spark.ui.port": "7003",
            "spark.connect.grpc.binding.port": "7004",
        }
    ),
    "service": {"driver": {"serviceLabels": {"a": "b"}, "serviceAnnotations": {"c": "d e"}}}
    | conf({"spark.kubernetes.driver.service.ipFamilyPolicy": "PreferDualStack"}),
    "master": {"driver": {"kubernetesMaster": "https://api.invalid:6443"}},
    "local-dirs": conf({"spark.local.dir": "/a,/b", "spark.kubernetes.local.dirs.tmpfs": "true"}),
    "volumes": conf(
        volume("emptyDir.spark-local-dir-1", "/spill", medium="Memory", sizeLimit="1Gi")
        | volume("hostPath.host", "/host", path="/mnt", type="Directory")
        | volume("nfs.share", "/share", path="/export", server="nfs.invalid")
        | volume("persistentVolumeClaim.data", "/data", claimName="big")
        | {"spark.kubernetes.ROLE.volumes.persistentVolumeClaim.data.mount.subPath": "part"}
        | {"spark.kubernetes.ROLE.volumes.persistentVolumeClaim.data.mount.readOnly": "true"}
    ),
    "claims-on-demand": conf(
        volume("persistentVolumeClaim.scratch", "/scratch", claimName="OnDemand", storageClass="fast", sizeLimit="5Gi")
    ),
    "hadoop-files": conf({"spark.kubernetes.hadoop.configMapName": "hadoop"}),
    "kerberos": conf(
        {
            "spark.kubernetes.kerberos.krb5.configMapName": "krb",
            "spark.kubernetes.kerberos.tokenSecret.name": "tokens",
            "spark.kubernetes.kerberos.tokenSecret.itemKey": "hdfs",
        }
    ),
    "decommission": conf({"spark.decommission.enabled": "true", "spark.kubernetes.allocation.batch.size": "9"}),
    "templates": {role: with_template(role) for role in ("driver", "executor")},
}
