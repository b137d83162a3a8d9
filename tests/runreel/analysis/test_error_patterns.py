import random

import pytest

from runreel.analysis.error_lines import error_line, reason_of
from runreel.analysis.error_patterns import digest_of, pattern_of
from runreel.analysis.tool_details import ToolDetails
from tests.people import tool

SAME = [
    ("Order 1234 not found", "Order 98 not found"),
    ("Order ORD-1234 not found", "Order ORD-A9X2 not found"),
    ("Order #12 not found", "Order #404 not found"),
    ("Order 404 not found", "Order 17 not found"),
    ("Customer cus_Nffr8eDdE timed out after 30s", "Customer cus_QhXkzLmP timed out after 1.5s"),
    ("Customer cus_NffrFeUfNV missing", "Customer cus_9s6XKzkNRi missing"),
    ("user 3f2b8c1e-7a4d-4e2b-9c1a-0b1c2d3e4f5a has no cart", "user deadbeef-aaaa-bbbb-cccc-abcdefabcdef has no cart"),
    ("commit a1b2c3d not found", "commit deadbee not found"),
    ("commit a1b2c3d not found", "commit 1234567 not found"),
    ("Timeout after 500 ms", "Timeout after 30000 ms"),
    ("Timeout after 500ms", "Timeout after 2 seconds"),
    ("Expected 3 rows, got 500", "Expected 7 rows, got 12"),
    ("Expected 3 rows but received 404 rows", "Expected 7 rows but received 12 rows"),
    ("500 rows were rejected", "17 rows were rejected"),
    ("Import failed with 400 errors", "Import failed with 2 errors"),
    ("Amount $1,234.50 exceeds limit $1,000", "Amount $12 exceeds limit $10.00"),
    ("connect ECONNREFUSED 10.0.0.1:5432", "connect ECONNREFUSED 192.168.1.20:6543"),
    ("connect ECONNREFUSED ::1:5432", "connect ECONNREFUSED 127.0.0.1:6543"),
    ("connect to [2001:db8::ff00:42]:443 failed", "connect to [fe80::abcd:ef]:80 failed"),
    (
        "FileNotFoundError: [Errno 2] No such file or directory: '/tmp/a b/c.txt'",
        "FileNotFoundError: [Errno 2] No such file or directory: 'Makefile'",
    ),
    ("Cannot open C:\\Users\\ann\\a.txt for reading", "Cannot open /home/bob/x for reading"),
    ("Cannot open C:\\Program Files\\App\\a.txt for reading", "Cannot open D:\\x\\b.dat for reading"),
    ("File not found: /home/a/My Documents/x.txt", "File not found: README.md"),
    ("File not found: Makefile", "File not found: src/a.py"),
    ("File not found: .env", "File not found: src/a.py"),
    ("cannot read notes.rst now", "cannot read src/App.vue now"),
    ("Token expired at 2026-03-01T10:00:00Z", "Token expired at 2026-12-11 23:59:01.123+05:30"),
    ("Token expired at Mon, 02 Mar 2026 10:00:00 GMT", "Token expired at Tue Dec 15 09:01:02 2026"),
    ("No slot on 03/04/2026", "No slot on 12/25/2026"),
    ("No slot on March 3, 2026 at 9am", "No slot on May 12, 2026 at 10:30 PM"),
    ("No slot on Monday", "No slot on Friday"),
    ("Rate limit. Retry in 20s. (request id: req_abcDEFghi)", "Rate limit. Retry in 1m30s. (request id: req_011CKz)"),
    ("<Foo object at 0x7f3a2b> is not callable", "<Foo object at 0xdeadbeef> is not callable"),
    (
        "404 Client Error: Not Found for url: https://a.com/x/1?q=2",
        "404 Client Error: Not Found for url: https://b.org/y",
    ),
    ("No account for ann@example.com", "No account for bob.b+x@corp.io"),
    ("订单 123 不存在", "订单 98765 不存在"),
    ("订单123不存在", "订单A77不存在"),
    ("找不到文件/tmp/数据/一.txt", "找不到文件/var/b.log"),
    ("KeyError: 17", "KeyError: 404"),
    ("KeyError: 'user_17'", "KeyError: 'user_99'"),
    ("AssertionError: 500 != 13", "AssertionError: 8 != 2"),
    ("RuntimeError('down')", "RuntimeError: down"),
    ("Error: File does not exist.", "File does not exist. Note: your current working directory is /a/b."),
    ("2026-01-01 10:00:00,123 ERROR db down", "2026-02-01 11:00:00,999 ERROR db down"),
    ("The following part requires approval: tee a", "The following parts require approval: rm -r x, ls"),
    (
        "No replacement was performed, old_str `a` did not appear verbatim in /a.c.",
        "No replacement was performed, old_str `a\nb` did not appear verbatim in /b.c.",
    ),
    ("pod web-7d9f8b6c5-xkqzp crashed", "pod web-5c6b7a8d9-a1b2c crashed"),
    ("Took 1e-05 s, 95% used", "Took 2.5 s, 100% used"),
    ("Request abcdefab timed out", "Request 12ab34cd timed out"),
    ("1 file failed", "3 files failed"),
    ("Gave up after 1 retry", "Gave up after 3 retries"),
    ("the 1st attempt failed", "the 22nd attempt failed"),
    (
        '{"error":{"message":"No such order 12","code":"not_found"},"request_id":"abc"}',
        '{"error":{"message":"No such order 9","code":"not_found"},"request_id":"zzz"}',
    ),
    ("Command 'x' timed out after 30 seconds", "Command 'x' timed out after 1 second"),
    ("Booking QXZRTB is cancelled", "Booking AB12CD is cancelled"),
    ("Query failed (trace=KJHGFDSAQW)", "Query failed (trace=A1B2C3D4E5)"),
    ("connect ECONNREFUSED [::1]:5432", "connect ECONNREFUSED 10.0.0.1:80"),
    ("connect ECONNREFUSED localhost:5432", "connect ECONNREFUSED db.internal:80"),
    ("ENOENT: no such file or directory, open 'Makefile'", "ENOENT: no such file or directory, open '/a/b.txt'"),
    ("EACCES: permission denied, mkdir 'out'", "EACCES: permission denied, mkdir '/srv/out'"),
    ("[Errno 13] Permission denied: 'build'", "[Errno 13] Permission denied: '/a/b'"),
    ("[Errno 21] Is a directory: 'src'", "[Errno 21] Is a directory: 'a/b'"),
    ("cat: src: Is a directory", "cat: /a/b: Is a directory"),
    ("ls: cannot access 'a b': No such file or directory", "ls: cannot access 'x': No such file or directory"),
    ("mkdir: cannot create directory ‘out’: File exists", "mkdir: cannot create directory ‘/a/b’: File exists"),
    ("cannot open app/[id]/page.tsx now", "cannot open app/(auth)/[...slug].tsx now"),
    ("cannot open /a/report (1).pdf now", "cannot open .env now"),
    ("cannot open 报告.txt now", "cannot open résumé.pdf now"),
    ("订单 1234 不存在", "订单98765不存在"),
    ("已于2026年12月31日过期", "已于 2026-01-02 过期"),
    ("Closed at 4 PM", "Closed at 11:30 am"),
    ("Retry in 2 weeks", "Retry in 5s"),
]
DIFFERENT = [
    ("ENOENT: no such file or directory, open 'a'", "ENOENT: no such file or directory, mkdir 'a'"),
    ("cat: a: Is a directory", "cat: a: Not a directory"),
    ("Permission denied: 'delete_user'", "Permission denied: 'read_orders'"),
    ("KeyError: 'a'", "ValueError: 'a'"),
    ("KeyError: 'price'", "KeyError: 'name'"),
    ("HTTP 404", "HTTP 500"),
    ("HTTP Error 403: Forbidden", "HTTP Error 404: Not Found"),
    ("Request failed with status code 403", "Request failed with status code 404"),
    ("GET https://a.com/x returned 502", "GET https://a.com/x returned 503"),
    ("GET /orders/12 -> 404", "GET /orders/12 -> 500"),
    ("GET /orders/12 404", "GET /orders/12 500"),
    ("upstream answered 502 for order 3", "upstream answered 429 for order 3"),
    ("API error (429)", "API error (500)"),
    ("Error code: 529 - overloaded", "Error code: 500 - overloaded"),
    ("HTTP 520 from origin", "HTTP 522 from origin"),
    ("status=401", "status=403"),
    ("401", "403"),
    ("Got 404 from server", "Got 500 from server"),
    ("Server responded with a 502", "Server responded with a 504"),
    ("<Response [404]>", "<Response [500]>"),
    ("HttpError 403 when requesting x", "HttpError 404 when requesting x"),
    ("404 error from the API", "500 error from the API"),
    ("http_404", "http_500"),
    ("bash: jq: command not found", "bash: rg: command not found"),
    ("bash: python3: command not found", "bash: pip3: command not found"),
    ("sh: 1: python3: not found", "sh: 1: pip3: not found"),
    ("zsh: command not found: k9s", "zsh: command not found: s3cmd"),
    ("Command 'python3' not found", "Command 'pip3' not found"),
    (
        "'python3' is not recognized as an internal or external command",
        "'pip3' is not recognized as an internal or external command",
    ),
    ('exec: "python3": executable file not found in $PATH', 'exec: "pip3": executable file not found in $PATH'),
    ("env: node: No such file or directory", "env: python3: No such file or directory"),
    ("ModuleNotFoundError: No module named 'boto3'", "ModuleNotFoundError: No module named 'cv2'"),
    ("Exit code 1", "Exit code 137"),
    ("S3UploadError: x", "EC2Error: x"),
    ("Http2Exception", "S3Exception"),
    ("psycopg2.errors.UniqueViolation: x", "psycopg2.errors.DeadlockDetected: x"),
    ("urllib3.exceptions.ReadTimeout: x", "urllib3.exceptions.ConnectTimeout: x"),
    ("S3Error('x')", "EC2Error('x')"),
    ("java.io.IOException: x", "java.io.EOFException: x"),
    ("Permission denied: /a", "No such file: /a"),
    ("EACCES: open /a", "ENOENT: open /a"),
    ("ETIMEDOUT", "ENOTFOUND"),
    ("Task FAILED", "Task DENIED"),
    ("error[E0119]: x", "error[E0308]: x"),
    ("Cannot read properties of undefined (reading 'a')", "Cannot read properties of null (reading 'a')"),
    ("Tool failed: isValidUserName", "Tool failed: getAccountByIdOrName"),
    ("missing field first_name", "missing field last_name"),
    ("missing field user_firstName", "missing field user_lastName"),
    (
        "Edit has new syntax error(s).\n\nERRORS:\n- E999 SyntaxError: unmatched ']'",
        "Edit has new syntax error(s).\n\nERRORS:\n- E999 IndentationError: unexpected indent",
    ),
    ("Tool failed\nTimeoutError: x", "Tool failed\nKeyError: x"),
    ("Could not fetch the page\nHTTP 404", "Could not fetch the page\nHTTP 500"),
    ('{"status":404,"body":"x"}', '{"status":500,"body":"x"}'),
]


