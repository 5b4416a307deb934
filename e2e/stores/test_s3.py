"""Reading and writing S3, on a real server."""

import json
import ssl
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from http.server import ThreadingHTTPServer
from pathlib import Path

import pytest

from e2e.harness.engine import failure, rows, run_sql
from e2e.harness.process import run
from e2e.harness.s3 import (
    ACCESS_KEY,
    FAULTS,
    SECRET_KEY,
    Handler,
    S3Server,
    faulty_proxy,
    hadoop_conf,
    s3_server,
    serving,
)

PROCESSES = "local-cluster[2,1,512]"
COUNT = "SELECT count(*) FROM text.`s3a://lake/two`"
KEYS = hadoop_conf(S3Server.endpoint)


def as_spark(keys: dict[str, str]) -> dict[str, str]:
    return {f"spark.hadoop.{key}": value for key, value in keys.items()}


CONF = as_spark(KEYS)
NO_CREDENTIALS = {key: value for key, value in CONF.items() if not key.endswith(".key")}


@pytest.fixture(scope="module")
def s3(tmp_path_factory: pytest.TempPathFactory) -> Iterator[S3Server]:
    with s3_server(tmp_path_factory.mktemp("s3")) as server:
        server.put("two/a.txt", b"1\n2\n")
        yield server


def test_awkward_partitions_make_the_round_trip_between_processes(s3: S3Server) -> None:
    values = ["a b", "50%", "x/y=z", "é+&?#", "a:b*[c]"]
    script = f"""
        CREATE TABLE t USING parquet PARTITIONED BY (p) LOCATION 's3a://lake/round trip' AS
          SELECT * FROM range(1000), VALUES {", ".join(f"('{value}')" for value in values)} v(p);
        SELECT p, sum(id) FROM parquet.`s3://lake/round trip` WHERE p <> 'a b' GROUP BY p ORDER BY p"""
    assert rows(run_sql("-e", script, conf=CONF, master=PROCESSES)) == [[p, "499500"] for p in sorted(values[1:])]
    names = {key.partition("/")[0] for key in s3.keys("round trip")}
    assert names == {"_SUCCESS", "p=a b", "p=50%25", "p=x%2Fy%3Dz", "p=é+&%3F%23", "p=a%3Ab%2A%5Bc%5D"}
    pattern = "SELECT count(*), min(input_file_name()) FROM parquet.`s3a://lake/round*/p={a b,50*}/*.parquet`"
    [[count, name]] = rows(run_sql("-e", pattern, conf=CONF))
    assert count == "2000"
    assert name.startswith("s3a://lake/round%20trip/p=50%2525/part-")


def test_long_listings_throttling_and_dropped_connections_are_survived(s3: S3Server) -> None:
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda n: s3.put(f"many/{n}.txt", f"{n}\n".encode()), range(1100)))
    # Each large file has several parts, and is read in several ranges by several tasks.
    script = """
        CREATE TABLE lines USING text LOCATION 's3a://lake/lines' AS
          SELECT concat(id, repeat(' ', 1000)) AS value FROM range(0, 20000, 1, 1);
        CREATE TABLE big USING parquet OPTIONS (compression 'none', 'parquet.block.size' '5000000')
          LOCATION 's3a://lake/big' AS SELECT value FROM lines;
        INSERT OVERWRITE lines SELECT value FROM text.`s3a://lake/many`;
        SELECT count(*), sum(bigint(trim(value))) FROM big
          UNION ALL SELECT count(*), sum(bigint(value)) FROM lines"""
    with faulty_proxy(rate=0.03) as (endpoint, counts):
        # With no second attempt at a task, each fault has to be survived where it happens.
        done = run_sql("-e", script, conf=as_spark(hadoop_conf(endpoint)), master="local[2,1]")
    assert rows(done) == [["20000", str(sum(range(20000)))], ["1100", str(sum(range(1100)))]]
    kinds = ["GET", "GET list-type", "PUT", "PUT copy", "PUT uploadId", "POST uploads", "POST uploadId", "POST delete"]
    assert [(kind, fault) for kind in kinds for fault in FAULTS if not counts[kind, fault]] == []


