"""Answers a program's model calls from a recorded run.

`recorded` loads the calls, `matching` finds the one that a request repeats, `differences` says what has changed, and
`writers` puts the reply in the client's form. `answering` joins these behind the proxy.

pytest loads `pytest_plugin` in every suite, so nothing may be imported here.
"""
