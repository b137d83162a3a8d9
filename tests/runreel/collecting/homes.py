"""Small logs in a throwaway home folder."""

import json
import os
import time
from itertools import count

from runreel.schema.timestamps import to_iso

DAY = 86_400
_numbers = count()


def line(session, role, content, age=0, cwd="/work/shop", **fields):
    message = {"role": role, "content": content}
    record = {"sessionId": session, "parentUuid": None, "uuid": f"u{next(_numbers)}", "type": role, "message": message}
    about = {"cwd": cwd, "version": "2.1.0", "gitBranch": "main"}
    return record | about | {"timestamp": to_iso(int((time.time() - age) * 1000)), **fields}


def turn(session, prompt, **fields):
    asked = line(session, "user", prompt, **fields)
    return [asked, line(session, "assistant", f"Done: {prompt}", parentUuid=asked["uuid"], **fields)]


def append(path, records, age=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as log:
        log.writelines(json.dumps(record) + "\n" for record in records)
    os.utime(path, (time.time() - age,) * 2)
    return path
