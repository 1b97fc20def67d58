"""Search by meaning: the embedding model, and how near texts are to a query."""

import os
from collections.abc import Collection
from functools import cached_property, lru_cache
from hashlib import blake2b, file_digest
from typing import TYPE_CHECKING, Any

from soulkeep.errors import SoulkeepError
from soulkeep.git.repository import Repository
from soulkeep.search.database import Cache, Database, transaction, using
from soulkeep.search.model import Progress

if TYPE_CHECKING:
    from numpy.typing import NDArray


DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MODEL_SETTING = "soulkeep.searchModel"
THREADS_SETTING = "soulkeep.searchThreads"

# The first that a model has is used. The quantized one ranks as well at a quarter of the size.
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_MOST_TOKENS = 256
_CHOOSE = (
    f"`git config {MODEL_SETTING} DIR` takes a folder with {_TOKENIZER} and model.onnx. "
    "Search works without --semantic too."
)
_SCHEMA = ("CREATE TABLE vectors(digest BLOB PRIMARY KEY, vector BLOB)",)
# An interrupted first run keeps all but this many.
_SAVED_EVERY = 200


class Encoder:
    """An ONNX embedding model, loaded when it is first used."""

    def __init__(self, weights: str, tokenizer: str, threads: int) -> None:
        self._weights = weights
        self._tokenizer = tokenizer
        self._threads = threads

    @cached_property
    def identity(self) -> str:
        """A hash of the model's files. Two models' vectors cannot be compared."""
        digests = []
        for location in (self._weights, self._tokenizer):
            with open(location, "rb") as file:
                digests.append(file_digest(file, "sha256").hexdigest()[:16])
        return "".join(digests)

    def encode(self, text: str) -> "NDArray[Any]":
        """Embed one text. In a quantized model, the rest of a batch would change its vector."""
        import numpy

        try:
            session, tokenizer = self._loaded
            ids = numpy.array([tokenizer.encode(text).ids], dtype=numpy.int64)
            inputs = {
                "input_ids": ids,
                "attention_mask": numpy.ones_like(ids),
                "token_type_ids": numpy.zeros_like(ids),
            }
            wanted = {given.name: inputs[given.name] for given in session.get_inputs()}
            output = session.run(None, wanted)[0][0]
        except Exception as error:  # The two libraries' errors have no narrower base.
            reason = " ".join(str(error).split())[:200]
            folder = os.path.dirname(self._tokenizer)
            raise SoulkeepError(f"cannot run the model in {folder}: {reason}", _CHOOSE) from error
        vector = output.mean(axis=0) if output.ndim == 2 else output
        return numpy.asarray(vector / (numpy.linalg.norm(vector) or 1), dtype=numpy.float32)

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        import onnxruntime  # type: ignore[import-untyped]
        from tokenizers import Tokenizer, Truncation

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self._threads
        options.log_severity_level = 4
        tokenizer = Tokenizer.from_file(self._tokenizer)
        tokenizer.padding, tokenizer.truncation = None, Truncation(_MOST_TOKENS)
        session = onnxruntime.InferenceSession(self._weights, options, ["CPUExecutionProvider"])
        return session, tokenizer.compile()


def open_encoder(repository: Repository) -> Encoder:
    """Find the configured model, downloading it if need be."""
    from importlib.util import find_spec

    for module in ("numpy", "onnxruntime", "tokenizers", "huggingface_hub"):
        if find_spec(module) is None:
            raise SoulkeepError(
                f"--semantic needs the semantic extra, and {module} is not installed",
                "In your clone of soulkeep, run `make install EXTRAS=semantic`, "
                "or give pip '.[semantic]'.",
            )
    threads = repository.config(THREADS_SETTING) or "0"
    if not (threads.isdecimal() and len(threads) < 4):
        raise SoulkeepError(f"{THREADS_SETTING} is {threads}", "Set it to a number of threads.")
    chosen = repository.config(MODEL_SETTING) or DEFAULT_MODEL
    folder = os.path.join(repository.work_tree, os.path.expanduser(chosen))
    # By its form alone, so that a tracked folder cannot stand in for a model on the hub.
    is_folder = os.path.isabs(chosen) or chosen.startswith(("~", "."))
    files = _in_folder(os.path.normpath(folder)) if is_folder else _from_hub(chosen)
    return _encoder(*files, int(threads), *(os.stat(file).st_mtime_ns for file in files))


@lru_cache(maxsize=1)
def _encoder(weights: str, tokenizer: str, threads: int, *versions: int) -> Encoder:
    """A process that searches again, such as a server, keeps the model loaded."""
    return Encoder(weights, tokenizer, threads)


def _in_folder(folder: str) -> tuple[str, str]:
    tokenizer = os.path.join(folder, _TOKENIZER)
    candidates = (os.path.join(folder, name) for name in _WEIGHTS)
    weights = next(filter(os.path.isfile, candidates), None)
    if weights is None or not os.path.isfile(tokenizer):
        raise SoulkeepError(f"there is no embedding model in {folder}", _CHOOSE)
    return weights, tokenizer


@lru_cache(maxsize=1)
def _from_hub(name: str) -> tuple[str, str]:
    """The hub is asked only when its local cache does not have the model."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    def cached(file: str) -> str | None:
        location = try_to_load_from_cache(name, file)
        return location if isinstance(location, str) else None

    def download(file: str) -> str | None:
        try:
            return hf_hub_download(name, file)
        except LocalEntryNotFoundError:
            raise
        except EntryNotFoundError:
            return None

    try:
        for fetch in (cached, download):
            tokenizer = fetch(_TOKENIZER)
            if tokenizer and (weights := next(filter(None, map(fetch, _WEIGHTS)), None)):
                return weights, tokenizer
    except Exception as error:  # Which HTTP library fails depends on the client's version.
        raise SoulkeepError(
            f"the model {name} is not on this machine, and could not be downloaded "
            f"from the Hugging Face hub ({type(error).__name__})",
            f"Check its name and the connection. {_CHOOSE}",
        ) from error
    raise SoulkeepError(f"the model {name} has no ONNX weights or no {_TOKENIZER}", _CHOOSE)


def similarities(
    repository: Repository, encoder: Encoder, query: str, texts: Collection[str], progress: Progress
) -> dict[str, float]:
    """Give each text its cosine with the query. Vectors are cached."""
    import numpy

    wanted = encoder.encode(query)
    digests = {text: blake2b(_bare(text).encode(), digest_size=16).digest() for text in texts}

    def compare(database: Database) -> dict[str, float]:
        known = dict(database.execute("SELECT digest, vector FROM vectors"))
        unsaved: list[tuple[bytes, bytes]] = []
        for text in progress([text for text in digests if digests[text] not in known], "Embedding"):
            known[digests[text]] = encoder.encode(_bare(text)).astype("<f2").tobytes()
            unsaved.append((digests[text], known[digests[text]]))
            if len(unsaved) == _SAVED_EVERY:
                _save(database, unsaved)
        _save(database, unsaved)
        packed = b"".join(known[digest] for digest in digests.values())
        matrix = numpy.frombuffer(packed, "<f2").reshape(len(digests), len(wanted))
        return dict(zip(digests, (matrix @ wanted).tolist(), strict=True))

    return using(repository, Cache("vectors", encoder.identity, "", _SCHEMA), compare)


def _bare(text: str) -> str:
    """A list marker means nothing, and a forgotten statement comes without one."""
    return text.lstrip("-*+•#> \t")


def _save(database: Database, unsaved: list[tuple[bytes, bytes]]) -> None:
    if unsaved:
        with transaction(database, writing=True):
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", unsaved)
        unsaved.clear()
