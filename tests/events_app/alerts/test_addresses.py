"""Addresses are judged as values. The only connections are to the test's own receiver."""

import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from events_app.alerts import addresses, posting
from events_app.alerts.addresses import PrivateAddress, addresses_of, parse_url
from events_app.alerts.posting import post
from tests.events_app.alerts.receiver import Receiver, deliver, status

PRIVATE = """
    127.0.0.1 127.8.9.1 127.1 2130706433 0x7f000001 0x7f.1 017700000001 127.0.0.1. 0 0.0.0.0 localhost LOCALHOST.
    a.localhost 10.0.0.1 172.16.0.1 192.168.1.1 169.254.0.9 100.64.0.1 192.0.0.100 198.18.0.1 224.0.0.1 240.0.0.1
    255.255.255.255 [::] [::1] [::ffff:127.0.0.1] [::ffff:a00:1] [::127.0.0.1] [::ffff:0:a00:1] [64:ff9b::a00:1]
    [64:ff9b:1::1] [2002:7f00:1::] [2001::1] [fe80::1] [fec0::1] [fd00::1] [ff02::1] public.example@127.0.0.1
    inside.example half.example
"""


def test_only_public_addresses_pass(names):
    names |= {"inside.example": ["10.1.2.3"], "half.example": ["8.8.8.8", "::1"], "public.example": ["8.8.8.8"]}
    for host in PRIVATE.split():
        with pytest.raises(PrivateAddress):
            pytest.fail(f"{host} passed as {addresses_of(parse_url(f'https://{host}:8443/hook'))}")
    for host in ("public.example", "8.8.8.8", "172.32.0.1", "[2606:4700::1]", "[::ffff:8.8.8.8]", "[64:ff9b::808:808]"):
        assert addresses_of(parse_url(f"https://{host}/hook"))


def test_only_whole_http_urls_are_read():
    texts = [
        "",
        "example.com",
        "ftp://a.example",
        "file:///x",
        "http://",
        "http://a..b",
        "http://a:0",
        "http://a:99999",
    ]
    texts += ["http://a/\r\nX: y", "http://a b/", "http://[::1", "http://[fe80::1%25lo]", "http://%31.1", "http://a:x"]
    assert [text for text in [*texts, f"http://{'a' * 64}.example"] if parse_url(text)] == []


def test_a_name_that_turns_private_is_refused_when_it_is_used(creator, receiver, settings, names):
    settings.RUNREEL_ALERT_ALLOW_PRIVATE = False
    body = {"on": "run_failed", "webhook": f"http://hook.example:{receiver.server_port}/"}
    refusal = creator.send("POST", "/api/alerts", body | {"webhook": receiver.url})
    assert refusal.status_code == 400 and "RUNREEL_ALERT_ALLOW_PRIVATE" in refusal.text
    route = f"/api/alerts/{creator.send('POST', '/api/alerts', body).json()['id']}"
    assert creator.send("PATCH", route, {"slack": receiver.url}).status_code == 400
    assert creator.send("POST", f"{route}/test").json()["attempts"][0]["result"] == "unknown_host"
    names["hook.example"] = ["127.0.0.1"]
    creator.record(status("error"))
    deliver()
    assert creator.read(f"{route}/deliveries")["deliveries"][0]["attempts"][0]["result"] == "private"
    assert receiver.got == []


def test_it_connects_to_the_address_that_it_checked_and_nowhere_else(receiver, settings, names, monkeypatch):
    settings.RUNREEL_ALERT_ALLOW_PRIVATE = False
    monkeypatch.setattr(addresses, "is_public", lambda address: address == ip_address("127.0.0.1"))
    monkeypatch.setenv("http_proxy", receiver.url)
    # A second lookup would raise StopIteration.
    names["hook.example"] = iter([["127.0.0.1"]]).__next__
    receiver.statuses = [302]
    assert post(f"http://me:pw@hook.example:{receiver.server_port}/a?b=c", b"{}", {}) == ("redirected", 302)
    [(path, headers, _)] = receiver.got
    assert (path, headers["Host"]) == ("/a?b=c", f"hook.example:{receiver.server_port}")
    assert headers["Authorization"] == "Basic bWU6cHc="


def test_a_receiver_that_trickles_is_cut_off(receiver, monkeypatch):
    monkeypatch.setattr(posting, "TIMEOUT_SECONDS", 0.1)
    assert post(f"{receiver.url}/slow", b"{}", {}).result == "timeout"


def test_a_certificate_is_checked_against_the_name(receiver, names, tmp_path, monkeypatch):
    key, now, pem = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC), serialization.Encoding.PEM
    name = x509.Name.from_rfc4514_string("CN=hook.example")
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    draft = draft.add_extension(x509.SubjectAlternativeName([x509.DNSName("hook.example")]), critical=False)
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (file := tmp_path / "hook.pem").write_bytes(draft.sign(key, hashes.SHA256()).public_bytes(pem) + secret)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(file)
    names["hook.example"] = names["other.example"] = ["127.0.0.1"]
    with Receiver(tls) as secure:
        assert post(f"https://hook.example:{secure.server_port}/", b"{}", {}).result == "tls"
        monkeypatch.setenv("SSL_CERT_FILE", str(file))
        assert post(f"https://other.example:{secure.server_port}/", b"{}", {}).result == "tls"
        assert post(f"https://hook.example:{secure.server_port}/", b"{}", {}) == ("accepted", 200)