@pytest.mark.usefixtures("s3")
def test_keys_come_from_settings_options_and_the_environment() -> None:
    wrong = CONF | {"spark.hadoop.fs.s3a.secret.key": "wrong"}
    options = ", ".join(f"'{key}' '{value}'" for key, value in KEYS.items())
    env = {"AWS_ACCESS_KEY_ID": ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": f"{SECRET_KEY}\n"}
    view = f"CREATE TEMPORARY VIEW v USING text OPTIONS (path 's3a://lake/two', {options}); SELECT count(*) FROM v"
    bare_endpoint = as_spark({"fs.s3a.endpoint": "127.0.0.1:8333", "fs.s3a.connection.ssl.enabled": "false"})
    for done in [
        run_sql("-e", COUNT, conf=wrong | {"spark.hadoop.fs.s3a.bucket.lake.secret.key": SECRET_KEY}),
        run_sql("-e", f"SET fs.s3a.secret.key={SECRET_KEY}; {COUNT}", conf=wrong),
        run_sql("-e", view, conf=wrong),
        run_sql("-e", COUNT, conf=bare_endpoint, env=env),
        run_sql("-e", COUNT, env=env | {"AWS_ENDPOINT_URL": S3Server.endpoint}),
        run_sql("-e", COUNT, conf=CONF, env=env | {"AWS_SECRET_ACCESS_KEY": "wrong", "AWS_SESSION_TOKEN": "stale"}),
    ]:
        assert rows(done)[-1] == ["2"], done.args
        assert SECRET_KEY not in done.stdout + done.stderr


class TokenService(Handler):
    """Stands in for AWS STS and for the EKS Pod Identity agent. Each gives keys for the pod's token."""

    def do_POST(self) -> None:
        keys = f"<AccessKeyId>{ACCESS_KEY}</AccessKeyId><SecretAccessKey>{SECRET_KEY}</SecretAccessKey>"
        keys = f"<Credentials>{keys}<SessionToken/><Expiration>2999-01-01T00:00:00Z</Expiration></Credentials>"
        name = "AssumeRoleWithWebIdentity"
        body = f"<{name}Response><{name}Result>{keys}</{name}Result></{name}Response>"
        self.reply(200 if "WebIdentityToken=pod-token" in self.path else 403, body.encode())

    def do_GET(self) -> None:
        keys = {
            "AccessKeyId": ACCESS_KEY,
            "SecretAccessKey": SECRET_KEY,
            "Token": "",
            "Expiration": "2999-01-01T00:00:00Z",
        }
        self.reply(200 if self.headers["Authorization"] == "pod-token" else 403, json.dumps(keys).encode())


@pytest.mark.usefixtures("s3")
def test_a_pods_token_is_exchanged_for_keys(tmp_path: Path) -> None:
    token, key, certificate = tmp_path / "token", tmp_path / "key.pem", tmp_path / "certificate.pem"
    token.write_text("pod-token")
    extensions = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]
    run("openssl", "req", "-x509", "-nodes", "-subj", "/CN=sts", *extensions, "-keyout", key, "-out", certificate)
    tls, secure = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ThreadingHTTPServer(("127.0.0.1", 0), TokenService)
    tls.load_cert_chain(certificate, key)
    secure.socket = tls.wrap_socket(secure.socket, server_side=True)
    with serving(secure) as sts, serving(ThreadingHTTPServer(("127.0.0.1", 0), TokenService)) as agent:
        service_account = {
            "AWS_WEB_IDENTITY_TOKEN_FILE": str(token),
            "AWS_ROLE_ARN": "arn:aws:iam::1:role/test",
            "AWS_ENDPOINT_URL_STS": f"https://127.0.0.1:{sts}",
            "SSL_CERT_FILE": str(certificate),
        }
        pod_identity = {
            "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE": str(token),
            "AWS_CONTAINER_CREDENTIALS_FULL_URI": f"http://127.0.0.1:{agent}",
            # As in an image that has no certificates.
            "SSL_CERT_FILE": "/dev/null",
        }
        for env in [service_account, pod_identity]:
            assert rows(run_sql("-e", COUNT, conf=NO_CREDENTIALS, env=env, master=PROCESSES)) == [["2"]]


