"""`watched.py MEMORY FOLDER RECORD WORDS...` runs one command under a memory cap.

What it opens or lists under FOLDER, if one is named, is added to the file RECORD.
"""

import os
import resource
import sys
import traceback

from soulkeep.cli.entry import main


def watch(folder, record):
    def audit(event, arguments):
        if event in ("open", "os.listdir", "os.scandir") and not isinstance(arguments[0], int):
            location = os.path.realpath(os.fsdecode(arguments[0] or "."))
            if location.startswith(folder):
                callers = traceback.walk_stack(None)
                ours = [
                    frame.f_code for frame, _ in callers if "/soulkeep/" in frame.f_code.co_filename
                ]
                names = [code.co_name for code in ours[:3]]
                os.write(record, f"{location} in {names}\n".encode())

    sys.addaudithook(audit)


if __name__ == "__main__":
    memory, folder, record, *words = sys.argv[1:]
    if folder:
        watch(folder, os.open(record, os.O_WRONLY | os.O_APPEND))
    resource.setrlimit(resource.RLIMIT_AS, (int(memory), int(memory)))
    if words[0] == "git":
        os.execvp("git", words)
    elif words[0] == "runtime":
        from soulkeep.harness.dispatch import answer

        print(answer(words[1:], sys.stdin.buffer.read()))
    else:
        sys.argv[1:] = words
        main()
