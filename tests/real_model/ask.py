"""The probe command: puts the boot text and the question to serve.py, on the given port."""

import json
import os
import sys
from http.client import HTTPConnection
from pathlib import Path

boot = Path(os.environ["SOULKEEP_BOOT"]).read_text(encoding="utf-8")
messages = [{"role": "system", "content": boot}, {"role": "user", "content": sys.stdin.read()}]
connection = HTTPConnection("127.0.0.1", int(sys.argv[1]))
connection.request("POST", "/", json.dumps(messages))
sys.stdout.buffer.write(connection.getresponse().read())
