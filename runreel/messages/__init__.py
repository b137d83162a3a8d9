"""Model providers' messages and usage, read and written in one place.

`message` has the types. `reading` makes them from any form, since a log seldom says whose form it holds, and asks
each provider's module about that provider's blocks. To write a form, call its module.
"""