def pattern(error):
    return pattern_of(reason_of(ToolDetails(tool("error", name="lookup", errorMsg=error))).gist)


def are_grouped(pair):
    return len({digest_of("lookup", pattern(error)) for error in pair}) == 1


def test_ids_numbers_paths_and_times_do_not_split_a_group():
    assert [list(map(pattern, pair)) for pair in SAME if not are_grouped(pair)] == []


def test_exception_types_statuses_and_missing_commands_do():
    assert list(filter(are_grouped, DIFFERENT)) == []


@pytest.mark.parametrize(
    ("output", "line"),
    [
        ("Exit code 3\njq: error: no program\njq: 1 compile error", "jq: error: no program"),
        ("warning: unused\nerror[E0119]: conflict\nerror: could not compile `a`", "error[E0119]: conflict"),
        ('Traceback (most recent call last):\n  File "a.py"\n    f()\nKeyError: 1\n\nFAILED (errors=1)', "KeyError: 1"),
        ("error: retrying\r\x1b[K\x1b[31mfatal: no remote\x1b[0m\n", "fatal: no remote"),
        ("one\ntwo\nthree\nfour\nExit code 2", "four"),
    ],
)
def test_the_line_of_an_output_that_says_what_failed(output, line):
    assert error_line(ToolDetails(tool("error", result=output))) == line
    assert error_line(ToolDetails(tool("success", result=output))) == ""


def test_any_failure_has_a_short_pattern_that_a_database_can_hold():
    chooser = random.Random(0)
    pieces = [*" ".join(map(" ".join, SAME + DIFFERENT)).split(), "\n", "\r", "\x1b[K", "\x07", ":", "`", "a" * 2000]

    def value(depth=0):
        if depth < 3 and chooser.random() < 0.4:
            return chooser.choice(
                [[value(depth + 1)], {chooser.choice(["error", "message", "stderr"]): value(depth + 1)}]
            )
        text = chooser.choice(["", " "]).join(chooser.choices(pieces, k=chooser.randrange(12)))
        return chooser.choice([text, text, None, True, 7, '{"error": "\\u0000\\ud800"}'])

    for _ in range(400):
        fields = {name: value() for name in chooser.sample(["errorMsg", "result", "traceback", "description"], 2)}
        message = pattern_of(reason_of(ToolDetails(tool("error", name=chooser.choice(["Bash", "f"]), **fields))).gist)
        assert 0 < len(message.encode()) < 4000, fields
        assert "\0" not in message
