import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from events_app.models import Blob
from runreel.analysis.passages import event_text
from tests.people import chat, data_uri, digest_of, png, tool
from tests.runreel.redaction.made_up_secrets import token


def attach(person, data, content_type):
    person.record(chat("hello"))
    ref = person.upload(data, content_type)
    person.record({"type": "file", "url": ref})
    return f"/api/session/run/blobs/{digest_of(ref)}"


def test_a_repeated_screenshot_is_one_blob(creator):
    image = png((300, 300))
    for _ in range(4):
        creator.record(*[tool("success", None, "browser", screenshot=data_uri(image))] * 25)
    assert [blob.size for blob in Blob.objects.all()] == [len(image)]
    assert len(creator.get("/api/session/run/replay").content) < 50_000
    assert event_text(creator.events()[0]).split() == ["browser"]


def test_an_image_inside_text_is_not_searched():
    assert event_text(chat(f"see ![it]({data_uri(png())}) here")) == "see ![it]() here"


@pytest.mark.parametrize(
    ("wanted", "status", "body"),
    [
        ("2-4", 206, b"234"),
        ("8-", 206, b"89"),
        ("-3", 206, b"789"),
        ("5-99", 206, b"56789"),
        ("10-", 416, b""),
        ("x", 200, b"0123456789"),
    ],
)
def test_ranges_are_served(creator, wanted, status, body):
    response = creator.get(attach(creator, b"0123456789", "video/mp4"), headers={"Range": f"bytes={wanted}"})
    assert (response.status_code, response.getvalue()) == (status, body)


def test_a_preview_is_small_and_a_broken_image_is_sent_as_it_is(creator):
    url = attach(creator, png((960, 100)), "image/png") + "?small=1"
    preview = creator.get(url)
    assert Image.open(io.BytesIO(preview.getvalue())).size == (480, 50)
    assert creator.get(url, headers={"If-None-Match": preview["ETag"]}).status_code == 304
    assert creator.get(attach(creator, b"broken", "image/png") + "?small=1").getvalue() == b"broken"


@pytest.mark.parametrize(("stated", "served"), [("text/html", "application/octet-stream"), ("image/svg+xml",) * 2])
def test_an_uploaded_page_cannot_run(creator, stated, served):
    response = creator.get(attach(creator, b"<script>alert(1)</script>", stated))
    assert (response["Content-Type"], response["X-Content-Type-Options"]) == (served, "nosniff")
    assert response["Content-Disposition"].startswith("attachment")
    assert response["Content-Security-Policy"].startswith("sandbox;")


def test_citing_another_sessions_hash_gives_nothing(creator, outsider):
    url = attach(creator, b"our plans", "text/plain")
    ref = creator.events()[1]["url"]
    outsider.record({"type": "file", "url": ref, "content": "", "longValues": [{"path": ["content"], "blob": ref}]})
    assert outsider.get(url).status_code == 404
    assert outsider.events(whole=True)[0]["content"] == ""


def test_a_form_upload_is_served_once_an_event_refers_to_it(creator):
    creator.record(chat("hello"))
    ref = creator.post("/api/session/run/blobs", {"file": SimpleUploadedFile("a.txt", b"notes")}).json()["ref"]
    url = f"/api/session/run/blobs/{digest_of(ref)}"
    assert creator.get(url).status_code == 404
    creator.record({"type": "file", "url": ref})
    assert creator.get(url).getvalue() == b"notes"
    crowd = {"file": [SimpleUploadedFile("a", b"x") for _ in range(101)]}
    assert creator.post("/api/session/run/blobs", crowd).json()["error"]["code"] == "invalid"


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1", "utf-16"])
def test_a_text_file_is_redacted(creator, encoding):
    url = attach(creator, f"clé {token()}".encode(encoding), "application/octet-stream")
    assert creator.get(url).getvalue().decode(encoding) == "clé [REDACTED:github-token]"


def test_the_canvas_tag_changes_only_with_the_canvas(creator):
    creator.record({"type": "canvasImage", "uid": "u", "status": "PENDING", "width": "640"})
    tag = {"If-None-Match": creator.get("/api/session/run/canvas")["ETag"]}
    creator.record(chat("hello"))
    assert creator.get("/api/session/run/canvas", headers=tag).status_code == 304
    creator.record({"type": "canvasImage", "uid": "u", "status": "LOADED"})
    assert creator.get("/api/session/run/canvas", headers=tag).json()["artifacts"] == [
        {"uid": "u", "type": "CANVAS_ARTIFACT_TYPE_IMAGE", "status": "LOADED", "width": 640}
    ]
