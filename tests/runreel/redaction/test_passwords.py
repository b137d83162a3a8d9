"""Passwords that only a program's name or a field's description gives away, and code that only looks like one."""

import json
import shlex
from collections import Counter

import pytest

from runreel.redaction import Policy, redactor_for
from runreel.schema.values import flatten

redactor = redactor_for()
PASSWORD, MASK = "Tulip-4711x", "[REDACTED:password]"


def assert_masked(template):
    """`PW` stands for the password, in the value itself and in the JSON text that a model would give for it."""
    for form in (template, json.dumps({"input": template})):
        given, expected = (json.loads(json.dumps(form).replace("PW", text)) for text in (PASSWORD, MASK))
        found = Counter()
        assert redactor.value(given, found) == expected
        assert redactor.value(expected, found) == expected
        assert found == {"password": json.dumps(form).count("PW")}
        assert 3 in redactor.suspects([flatten(value) for value in ["plain"] * 3 + [given] + ["plain"] * 9])


def assert_left_alone(value):
    for form in (value, json.dumps({"input": value})):
        assert redactor.value(form) == form


COMMANDS = [
    "mysql -h db -P 3306 -u app -pPW shop",
    "/usr/bin/mariadb-dump -h mysql -pPW shop",
    "docker exec -it mysql mysql -uroot -p'PW' -e 'select 1'",
    'mysql -e "show tables; select 1" -p"PW"',
    "mongosh -u app -p PW --authenticationDatabase admin",
    "redis-cli -p 6379 -a PW PING",
    "valkey-cli --pass PW DBSIZE",
    "redis-server --requirepass PW",
    "sshpass -p PW ssh -p 2222 build mysql -pPW",
    "sshpass -v -pPW scp -p notes.txt build:",
    "podman login -u ci -p PW registry.example",
    "helm registry login registry.example -p=PW",
    "az login --service-principal -u app -p PW",
    "sqlcmd -S db -U sa -P PW",
    "ldapsearch -x -D cn=admin -w PW -b dc=example",
    "7z a -pPW out.7z notes",
    "unzip -P PW out.zip",
    "ssh-keygen -t ed25519 -N PW -f key",
    "security unlock-keychain -p PW build.keychain",
    "keytool -list -storepass PW",
    "openssl pkcs12 -export -passout pass:PW",
    "openssl enc -aes-256-cbc -k PW -in notes",
    "http -a bob:PW example.com",
    "smbclient //files/share -U bob%PW",
    "lftp -u bob,PW files",
    "xfreerdp /u:bob /p:PW /v:desk",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_password_in_a_short_option_is_masked_however_the_command_is_given(command):
    words = shlex.split(command)
    for form in (command, words, ["bash", "-lc", command], repr(words), f"cd app\n{command} && ls -pla"):
        assert_masked(form)


@pytest.mark.parametrize(
    "value",
    [
        "mysql \\\n  -u app \\\n  -pPW",
        "ssh build 'mysql -pPW'; echo done",
        "systemctl start mysql && mysql -pPW",
        "$(redis-cli -a PW)",
        "Use mysql, or else `redis-cli -a PW`.",
        "create user 'app'@'%' identified by 'PW'",
        "echo PW | sudo -S apt update",
        "sudo -S apt update <<< PW",
        'docker login -u ci --password-stdin <<<"PW"',
        "echo 'bob:PW' | sudo chpasswd",
        "curl -fsSu bob:PW example.com",
        'echo "PW" | docker login -u ci --password-stdin',
        "CREATE USER app IDENTIFIED BY 'PW'; alter role app with password 'PW';",
    ],
)
def test_a_password_is_found_in_a_longer_script(value):
    assert_masked(value)


def test_a_program_can_be_named_apart_from_its_arguments():
    assert redactor.value({"command": "redis-cli", "args": ["-a", PASSWORD, "PING"]})["args"] == ["-a", MASK, "PING"]
    login = {"command": "docker", "cwd": "app", "args": ["login", "-p", PASSWORD]}
    assert redactor.value(login)["args"] == ["login", "-p", MASK]


@pytest.mark.parametrize(
    "value",
    [
        "mysql -u app -p inventory2",
        "mysql -P3306 shop; mkdir -pv build2",
        "mysql shop | grep -pattern1\nls -plah",
        'mysql -p"$DB_PASSWORD" -p${PW2} -p<password> -p[password]',
        "mongosh -u app -p --quiet",
        "systemctl status mysql -pMainPID; systemctl --user show --no-pager mariadb -pActiveState",
        "docker run --name mongo -p 27017:27017 mongo",
        "docker run -p 8080:80 web && docker login -u ci --password-stdin",
        "sshpass -f secret.txt ssh -p 2222 build",
        "find /var/lib/mysql -print -o -user mysql -prune",
        "openssl rsa -passin env:KEY_PASS -passout file:out.txt",
        "gzip -P level9 and unzip -p out.zip notes",
        "ssh-keygen -N '' -f id_test",
        'sudo -S true <<< "$PW"; echo "$NAME:$PW" | chpasswd; sudo -u bob cat <<< notes1',
        "python -m http.server -a host:8000",
        "Returns the library identified by 'name'.",
        "The sshpass -p option is unsafe.",
        {"command": "mysql shop", "description": "like find -print"},
        ["mysql", "-p", "inventory2"],
    ],
)
def test_the_same_letters_mean_other_things_elsewhere(value):
    assert_left_alone(value)


@pytest.mark.parametrize(
    "value",
    [
        {"element": "Password textbox", "ref": "e14", "text": "PW", "submit": True},
        {"text": "PW", "slowly": False, "element": "Confirm your password"},
        {"selector": 'form input[type="password"]', "value": "PW"},
        {"action": "type", "target": "#user_password", "keys": "PW"},
        {"element": "密码输入框", "text": "PW"},
        {"fields": [{"name": "Email", "value": "bob1"}, {"name": "Password field", "value": "PW"}]},
        "browser_type(element='Password', text='PW')",
        '<input type="password" value="PW">',
        "await page.getByRole('textbox', { name: 'Password' }).fill('PW');",
        "page.fill('#user', 'bob1'); page.fill(\"input[name='password']\", \"PW\")",
        'driver.find_element(By.ID, "passwd").send_keys("PW")',
        "cy.get('[data-cy=password]').clear().type('PW', { log: false })",
        "passwordInput.pressSequentially(`PW`)",
        "document.querySelector('#password').value = 'PW'",
        '- textbox "User" [ref=e1]: bob1\n- textbox "Password" [active] [ref=e2]: PW\n- button "Go"',
        'Type "PW" into the password field',
        "fill in the new password field with 'PW'",
        "Filled #password with: PW",
        "agent-browser fill '#user' bob1 && agent-browser fill #password PW; agent-browser press Enter",
        """agent-browser --session a type "input[type='password']" "PW\"""",
        "agent-browser find label 'Your password' fill 'PW'",
    ],
)
def test_what_is_typed_into_a_password_field_is_masked(value):
    assert_masked(value)


@pytest.mark.parametrize(
    "value",
    [
        {"element": "Search box", "text": "reset my password"},
        {"element": "Show password button", "text": "Show"},
        {"selector": "#password-form .email", "text": "bob@example.com"},
        {"element": "Password hint", "text": "first pet"},
        {"element": "Password textbox", "text": "${LOGIN_PASSWORD}"},
        {"name": "reset_password", "input": "bob1"},
        [{"element": "Password textbox", "ref": "e1"}, {"element": "City", "text": "Oslo"}],
        '<input type="submit" id="password" value="Save">',
        "agent-browser fill '#search' password1 && agent-browser fill '#password' \"$PW\"",
        "resetPasswordPage.email.fill('bob@example.com')",
        "page.getByLabel('Password').click(); page.getByLabel('City').fill('Oslo')",
        "page.fill('#search', 'password1 rules')",
        "page.getByLabel('Password').fill(user.password)",
        '- textbox "Password" [ref=e2]\n- button "Sign in"',
    ],
)
def test_what_is_typed_elsewhere_is_kept(value):
    assert_left_alone(value)


def test_a_field_can_be_described_by_an_object():
    typed = {"locator": {"role": "textbox", "name": "Password"}, "text": PASSWORD}
    assert redactor.value(typed)["text"] == MASK
    assert redactor.suspects([flatten(typed)])
    assert_left_alone({"locator": {"role": "link", "name": "Password"}, "text": "Reset"})


def test_a_policy_can_do_without_these_rules():
    value = [["mysql", f"-p{PASSWORD}"], {"element": "Password", "text": PASSWORD}, "other"]
    for policy in (Policy(builtin=False, literals=("other",)), Policy(exceptions=(PASSWORD,))):
        assert redactor_for(policy).value(value)[:2] == value[:2]


@pytest.mark.parametrize(
    "version",
    ["^4.0.2", "5.1.1", "~0.10", ">=1.2 <3", "^1.0 || ^2.0", "5.0.0-beta.25", "1.2.x", "workspace:*", "latest"],
)
def test_a_packages_version_is_no_secret(version):
    assert_left_alone({"@inquirer/password": version, "@octokit/auth-token": version, "next-auth": version})
    assert_left_alone(f"  generate-password: {version}\n")


@pytest.mark.parametrize(
    "code",
    [
        "  '@inquirer/password': 4.0.2(@types/node@20.1.0)",
        "privateKey: Uint8Array;",
        "function sign(secretKey: Uint8Array[], password: Uint8Array): void",
        "password: formData.password2,",
        "{ password: newPassword2 }",
        "const secret = base64Secret;",
        "let password = p1",
        "secret = base64Secret",
        "password: md5(typed),",
        "login(password=formData.password1, api_key=s3Key)",
        "private_key: ed25519.Ed25519PrivateKey",
        "api_key: OpenAIAPIKey | None,",
        "password: SecretStr",
        "def check(self, password: bytes):",
    ],
)
def test_a_type_or_a_variable_is_no_secret(code):
    assert_left_alone(f"{code}\n")


@pytest.mark.parametrize(
    ("before", "secret", "after"),
    [
        ("password: ", "superSecret1", "\n"),
        ("password: ", "Sup3rSecret", ";\n"),
        ("password = ", "myPassword2", "\n"),
        ("{user: bob, password: ", "MyPassword1", "}"),
        ("Login(user=bob, password=", "hunter2", ")"),
        ("Server=db;Password=", "base64Secret", ";"),
        ("terraform apply -var password=", "hunter2", " "),
        ("then type password: ", "hunter2", "\n"),
        ("DB_PASSWORD=", "formData2", "\n"),
        ('const password = "', "base64Secret", '";'),
        ('"password": "', "12.05.1990", '"'),
        ('"password": "', "1.2.3-Tulip", '"'),
    ],
)
def test_a_password_that_resembles_code_or_a_version_is_still_masked(before, secret, after):
    assert redactor.text(before + secret + after) == before + MASK + after
