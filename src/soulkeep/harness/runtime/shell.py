"""A shell line as simple commands: the programs that it runs, and the files that it writes."""

import os

from soulkeep.harness.runtime.call import Write

# Stands in a word for what only the shell can know, such as a variable.
UNKNOWN = "\0"
# Stands before a wildcard that was not quoted.
WILD = "\1"
# The only word of a command that stands for the start or the end of a subshell.
ENTER, LEAVE = "\2", "\3"

_ENDS_A_WORD = frozenset(" \t\r\n;&|()<>")
_DEEPEST = 30

_KEYWORDS = ("!", "{", "if", "then", "elif", "else", "while", "until", "do")
# Programs that run the rest of their line, each with its options that take a value.
_WRAPPERS = {
    "builtin": (),
    "command": (),
    "doas": ("-u",),
    "env": ("-u",),
    "exec": (),
    "nice": ("-n",),
    "nohup": (),
    "sudo": ("-u", "-g"),
    "time": (),
    "timeout": ("-k", "-s"),
    "uvx": ("--from",),
}
_RUNNERS = (("python", "-m"), ("uv", "run"), ("pipx", "run"), ("poetry", "run"))
_SHELLS = ("sh", "bash", "dash", "zsh", "ksh")
_DEEPEST_SHELL = 5


class Command:
    """One simple command of a shell line."""

    def __init__(self, *words: str) -> None:
        self.words = list(words)
        # The files that its output is redirected to, each with whether it appends.
        self.outputs: list[tuple[str, bool]] = []
        self.heredoc: str | None = None


def commands_in(line: str) -> list[Command]:
    """Split a shell line into its simple commands."""
    reader = _Reader(line)
    reader.read_list("", 0)
    return [command for command in reader.found if command.words or command.outputs]


class _Reader:
    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0
        self.found: list[Command] = []
        self._heredocs: list[tuple[Command, str]] = []
        self._closers = ""

    def read_list(self, closer: str, depth: int) -> None:
        text, command, outer = self.text, Command(), self._closers
        self._closers = closer
        if depth > _DEEPEST:
            self.at = len(text)
        while self.at < len(text):
            letter = text[self.at]
            if letter == closer:
                self.at += 1
                break
            if letter in " \t\r" or text.startswith("\\\n", self.at):
                self.at += 1 + (letter == "\\")
            elif letter == "#":
                self.at = self._find("\n")
            elif text.startswith(("((", "[[ "), self.at):
                # In arithmetic and in tests, `>` compares.
                self.at = self._find("))" if letter == "(" else "]]") + 2
            elif text.startswith(("<(", ">("), self.at):
                self.at += 2
                self._subshell(")", depth)
                command.words.append(UNKNOWN)
            elif letter in "<>" or text.startswith("&>", self.at):
                self._redirect(command, depth)
            elif letter in "\n;&|()":
                self.at += 1
                self.found.append(command)
                command = Command()
                if letter == "(":
                    self._subshell(")", depth)
                elif letter == "\n":
                    self._read_heredocs()
            else:
                word = self._word(depth)
                if not (word.isdigit() and text.startswith(("<", ">"), self.at)):
                    command.words.append(word)
        self.found.append(command)
        self._closers = outer

    def _find(self, wanted: str) -> int:
        found = self.text.find(wanted, self.at)
        return len(self.text) if found < 0 else found

    def _subshell(self, closer: str, depth: int) -> None:
        self.found.append(Command(ENTER))
        self.read_list(closer, depth + 1)
        self.found.append(Command(LEAVE))

    def _redirect(self, command: Command, depth: int) -> None:
        operators = ("&>>", "<<<", "<<-", "&>", ">>", ">|", ">&", "<&", "<<", "<>", ">", "<")
        operator = next(
            operator for operator in operators if self.text.startswith(operator, self.at)
        )
        self.at += len(operator)
        while self.text.startswith((" ", "\t"), self.at):
            self.at += 1
        word = self._word(depth)
        if operator in ("<<", "<<-"):
            self._heredocs.append((command, word))
        elif operator[0] != "<" and word and not (operator == ">&" and word[0] in "-0123456789"):
            command.outputs.append((word, operator.endswith(">>")))

    def _read_heredocs(self) -> None:
        for command, mark in self._heredocs:
            start = end = self.at
            while self.at < len(self.text):
                line = self.text[self.at : self._find("\n")]
                self.at += len(line) + 1
                if line.strip() == mark:
                    break
                end = self.at
            command.heredoc = self.text[start:end]
        self._heredocs = []

    def _word(self, depth: int) -> str:
        text, parts, quoted = self.text, [], False
        if text.startswith("~/", self.at):
            parts.append(os.path.expanduser("~"))
            self.at += 1
        while self.at < len(text):
            letter = text[self.at]
            if not quoted and (letter in _ENDS_A_WORD or letter == self._closers):
                break
            self.at += 1
            if letter == '"':
                quoted = not quoted
            elif letter == "\\":
                parts.append(text[self.at : self.at + 1].strip("\n"))
                self.at += 1
            elif letter == "'" and not quoted:
                parts.append(text[self.at : self._find("'")])
                self.at += len(parts[-1]) + 1
            elif letter == "`":
                self._subshell("`", depth)
                parts.append(UNKNOWN)
            elif letter == "$":
                parts.append(self._expansion(quoted, depth))
            else:
                parts.append(WILD + letter if letter in "*?" and not quoted else letter)
        return "".join(parts)

    def _expansion(self, quoted: bool, depth: int) -> str:
        text, start = self.text, self.at
        if text.startswith("((", start):
            self.at = self._find("))") + 2
        elif text.startswith("(", start):
            self.at += 1
            self._subshell(")", depth)
        elif text.startswith("{", start):
            self.at = self._find("}") + 1
        elif text.startswith("'", start) and not quoted:
            self.at += 1
            while self.at < len(text) and text[self.at] != "'":
                self.at += 1 + (text[self.at] == "\\")
            self.at += 1
        else:
            while self.at < len(text) and (text[self.at].isalnum() or text[self.at] == "_"):
                self.at += 1
        name = text[start : self.at].strip("{}")
        return {"HOME": os.path.expanduser("~"), "PWD": "."}.get(name, UNKNOWN)