class Echo(Handler):
    """Repeats the request in its refusal, as S3 does when a signature is wrong."""

    def do_GET(self) -> None:
        reason = f"<Code>SignatureDoesNotMatch</Code><Message>{self.headers['x-amz-security-token']}</Message>"
        self.reply(403, f"<Error>{reason}<CanonicalRequest>{self.headers}</CanonicalRequest></Error>".encode())

    do_HEAD = do_GET


@pytest.mark.usefixtures("s3")
def test_errors_name_the_cause_and_never_the_credentials() -> None:
    session_token = "a-session-token"
    with serving(ThreadingHTTPServer(("127.0.0.1", 0), Echo)) as port:
        echo = {"endpoint": f"http://127.0.0.1:{port}", "session.token": session_token}
        for sql, keys, cause in [
            (COUNT, {"secret.key": f"{SECRET_KEY}x"}, "SignatureDoesNotMatch"),
            (COUNT, echo, "SignatureDoesNotMatch"),
            (COUNT, {"endpoint": "http://127.0.0.1:1", "retry.limit": "1"}, "Connection refused"),
            (COUNT, {"endpoint": f"http://{ACCESS_KEY}:{SECRET_KEY}@127.0.0.1:1"}, "fs.s3a.endpoint must be"),
            (COUNT, {"access.key": ""}, "Set both"),
            (COUNT, {"aws.credentials.provider": "a.b.AssumedRoleCredentialProvider"}, "AssumedRole"),
            (COUNT.replace("lake", f"{ACCESS_KEY}:{SECRET_KEY}@lake"), {}, "no credentials in it"),
            (COUNT.replace("lake", "absent"), {}, "NoSuchBucket"),
            (COUNT.replace("two", "tw"), {}, "[PATH_NOT_FOUND] Path does not exist: s3a://lake/tw."),
            (COUNT.replace("text", "parquet"), {}, "s3a://lake/two/a.txt. Could not read the Parquet footer"),
        ]:
            conf = CONF | {f"spark.hadoop.fs.s3a.{key}": value for key, value in keys.items()}
            said = failure(run_sql("-v", "-e", sql, conf=conf, env={"RUST_LOG": "trace"}))
            assert cause in said
            assert [secret for secret in (ACCESS_KEY, SECRET_KEY, session_token) if secret in said] == []


@pytest.mark.usefixtures("s3")
def test_plans_and_descriptions_show_no_credentials() -> None:
    options = ", ".join(f"'{key}' '{value}'" for key, value in KEYS.items())
    script = f"""CREATE TABLE t USING text OPTIONS ({options}) LOCATION 's3a://lake/two';
        DESCRIBE EXTENDED t; SELECT count(*) FROM t"""
    done = run_sql("-v", "-e", script, env={"RUST_LOG": "trace"}, master=PROCESSES)
    assert rows(done)[-1] == ["2"]
    assert [secret for secret in (ACCESS_KEY, SECRET_KEY) if secret in done.stdout + done.stderr] == []


def test_a_table_with_a_log_is_not_read_as_parquet(s3: S3Server) -> None:
    s3.put("logs/delta/_delta_log/0.json", b"{}")
    s3.put("logs/iceberg/metadata/v1.metadata.json", b"{}")
    for name in ["delta", "iceberg"]:
        s3.put(f"logs/{name}/data/p=1/a.parquet", b"PAR1")
        for path in [name, f"{name}/data/p=1", f"{name}/data/*/*.parquet"]:
            said = failure(run_sql("-e", f"SELECT * FROM parquet.`s3a://lake/logs/{path}`", conf=CONF))
            assert f"{name.title()} tables" in said


def test_a_script_may_be_in_the_store(s3: S3Server) -> None:
    s3.put("jobs/count.sql", COUNT.encode())
    assert rows(run_sql("-f", "s3a://lake/jobs/count.sql", conf=CONF)) == [["2"]]
    assert "s3a://lake/jobs/absent.sql" in failure(run_sql("-f", "s3a://lake/jobs/absent.sql", conf=CONF))
