"""The SQL shell and the progress bar, on a terminal."""

import subprocess

import pytest

from e2e.cli.support import fail, firesteel, succeed
from e2e.harness.application import ENDLESS_QUERY
from e2e.harness.terminal import on_terminal

PROMPT, UP, CTRL_C, CTRL_D = "sql> ", "\x1b[A", "\x03", "\x04"


def shell(home, *arguments):
    return on_terminal("sql", "--format=csv", *arguments, env={"HOME": str(home)})


def ask(terminal, keys, answer):
    terminal.until(PROMPT)
    terminal.type(keys)
    return terminal.until(answer)


@pytest.mark.parametrize(
    ("keys", "answer"),
    [
        ("SELECT 6 *\r7 AS n\r;\r", "n\r\n42\r\n"),
        ("SELECT length('a;\rb') AS n;\r", "n\r\n4\r\n"),
        ("SELECT 1 -- one;\r+ 1 /* two;\r*/ AS `a;\r`; -- done\r", '"a;\r\n"\r\n2\r\n'),
        ("SELECT 1 AS a; SELECT\r2 AS b;\r", "a\r\n1\r\n\r\nb\r\n2\r\n"),
    ],
)
def test_a_statement_ends_at_a_semicolon_that_the_parser_sees(tmp_path, keys, answer):
    with shell(tmp_path) as terminal:
        assert "error" not in ask(terminal, keys, answer)


@pytest.mark.parametrize("master", ["local[2]", "local-cluster[1,1,512]"])
def test_an_error_or_ctrl_c_ends_the_statement_and_not_the_session(tmp_path, master):
    with shell(tmp_path, f"--master={master}") as terminal:
        ask(terminal, "CREATE TEMP VIEW kept AS SELECT 7 AS n;\r", " s)")
        ask(terminal, "SELEC 1;\r", "PARSE_SYNTAX_ERROR")
        ask(terminal, "SELECT 1 / id FROM range(3);\r", "DIVIDE_BY_ZERO")
        ask(terminal, f"SELECT 'half{CTRL_C}", "\r\n")
        for query, sign in [(ENDLESS_QUERY, " running, "), ("SELECT id FROM range(1000000)", "\r\n100\r\n")]:
            ask(terminal, f"{query};\r", sign)
            terminal.type(CTRL_C)
            assert "999999" not in terminal.until("cancelled")
        ask(terminal, "SELECT sum(n + id) AS n FROM kept, range(2);\r", "n\r\n15\r\n")
        ask(terminal, "quit\r", "\r\n")
        assert terminal.process.wait() == 0


def test_history_outlives_the_shell_but_credentials_do_not(tmp_path):
    secrets = [
        "SET spark.hadoop.fs.s3a.secret.key=hunter2;",
        "SELEC * FROM csv.`s3a://id:hunter2@bucket/a`;",
        "CREAT TABLE t USING csv OPTIONS (password 'hunter2');",
        "SELECT aes_encrypt('a', 'hunter2');",
    ]
    with shell(tmp_path) as terminal:
        ask(terminal, "SELECT 20\r+ 22 AS n;\r", "42")
        for statement in secrets:
            ask(terminal, f"{statement}\r", "\x1b[?2004l")
        ask(terminal, UP, "aes_encrypt")
        terminal.type(CTRL_C)
        terminal.until("\r\n")
        ask(terminal, CTRL_D, "\r\n")
        assert terminal.process.wait() == 0
    history = tmp_path / ".local/state/firesteel/sql_history"
    assert "hunter2" not in history.read_text()
    assert history.stat().st_mode & 0o077 == 0
    with shell(tmp_path) as terminal:
        ask(terminal, f"{UP}\r", "n\r\n42\r\n")


def test_piped_stdin_is_a_script():
    assert succeed("sql", "--format=csv", stdin="\ufeffSELECT 1 AS a;\r\nSELECT 2 AS b", env={}) == "a\n1\n\nb\n2\n"
    assert "PARSE_SYNTAX_ERROR" in fail("sql", stdin="SELECT 1; SELEC 2;", env={})


def test_a_misspelt_setting_gets_a_warning():
    done = firesteel("sql", "--conf=spark.sql.shufle.partitions=1", "-e", "SELECT 1", env={})
    assert (done.returncode, "did you mean spark.sql.shuffle.partitions?" in done.stderr) == (0, True)


def test_long_work_shows_a_bar_on_a_terminal_and_none_in_a_pipe():
    arguments = ("sql", "--master=local[2]", "-e", "SELECT max(id % 7) FROM range(0, 1000000000000000, 1, 5)")
    with (
        on_terminal(*arguments, stdout=subprocess.PIPE) as piped,
        on_terminal(*arguments, "--conf=spark.ui.showConsoleProgress=false") as quiet,
        on_terminal(*arguments) as shown,
    ):
        assert "Stage 0 [" in shown.until("0/5 tasks, 2 running, 2s")
        for terminal in piped, quiet, shown:
            terminal.type(CTRL_C)
        assert [it.until("error: the driver was interrupted") for it in (piped, quiet)] == ["^C", "^C"]
        assert shown.until("error: the driver was interrupted").endswith("\x1b[2K"), "the bar is erased first"
