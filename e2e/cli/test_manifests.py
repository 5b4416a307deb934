"""What needs no cluster: `render`, `submit --dry-run` and completions."""

import json

import pytest
import yaml

from e2e.cli.support import fail, firesteel, manifest, succeed
from e2e.harness.command import SUBMIT
from e2e.harness.paths import EXAMPLES
from e2e.harness.process import run

IMAGE = "--conf=spark.kubernetes.container.image=spark:4"


def render(*objects):
    return json.loads(succeed("render", "-ojson", stdin=yaml.safe_dump_all(objects), env={}))["items"]


def test_every_example_gives_a_driver_and_an_executor():
    files = sorted(EXAMPLES.glob("*.yaml"))
    pods = list(yaml.safe_load_all(succeed("render", *files, "--namespace=team", env={})))
    assert [pod["metadata"]["labels"]["spark-role"] for pod in pods] == ["driver", "executor"] * len(files)
    assert {pod["metadata"]["namespace"] for pod in pods} == {"team"}


def test_schedules_servers_lists_and_config_maps_are_understood():
    defaults = {"spark-defaults.conf": "spark.driver.memory 10g"}
    config_map = {"kind": "ConfigMap", "metadata": {"name": "conf"}, "data": defaults}
    scheduled = manifest("nightly") | {"kind": "ScheduledSparkApplication"}
    scheduled["spec"] = {"schedule": "@daily", "template": manifest(sparkConfigMap="conf")["spec"]}
    connect = {"apiVersion": "sparkoperator.k8s.io/v1alpha1", "kind": "SparkConnect", "metadata": {"name": "shared"}}
    pods = render(config_map, {"kind": "List", "items": [scheduled, connect | {"spec": {"engine": "Native"}}]}, None)
    assert [pod["metadata"]["name"] for pod in pods[::2]] == ["nightly-driver", "shared-server"]
    assert pods[0]["spec"]["containers"][0]["resources"]["limits"]["memory"] == "11264Mi"


def test_no_credential_is_rendered():
    env = [{"name": "DB_PASSWORD", "value": "hunter2"}, {"name": "URL", "value": "https://me:hunter2@host/"}]
    role = {"env": env, "sidecars": [{"name": "side", "env": env, "args": ["--token=hunter2"]}]}
    conf = {"fs.s3a.secret.key": "hunter2"}
    assert "hunter2" not in str(render(manifest(sql="SELECT 'hunter2'", hadoopConf=conf, driver=role, executor=role)))


def test_a_manifest_as_people_save_it_gives_the_same():
    text = (EXAMPLES / "hello.yaml").read_text()
    saved = "\ufeff---\r\n" + text.replace("\n", "  \r\n") + "\r\n---\r\n"
    assert succeed("render", stdin=saved, env={}) == succeed("render", "-f", "-", stdin=text, env={})


@pytest.mark.parametrize(
    ("document", "words"),
    [
        (manifest(executor={"instance": 2}), ["spec.executor.instance (did you mean instances?)"]),
        (manifest(volumes=[{"name": "a", "emptydir": {}}]), ["spec.volumes[0].emptydir"]),
        (manifest(executor={"memory": "2Gi"}), ["spark.executor.memory", "To fix: write 2g for 2Gi"]),
        (manifest(sparkConf={"spark.task.cpus": 2}), ["spark.task.cpus", "expected a string"]),
        (manifest(type="sql"), ["spec.type", "SQL"]),
        (manifest() | {"kind": "SparkAplication"}, ["did you mean SparkApplication?"]),
        (manifest() | {"apiVersion": "v1"}, ["sparkoperator.k8s.io/v1beta2"]),
        (manifest() | {"metadata": {}}, ["metadata.name"]),
        (manifest("My_Job"), ["metadata.name", "lower-case"]),
        ({"Kind": "SparkApplication"}, ["kind is missing"]),
        ({"kind": "Pod"}, ["no SparkApplication"]),
        ("words", ["stdin", "document 1"]),
    ],
)
def test_render_names_the_mistake(document, words):
    error = fail("render", stdin=json.dumps(document), env={})
    assert [word for word in words if word not in error] == [], error


