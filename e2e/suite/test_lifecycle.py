"""An application from `kubectl apply` to `kubectl delete`."""

from e2e.harness.application import ENDLESS_QUERY, HELLO_TABLE, Application
from e2e.harness.cluster import Object, await_deletion, inventory, kubectl
from e2e.harness.paths import EXAMPLES


def delete_and_expect(application: Application, before: dict[str, Object]) -> None:
    """Deletes an application as a user would, which must bring its namespace back to what it held `before`."""
    made = [found for uid, found in inventory().items() if uid not in before]
    assert {"SparkApplication", "Pod", "Secret"} <= {found["kind"] for found in made}
    kubectl("delete", "sparkapplication", application.name)
    await_deletion(made)
    assert inventory().keys() - before.keys() == set()


def test_hello_completes_and_leaves_nothing_behind() -> None:
    before = inventory()
    hello = Application.apply_file(EXAMPLES / "hello.yaml")
    status = hello.await_completion()

    assert list(status["executorState"].values()) == ["COMPLETED", "COMPLETED"]
    assert status["driverInfo"]["podName"] == "hello-driver"
    assert hello.tables() == [HELLO_TABLE]
    assert "COMPLETED" in kubectl("get", "sparkapplication", "hello")
    hello.await_no_executors()
    assert len(hello.pods("driver")) == 1

    delete_and_expect(hello, before)


def test_deleting_a_running_application_leaves_nothing_behind() -> None:
    before = inventory()
    application = Application.submit("endless", {"sql": ENDLESS_QUERY, "executor": {"instances": 2}})
    application.await_running_executors(2)
    delete_and_expect(application, before)


def test_deleting_the_driver_fails_the_application_and_removes_its_executors() -> None:
    application = Application.submit("orphaned", {"sql": ENDLESS_QUERY})
    application.await_running_executors(1)
    kubectl("delete", "pod", application.driver)
    assert application.await_end()["applicationState"]["state"] == "FAILED"
    application.await_no_executors()
