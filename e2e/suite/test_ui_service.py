"""A native driver's REST API, through the Service that the operator gives it."""

import json

from e2e.harness.application import Application
from e2e.harness.cluster import await_object, engine_image, kubectl

CLIENT = """
import json, sys, time, urllib.request

def get(path):
    return json.load(urllib.request.urlopen(f"http://{sys.argv[1]}/api/v1/{path}", timeout=2))

while True:
    try:
        [application] = get("applications")
        if len(executors := get(f"applications/{application['id']}/executors")) == 2:
            sys.exit(print(json.dumps([application, executors])))
    except OSError:
        pass  # The Service has no endpoint yet.
    time.sleep(0.2)
"""


def test_the_address_in_the_status_leads_to_the_driver() -> None:
    spec = {"type": "SQL", "sql": "SELECT max(hash(id)) FROM range(1000000000000000)", "sparkUIOptions": {}}
    application = Application.submit("watched", spec | {"executor": {"coreRequest": "50m", "coreLimit": "100m"}})
    application.await_running_executors(1)
    status = await_object("sparkapplication", "watched", lambda _: True)["status"]
    info = status["driverInfo"]
    assert (info["webUIServiceName"], info["webUIPort"]) == ("watched-ui-svc", 4040)

    image = engine_image().replace(":", "-python:")
    flags = ["--rm", "--attach", "--quiet", "--restart=Never", f"--image={image}", "--image-pull-policy=Never"]
    output = kubectl("run", "reader", *flags, "--command", "--", "python3", "-c", CLIENT, info["webUIAddress"])
    found, [_, executor] = json.loads(output.splitlines()[-1])
    assert (found["id"], found["name"]) == (status["sparkApplicationId"], "watched")
    assert executor["node"] == application.pods("executor")[0]["spec"]["nodeName"]