class ProgramRun:
    """A program and its arguments, with wrappers such as `sudo` and `env` taken off."""

    def __init__(self, words: list[str], variables: list[str], cwd: str | None) -> None:
        self.program = os.path.basename(words[0]) if words else ""
        self.arguments = words[1:]
        # Assignments in force, as NAME=VALUE.
        self.variables = variables
        # None after a `cd` to somewhere unknown.
        self.cwd = cwd

    @property
    def operands(self) -> list[str]:
        return [argument for argument in self.arguments if not argument.startswith("-")]

    def locate(self, word: str) -> list[str]:
        """List the files that a word names, or none if only the shell can tell."""
        if not word or UNKNOWN in word or (self.cwd is None and not os.path.isabs(word)):
            return []
        if WILD not in word:
            return [os.path.join(self.cwd or "", word)]
        import glob

        found = glob.glob(word.replace(WILD, ""), root_dir=self.cwd)
        return [os.path.join(self.cwd or "", path) for path in found]


class Effects:
    """The programs that a tool call runs, and the files that it writes."""

    def __init__(self) -> None:
        self.runs: list[ProgramRun] = []
        self.writes: list[Write] = []

    def add_line(self, line: str, cwd: str | None, depth: int = 0) -> None:
        folders, exported = [cwd], list[str]()
        for command in commands_in(line) if depth < _DEEPEST_SHELL else ():
            if command.words == [ENTER]:
                folders.append(folders[-1])
            elif command.words == [LEAVE]:
                folders.pop()
            else:
                run = _unwrapped(command.words, exported, folders[-1])
                if run.program in ("cd", "pushd", "popd"):
                    found = run.locate(run.operands[0]) if run.operands else []
                    folders[-1] = found[0] if found else None
                elif run.program == "export":
                    exported += run.operands
                self._add(command, run, depth)

    def _add(self, command: Command, run: ProgramRun, depth: int) -> None:
        self.runs.append(run)
        given = command.heredoc if run.program == "cat" and not run.arguments else None
        for word, appends in command.outputs:
            swaps = [("", given, False)] if appends and given is not None else None
            self.writes += [Write(path, given, swaps) for path in run.locate(word)]
        if run.program in _SHELLS:
            self.add_line(_script_of(run.arguments, command.heredoc or ""), run.cwd, depth + 1)
        elif run.program == "eval":
            self.add_line(" ".join(run.arguments), run.cwd, depth + 1)
        elif run.program in ("apply_patch", "applypatch") and run.cwd:
            from soulkeep.harness.runtime.patch import writes_in_patch

            self.writes += writes_in_patch(command.heredoc or "".join(run.operands), run.cwd)
        else:
            self.writes += _writes_of(run)


