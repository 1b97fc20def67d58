"""Print digests of a runtime's template files, for src/soulkeep/workspace/templates/*.digests.

Usage: python benchmarks/stock_digests.py TEMPLATE.md...
"""

import sys
import textwrap
from pathlib import Path

from soulkeep.statements.document import Document
from soulkeep.text.codec import decode
from soulkeep.workspace.stock import stock_digest

if __name__ == "__main__":
    documents = [Document(decode(Path(name).read_bytes())) for name in sys.argv[1:]]
    digests = {stock_digest(statement) for text in documents for statement in text.content}
    print(textwrap.fill(" ".join(sorted(digests)), 98))
