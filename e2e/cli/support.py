"""Runs the command beside the API server of `e2e/apiserver`."""

import os
import subprocess

from e2e.harness.engine import invocation


def login():
    """The variables by which the command finds the API server."""
    assert os.environ.get("FIRESTEEL_TEST_APISERVER"), "run this as: e2e/apiserver pytest e2e/cli"
    return {"KUBECONFIG": os.environ["KUBECONFIG"]}


def firesteel(*arguments, stdin="", env=None):
    command = invocation(list(map(str, arguments)), {}, login() if env is None else env)
    return subprocess.run(**command, input=stdin, capture_output=True, timeout=120)


def succeed(*arguments, **options):
    """The stdout of a command that must succeed."""
    done = firesteel(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def fail(*arguments, **options):
    """The stderr of a command that must fail, and print no result."""
    done = firesteel(*arguments, **options)
    assert (done.returncode, done.stdout) == (1, ""), done.stderr
    return done.stderr


def manifest(name="job", **spec):
    header = {"apiVersion": "sparkoperator.k8s.io/v1beta2", "kind": "SparkApplication"}
    return {**header, "metadata": {"name": name}, "spec": {"type": "SQL", "sql": "SELECT 1", **spec}}
