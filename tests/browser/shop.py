"""A small site for a watched page to visit. Playwright serves it, so it needs no port."""

import json
from urllib.parse import urlsplit

ADDRESS = "http://shop.test"
LOGIN = """
<form action="/welcome">
  <label>Name <input name="n"></label>
  <label>Secret word <input name="w" id="w" type="password"></label>
  <button type="button" id="show" onclick="w.type = 'text'">Show</button>
  <button>Sign in</button>
</form>"""
PAGES = {
    "/": LOGIN,
    "/welcome": "<h1>Hello</h1><script>console.error('At', location.href); fetch('/gone' + location.search)</script>",
    "/tells": LOGIN + "<script>w.oninput = (e) => console.error('key', e.data, 'of', w.value)</script>",
    "/framed": '<h1>Outside</h1><iframe src="/" style="position: absolute; left: 400px; top: 300px"></iframe>',
    "/shadow": """<div id="h"></div><script>
        const root = h.attachShadow({mode: "closed"}); root.innerHTML = "<input type=password>";
        root.firstChild.focus(); root.firstChild.onchange = (e) => console.error(e.target.value)</script>""",
    "/lamps": """<body style="margin: 0; height: 3000px"><a href="/" target="_blank">Account</a>
        <button style="position: absolute; left: 150px; top: 100px; width: 100px; height: 100px"
          onclick="window.clicks = (window.clicks ?? 0) + 1; console.error('No stock'); fetch('/gone'); oops()">
          <b>Add</b> to cart</button>
        <select aria-label="Size"><option>S<option>L</select><input type="file" id="f">
        <button style="position: absolute; top: 2000px">Far</button>""",
}


def serve(route):
    page = PAGES.get(urlsplit(route.request.url).path)
    return route.fulfill(status=200 if page else 404, body=page or "", content_type="text/html; charset=utf-8")


def steps_of(recorder):
    """Each step's records as one."""
    recorder.flush()
    steps = {}
    for record in map(json.loads, recorder.path.read_text().splitlines()):
        if "call_id" in record:
            steps.setdefault(record["call_id"], {}).update(record)
    return list(steps.values())