def test_render_warns_of_what_would_have_no_effect():
    document = manifest(sparkConf={"spark.executor.memroy": "2g"}, driver={"template": {"spec": {"nodeNam": "a"}}})
    done = firesteel("render", stdin=json.dumps(document), env={})
    assert done.returncode == 0
    assert "did you mean spark.executor.memory?" in done.stderr
    assert "driver.template.spec.nodeNam" in done.stderr


def dry_run(*arguments):
    """The spec that `submit` would create, which the operator must accept."""
    application = json.loads(succeed(*SUBMIT, "--dry-run", "-ojson", *arguments, env={}))
    assert len(render(application)) == 2
    return application["spec"]


def test_a_spark_submit_command_becomes_its_manifest(tmp_path):
    template, notes = tmp_path / "pod.yaml", tmp_path / "notes.txt"
    template.write_text("apiVersion: v1\nkind: Pod\nspec: {priorityClassName: high, containers: []}")
    notes.write_text("notes")
    conf = {
        "authenticate.driver.serviceAccountName": "spark",
        "authenticate.submission.oauthToken": "hunter2",
        "executor.podTemplateFile": template,
        "submission.waitAppCompletion": "false",
        "namespace": "team",
    }
    flags = ["--name=9 Lives!", "--class=a.Main", "--jars=s3a://b/x.jar,local:///y.jar", f"--files={notes}#n"]
    flags += ["--driver-java-options", "-Da=b", "--num-executors=3", IMAGE]
    flags += [f"--conf=spark.kubernetes.{key}={value}" for key, value in conf.items()]
    spec = dry_run(*flags, "local:///app.jar", "--name", "")
    [upload] = spec["driver"].pop("secrets")
    assert upload["name"].startswith("spark-9-lives-")
    assert spec == {
        "type": "Java",
        "image": "spark:4",
        "mainClass": "a.Main",
        "mainApplicationFile": "local:///app.jar",
        "arguments": ["--name", ""],
        "driver": {"serviceAccount": "spark"},
        "executor": {"template": {"spec": {"priorityClassName": "high", "containers": []}}},
        "sparkConf": {
            "spark.app.name": "9 Lives!",
            "spark.driver.extraJavaOptions": "-Da=b",
            "spark.executor.instances": "3",
            "spark.files": f"{upload['path']}/notes.txt#n",
            "spark.jars": "s3a://b/x.jar,local:///y.jar",
        },
    }


def test_sql_goes_inline_and_an_image_chooses_pythons_engine(tmp_path):
    (tmp_path / "job.sql").write_text("SELECT 'é'")
    assert dry_run(tmp_path / "job.sql")["sql"] == "SELECT 'é'"
    assert dry_run("s3a://bucket/job.sql")["mainApplicationFile"] == "s3a://bucket/job.sql"
    choices = [[], [IMAGE], [IMAGE, "--engine=native"]]
    assert [dry_run(*flags, "local:///job.py")["engine"] for flags in choices] == ["Native", "Spark", "Native"]


def test_what_cannot_be_submitted_is_refused_with_its_cure(tmp_path):
    (tmp_path / "big.jar").write_bytes(bytes(2 << 20))
    for arguments, words in [
        ([IMAGE, tmp_path / "big.jar"], ["cannot upload", "big.jar", "1 MiB", "object store", "local:///"]),
        (["/opt/job.py"], ["/opt/job.py on this machine", "local:///"]),
        (["local:///app.jar"], ["spark.kubernetes.container.image"]),
        (["--jars=a.jar", "local:///job.sql"], ["--jars"]),
        (["--engine=spark", "local:///job.sql"], ["--engine"]),
        (["local:///job"], [".sql, .py"]),
        (["--kill=default:job-driver"], ["firesteel kill"]),
    ]:
        error = fail(*SUBMIT, *arguments, env={})
        assert [word for word in words if word not in error] == [], error


def test_bash_completes_commands_and_flags():
    script = succeed("completions", "bash", env={})
    for words, expected in [("firesteel sta", "status"), ("firesteel list --all", "--all-namespaces")]:
        *_, previous, current = words.split()
        complete = f"COMP_WORDS=({words}); COMP_CWORD={words.count(' ')}; _firesteel firesteel {current} {previous}"
        assert run("bash", stdin=f'{script}\n{complete}; echo "${{COMPREPLY[@]}}"').stdout.strip() == expected