def _script_of(arguments: list[str], heredoc: str) -> str:
    """What a shell is given to run: the line after `-c`, or else its input. A file is not read."""
    has_line, rest = False, iter(arguments)
    for word in rest:
        if not word.startswith(("-", "+")):
            return word if has_line else ""
        if not word.startswith("--"):
            has_line = has_line or "c" in word
            # As in `-euo pipefail`.
            if "o" in word.lower():
                next(rest, None)
    return heredoc


def _unwrapped(words: list[str], exported: list[str], cwd: str | None) -> ProgramRun:
    variables, at = list(exported), 0
    while at < len(words):
        word, name = words[at], os.path.basename(words[at])
        if "=" in word and word.partition("=")[0].isidentifier():
            variables.append(word)
        elif name in _WRAPPERS and words[at : at + 2] != ["command", "-v"]:
            while at + 1 < len(words) and words[at + 1].startswith("-"):
                at += 1 + (words[at + 1] in _WRAPPERS[name])
            at += name == "timeout"
        elif (name.rstrip("0123456789."), *words[at + 1 : at + 2]) in _RUNNERS:
            at += 1
        elif word not in _KEYWORDS:
            break
        at += 1
    return ProgramRun(words[at:], variables, cwd)


def _writes_of(run: ProgramRun) -> list[Write]:
    program, operands = run.program, run.operands
    if program == "git" and run.arguments[:1] in (["rm"], ["mv"]):
        if {"--cached", "--dry-run", "-n"} & set(run.arguments):
            return []
        program, operands = operands[0], operands[1:]
    if program in ("rm", "unlink", "shred"):
        return [Write(path, removes=True) for word in operands for path in run.locate(word)]
    if program in ("cp", "mv", "ln", "install"):
        return _copies(run, operands, moves=program == "mv")
    if program in ("sed", "perl", "truncate"):
        # Of the operands, those that exist are files; the others are scripts and sizes.
        if program != "truncate" and not any(map(_edits_in_place, run.arguments)):
            return []
        return [
            Write(path) for word in operands for path in run.locate(word) if os.path.isfile(path)
        ]
    if program == "dd":
        operands = [operand[3:] for operand in operands if operand.startswith("of=")]
    elif program != "tee":
        return []
    return [Write(path) for word in operands for path in run.locate(word)]


def _edits_in_place(argument: str) -> bool:
    if argument.startswith("--"):
        return argument.startswith("--in-place")
    return argument.startswith("-") and argument[1:].lstrip("0Eanprsuwz").startswith("i")


def _copies(run: ProgramRun, operands: list[str], moves: bool) -> list[Write]:
    if len(operands) < 2:
        return []
    target_first = run.arguments[0] == "-t"
    if not target_first and any(
        argument.startswith(("-t", "--target")) for argument in run.arguments
    ):
        return []
    target, given = (operands[0], operands[1:]) if target_first else (operands[-1], operands[:-1])
    sources = [path for word in given for path in run.locate(word)]
    writes = [Write(source, removes=True) for source in sources] if moves else []
    for place in run.locate(target):
        if os.path.isdir(place):
            names = (os.path.basename(source.rstrip("/")) for source in sources)
            writes += [Write(os.path.join(place, name)) for name in names if name != "."]
        else:
            writes.append(Write(place))
    return writes
